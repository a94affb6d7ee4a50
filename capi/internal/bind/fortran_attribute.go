package bind

import (
	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/internal/object/attribute"
)

// A fortranValue is an attribute that Fortran has set. C reads it through a
// pointer, which is sound because Go does not move what is on its heap.
type fortranValue struct {
	wide   int64
	narrow int32
	size   int // of the integer that was given
}

func newFortranValue(value int64, size int) *fortranValue {
	return &fortranValue{value, int32(value), size}
}

// valueIn returns an attribute as a language sees it.
func valueIn(fortran bool, value any) cmem.Address {
	switch v, isInteger := value.(*fortranValue); {
	case !isInteger:
		return value.(cmem.Address)
	case fortran:
		return cmem.Address(v.wide)
	case v.size == 4:
		return cmem.AddressOf(&v.narrow)
	default:
		return cmem.AddressOf(&v.wide)
	}
}

// attributeKinds has the order of enum owner in capi/fortran/attributes.c.
var attributeKinds = [...]attribute.Kind{attribute.Comm, attribute.Datatype, attribute.Window}

func attributesOf(kind attribute.Kind, object abi.Handle) (*attributed, error) {
	switch kind {
	case attribute.Datatype:
		t, err := Datatypes.Get(object)
		if err != nil {
			return nil, err
		}
		return &t.attributed, nil
	case attribute.Window:
		w, err := Wins.Get(object)
		if err != nil {
			return nil, err
		}
		return &w.attributed, nil
	}
	c, err := Comms.Get(object)
	if err != nil {
		return nil, err
	}
	return &c.attributed, nil
}

func createFortranKeyval(_ abi.Handle, f *cmem.Frame) error {
	k := &keyval{fortranSize: f.Int(4)}
	f.Address(8).Set(int32(k.register(attributeKinds[f[3]], f.Address(5), f.Address(6), f.Address(7))))
	return nil
}

func setFortranAttribute(object abi.Handle, f *cmem.Frame) error {
	kind := attributeKinds[f[3]]
	a, err := attributesOf(kind, object)
	if err != nil {
		return err
	}
	return a.setAttribute(kind, f.Int(5), newFortranValue(f[6], f.Int(4)))
}

func getFortranAttribute(object abi.Handle, f *cmem.Frame) error {
	kind := attributeKinds[f[3]]
	a, err := attributesOf(kind, object)
	if err != nil {
		return err
	}
	k, err := findKeyval(kind, f.Int(4))
	if err != nil {
		return err
	}
	value, found := a.attributes.Get(k.Key)
	if f.Address(6).Set(cmem.Flag(found)); found {
		f.Address(5).Set(valueIn(true, value))
	}
	return nil
}
