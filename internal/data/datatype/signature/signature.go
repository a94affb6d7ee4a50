// Package signature describes a message in the 24 bits that its header has to
// spare, so that a receiver can refuse what it would misread.
//
//	point to point   0 | elements:23
//	collective       1 | root:9 | operator:4 | elements:10
//
// Elements of one kind are named exactly. Mixed ones are hashed and roots are
// reduced to fit, so a mismatch can rarely pass. A match is never refused.
package signature

import (
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// A Signature is what a send carries and a receive expects.
type Signature uint32

const (
	// Any matches all others. It is that of bytes, and of everything in a C program.
	Any Signature = 0
	// Value is that of an encoded Go value. Those below it are kinds.
	Value      = Signature(datatype.Kinds)
	firstMixed = Value + 1

	collective Signature = 1 << 23
)

// ValueByte is the type of the bytes that have the signature Value.
var ValueByte = func() *datatype.Type {
	t, _ := datatype.Dup(datatype.Byte) // which cannot overflow
	return t
}()

// Of returns the signature of any number of instances of t, which may be nil.
func Of(t *datatype.Type) Signature {
	switch t {
	case nil:
		return Any
	case ValueByte:
		return Value
	}
	return ofDigest(t.Digest())
}

func ofDigest(digest uint32) Signature {
	switch s := Signature(digest); {
	case s == Signature(datatype.Raw) || s == Signature(datatype.Uint8):
		return Any
	case s < Value:
		return s
	default:
		return firstMixed + s%(collective-firstMixed)
	}
}

// NotPlain is no signature. It spares OfPlain a second result, which costs instructions.
const NotPlain = ^Signature(0)

// OfPlain returns the signature of a []T, if a quick test finds its memory in wire
// form, and otherwise NotPlain. It knows only the commonest types.
func OfPlain[T any]() Signature {
	if !datatype.NativeWire {
		return NotPlain
	}
	switch any((*T)(nil)).(type) {
	case *byte:
		return Any
	case *float64:
		return Signature(datatype.Float64)
	case *float32:
		return Signature(datatype.Float32)
	case *int:
		return Signature(datatype.Int)
	case *int32:
		return Signature(datatype.Int32)
	case *int64:
		return Signature(datatype.Int64)
	case *uint32:
		return Signature(datatype.Uint32)
	case *uint64:
		return Signature(datatype.Uint64)
	case *complex128:
		return Signature(datatype.Complex128)
	}
	return NotPlain
}

// Fits is a quick test that Check would find nothing.
func (s Signature) Fits(wanted Signature) bool { return s == wanted || s == Any || wanted == Any }

// Kind returns the kind of all elements, if s names one.
func (s Signature) Kind() (datatype.Kind, bool) {
	elements := s.elements()
	return datatype.Kind(elements), elements != Any && elements < Value
}

func (s Signature) elements() Signature {
	if s.IsCollective() {
		return s & elementsMask
	}
	return s
}
