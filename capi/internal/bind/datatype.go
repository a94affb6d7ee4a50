package bind

import (
	"cmp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

type dataType struct {
	*datatype.Type
	attributed
	typeUses
	name      atomic.Pointer[string]
	permanent bool // predefined, though perhaps without a name
}

var datatypes = table[dataType]{kind: datatypeKind}

// permanentTypes gives each predefined type one handle.
var permanentTypes = struct {
	sync.Mutex
	handles map[*datatype.Type]handle
}{handles: map[*datatype.Type]handle{}}

func init() {
	for h, name := range datatypeNames {
		if t := datatype.Named(name); t != nil {
			datatypes.define(h, dataType{Type: t, attributed: attributed{handle: h}, permanent: true}).name.Store(&name)
			permanentTypes.handles[t] = h
		}
	}
	// Of two names for one handle, the standard calls the other the synonym.
	mpiTypeSetName(datatypes.find(MPI_LONG_LONG), "MPI_LONG_LONG_INT")
	mpiTypeSetName(datatypes.find(MPI_C_FLOAT_COMPLEX), "MPI_C_COMPLEX")
}

func addType(t *datatype.Type, permanent bool) *dataType {
	h, object := datatypes.reserve()
	object.Type, object.handle, object.permanent = t, h, permanent
	return object
}

// typeHandle returns the one handle of a predefined type, or a new one for a derived type.
func typeHandle(t *datatype.Type, err error) (handle, error) {
	if err != nil || t == nil {
		return 0, err
	}
	switch t.Combiner() {
	case datatype.CombinerNamed, datatype.CombinerF90Real, datatype.CombinerF90Complex, datatype.CombinerF90Integer:
		permanentTypes.Lock()
		defer permanentTypes.Unlock()
		if permanentTypes.handles[t] == 0 {
			permanentTypes.handles[t] = addType(t, true).handle
		}
		return permanentTypes.handles[t], nil
	}
	return addType(t, false).handle, nil
}

// layoutsOf returns the types of the first n handles.
func layoutsOf(h handles, n int) ([]*datatype.Type, error) {
	list, err := h.slice(n)
	layouts := make([]*datatype.Type, len(list))
	for i, each := range list {
		t, err := datatypes.get(each)
		if err != nil {
			return nil, err
		}
		layouts[i] = t.Type
	}
	return layouts, err
}

func mpiTypeCommit(variable *handle) error {
	t, err := datatypes.get(*variable)
	if err == nil {
		t.Commit()
	}
	return err
}

func mpiTypeFree(variable *handle) error {
	t, err := datatypes.get(*variable)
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
	*variable = MPI_DATATYPE_NULL
	return nil
}

func mpiTypeDup(old *dataType) (handle, error) {
	layout, err := datatype.Dup(old.Type)
	if err != nil {
		return 0, err
	}
	t := addType(layout, false)
	if err := t.inherit(&old.attributed); err != nil {
		datatypes.remove(t.handle)
		return 0, err
	}
	t.constructed()
	return t.handle, nil
}

// objectName returns a name as the standard stores it: cut to fit, without trailing spaces.
func objectName(name string) string {
	return strings.TrimRight(name[:min(len(name), MPI_MAX_OBJECT_NAME-1)], " ")
}

func mpiTypeSetName(t *dataType, name string) { t.name.Store(new(objectName(name))) }

func mpiTypeGetName(h handle, room text) (int, error) {
	if h == MPI_DATATYPE_NULL {
		return room.set(datatypeNames[h], MPI_MAX_OBJECT_NAME), nil
	}
	t, err := datatypes.get(h)
	if err != nil {
		return 0, err
	}
	return room.set(*cmp.Or(t.name.Load(), new("")), MPI_MAX_OBJECT_NAME), nil
}

func mpiTypeSize(t *dataType) int { return t.Size() }

func mpiTypeGetExtent(t *dataType) (lower, extent int) { return t.Bounds() }

func mpiTypeGetTrueExtent(t *dataType) (lower, extent int) { return t.TrueBounds() }

func (t *dataType) contents(isLarge large) (datatype.Contents, error) {
	contents := t.Contents()
	if len(contents.LargeCounts) > 0 && !isLarge {
		return contents, fault.New(fault.Type, "the datatype was made by a large-count constructor; use the _c form of this call")
	}
	return contents, nil
}

func mpiTypeGetEnvelope(isLarge large, t *dataType) (integers, addresses, largeCounts, types, combiner int, err error) {
	c, err := t.contents(isLarge)
	return len(c.Integers), len(c.Addresses), len(c.LargeCounts), len(c.Types), int(c.Combiner), err
}

func mpiTypeGetContents(isLarge large, t *dataType, maxIntegers, maxAddresses, maxLargeCounts, maxTypes int,
	ints, addresses, largeCounts integers, types handles) error {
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
	parts, err := types.slice(len(c.Types))
	if err = cmp.Or(err, ints.write(c.Integers...), addresses.write(c.Addresses...), largeCounts.write(c.LargeCounts...)); err != nil {
		return err
	}
	for i, part := range c.Types {
		parts[i], _ = typeHandle(part, nil)
	}
	return nil
}

func mpiTypeMatchSize(class, size int) (handle, error) {
	return typeHandle(datatype.MatchSize(datatype.Class(class), size))
}

// The standard lets unnamed pairs be missing, and mpi4py fails on them.
func mpiTypeGetValueIndex(value, index *dataType) (handle, error) {
	pair := datatype.ValueIndex(value.Type, index.Type)
	if pair == nil || pair.Combiner() != datatype.CombinerNamed {
		return MPI_DATATYPE_NULL, nil
	}
	return typeHandle(pair, nil)
}

func mpiTypeCreateF90Integer(digits int) (handle, error) {
	return typeHandle(datatype.F90Integer(digits))
}

func mpiTypeCreateF90Real(precision, exponent int) (handle, error) {
	return typeHandle(datatype.F90Real(precision, exponent))
}

func mpiTypeCreateF90Complex(precision, exponent int) (handle, error) {
	return typeHandle(datatype.F90Complex(precision, exponent))
}

// PublishTypes tells C the sizes of the predefined datatypes.
func PublishTypes() {
	for named := range datatypeNames {
		if t := datatypes.find(named); t != nil {
			host.PublishType(uintptr(named), t.Size())
		}
	}
}
