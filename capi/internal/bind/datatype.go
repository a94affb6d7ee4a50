package bind

import (
	"cmp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

type Datatype struct {
	*datatype.Type `c:"shared"`
	attributed
	typeUses
	name      atomic.Pointer[string]
	permanent bool // predefined, though perhaps without a name
}

var Datatypes = handle.Table[Datatype]{Kind: handle.Datatype}

// permanentTypes gives each predefined type one handle.
var permanentTypes = struct {
	sync.Mutex
	handles map[*datatype.Type]abi.Handle
}{handles: map[*datatype.Type]abi.Handle{}}

func init() {
	for h, name := range abi.DatatypeNames {
		if t := datatype.Named(name); t != nil {
			Datatypes.Define(h, Datatype{Type: t, attributed: attributed{Handle: h}, permanent: true}).name.Store(&name)
			permanentTypes.handles[t] = h
		}
	}
	// Of two names for one handle, the standard calls the other the synonym.
	TypeSetName(Datatypes.Find(abi.MPI_LONG_LONG), "MPI_LONG_LONG_INT")
	TypeSetName(Datatypes.Find(abi.MPI_C_FLOAT_COMPLEX), "MPI_C_COMPLEX")
}

func addType(t *datatype.Type, permanent bool) *Datatype {
	h, object := Datatypes.Reserve()
	object.Type, object.Handle, object.permanent = t, h, permanent
	return object
}

// typeHandle returns the one handle of a predefined type, or a new one for a derived type.
func typeHandle(t *datatype.Type, err error) (abi.Handle, error) {
	if err != nil || t == nil {
		return 0, err
	}
	switch t.Combiner() {
	case datatype.CombinerNamed, datatype.CombinerF90Real, datatype.CombinerF90Complex, datatype.CombinerF90Integer:
		permanentTypes.Lock()
		defer permanentTypes.Unlock()
		if permanentTypes.handles[t] == 0 {
			permanentTypes.handles[t] = addType(t, true).Handle
		}
		return permanentTypes.handles[t], nil
	}
	return addType(t, false).Handle, nil
}

// layoutsOf returns the types of the first n handles.
func layoutsOf(h cmem.Handles, n int) ([]*datatype.Type, error) {
	list, err := h.Slice(n)
	layouts := make([]*datatype.Type, len(list))
	for i, each := range list {
		t, err := Datatypes.Get(each)
		if err != nil {
			return nil, err
		}
		layouts[i] = t.Type
	}
	return layouts, err
}

func TypeCommit(variable *abi.Handle) error {
	t, err := Datatypes.Get(*variable)
	if err == nil {
		t.Commit()
	}
	return err
}

func TypeFree(variable *abi.Handle) error {
	t, err := Datatypes.Get(*variable)
	if err != nil {
		return err
	}
	if t.permanent {
		return fault.New(fault.Type, "%v is predefined and cannot be freed", t.Type)
	}
	if err := t.clearAttributes(); err != nil {
		return err
	}
	if !t.free() {
		return fault.New(fault.Type, "the MPI_Datatype %#x has been freed", uint64(*variable))
	}
	*variable = abi.MPI_DATATYPE_NULL
	return nil
}

func TypeDup(old *Datatype) (abi.Handle, error) {
	layout, err := datatype.Dup(old.Type)
	if err != nil {
		return 0, err
	}
	t := addType(layout, false)
	if err := t.inherit(&old.attributed); err != nil {
		Datatypes.Remove(t.Handle)
		return 0, err
	}
	t.constructed()
	return t.Handle, nil
}

// objectName returns a name as the standard stores it: cut to fit, without trailing spaces.
func objectName(name string) string {
	return strings.TrimRight(name[:min(len(name), abi.MPI_MAX_OBJECT_NAME-1)], " ")
}

func TypeSetName(t *Datatype, name string) { t.name.Store(new(objectName(name))) }

func TypeGetName(h abi.Handle, room cmem.Text) (int, error) {
	if h == abi.MPI_DATATYPE_NULL {
		return room.Set(abi.DatatypeNames[h], abi.MPI_MAX_OBJECT_NAME), nil
	}
	t, err := Datatypes.Get(h)
	if err != nil {
		return 0, err
	}
	return room.Set(*cmp.Or(t.name.Load(), new("")), abi.MPI_MAX_OBJECT_NAME), nil
}

func TypeSize(t *Datatype) int { return t.Size() }

func TypeGetExtent(t *Datatype) (lower, extent int) { return t.Bounds() }

func TypeGetTrueExtent(t *Datatype) (lower, extent int) { return t.TrueBounds() }

func (t *Datatype) contents(isLarge Large) (datatype.Contents, error) {
	contents := t.Contents()
	if len(contents.LargeCounts) > 0 && !isLarge {
		return contents, fault.New(fault.Type, "the datatype was made by a large-count constructor; use the _c form of this call")
	}
	return contents, nil
}

func TypeGetEnvelope(isLarge Large, t *Datatype) (integers, addresses, largeCounts, types, combiner int, err error) {
	c, err := t.contents(isLarge)
	return len(c.Integers), len(c.Addresses), len(c.LargeCounts), len(c.Types), int(c.Combiner), err
}

func TypeGetContents(isLarge Large, t *Datatype, maxIntegers, maxAddresses, maxLargeCounts, maxTypes int,
	ints, addresses, largeCounts cmem.Integers, types cmem.Handles) error {
	c, err := t.contents(isLarge)
	switch {
	case err != nil:
		return err
	case c.Combiner == datatype.CombinerNamed:
		return fault.New(fault.Type, "%v is predefined and has no contents", t.Type)
	case maxIntegers < len(c.Integers) || maxAddresses < len(c.Addresses) || maxLargeCounts < len(c.LargeCounts) || maxTypes < len(c.Types):
		return fault.New(fault.Arg, "the arrays are shorter than MPI_Type_get_envelope says")
	case c.Combiner == datatype.CombinerDarray:
		restoreBlockSizes(c.Integers)
	}
	parts, err := types.Slice(len(c.Types))
	if err = cmp.Or(err, ints.Write(c.Integers...), addresses.Write(c.Addresses...), largeCounts.Write(c.LargeCounts...)); err != nil {
		return err
	}
	for i, part := range c.Types {
		parts[i], _ = typeHandle(part, nil)
	}
	return nil
}

func TypeMatchSize(class, size int) (abi.Handle, error) {
	return typeHandle(datatype.MatchSize(datatype.Class(class), size))
}

// The standard lets unnamed pairs be missing, and mpi4py fails on them.
func TypeGetValueIndex(value, index *Datatype) (abi.Handle, error) {
	pair := datatype.ValueIndex(value.Type, index.Type)
	if pair == nil || pair.Combiner() != datatype.CombinerNamed {
		return abi.MPI_DATATYPE_NULL, nil
	}
	return typeHandle(pair, nil)
}

func TypeCreateF90Integer(digits int) (abi.Handle, error) {
	return typeHandle(datatype.F90Integer(digits))
}

func TypeCreateF90Real(precision, exponent int) (abi.Handle, error) {
	return typeHandle(datatype.F90Real(precision, exponent))
}

func TypeCreateF90Complex(precision, exponent int) (abi.Handle, error) {
	return typeHandle(datatype.F90Complex(precision, exponent))
}

// PublishTypes tells C the sizes of the predefined datatypes.
func PublishTypes() {
	for named := range abi.DatatypeNames {
		if t := Datatypes.Find(named); t != nil {
			program.C.PublishType(uintptr(named), t.Size())
		}
	}
}
