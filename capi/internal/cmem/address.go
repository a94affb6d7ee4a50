// Package cmem reads and writes the memory of the C program. Turning its addresses
// into Go pointers is sound because Go neither moves nor frees that memory, and
// because the standard's small fake addresses stay integers.
package cmem

import (
	"math"
	"unsafe"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/internal/base/fault"
)

// An Address is any pointer of the program.
type Address uintptr

// firstAddress ends the page that holds NULL, MPI_IN_PLACE and their like.
const firstAddress = 4096

// Pointer returns a as a pointer, or nil if no memory can be there.
func (a Address) Pointer() unsafe.Pointer {
	if a < firstAddress {
		return nil
	}
	return *(*unsafe.Pointer)(unsafe.Pointer(&a))
}

// As returns a as the address of a variable, or nil.
func (a Address) As[T any]() *T { return (*T)(a.Pointer()) }

// AddressOf is for memory that does not move: a global, or an object on the heap.
func AddressOf[T any](p *T) Address { return Address(unsafe.Pointer(p)) }

// Array returns the n elements at a. The name is that of the argument.
func (a Address) Array[T any](n int, name string) ([]T, error) {
	switch {
	case n < 0:
		return nil, fault.New(fault.Arg, "the length of %s is negative (%d)", name, n)
	case n == 0:
		return nil, nil
	case a < firstAddress:
		return nil, ErrNull(name)
	case n > math.MaxInt32:
		return nil, fault.New(fault.Count, "%s cannot have %d elements; the limit is %d", name, n, math.MaxInt32)
	}
	return unsafe.Slice(a.As[T](), n), nil
}

// Bytes returns the size bytes at a.
func (a Address) Bytes(size int, name string) ([]byte, error) {
	switch {
	case size < 0:
		return nil, fault.New(fault.Arg, "the size of %s is negative (%d)", name, size)
	case size == 0:
		return nil, nil
	case a < firstAddress:
		return nil, fault.New(fault.Buffer, "%s is NULL", name)
	}
	return unsafe.Slice(a.As[byte](), size), nil
}

// ErrNull returns the error for a NULL argument. It stays out of line, to keep the hundreds of adapters that call it small.
//
//go:noinline
func ErrNull(name string) error { return fault.New(fault.Arg, "the argument %s is NULL", name) }

// Text is the program's room for a string.
type Text struct{ First *byte }

// Set stores s and its terminator in room bytes, cut short if need be, and returns the length.
func (t Text) Set(s string, room int) int {
	to := unsafe.Slice(t.First, room)
	n := copy(to[:room-1], s)
	to[n] = 0
	return n
}

// Narrow returns value as a C int: MPI_UNDEFINED if it does not fit.
func Narrow(value int) int32 {
	if int(int32(value)) != value {
		return abi.MPI_UNDEFINED
	}
	return int32(value)
}

// Flag returns a truth value as a C int.
func Flag(set bool) int32 {
	if set {
		return 1
	}
	return 0
}

// Load returns the variable at a, or zero if there is none.
func (a Address) Load[T any]() (value T) {
	if variable := a.As[T](); variable != nil {
		value = *variable
	}
	return value
}

// Set stores a result, and reports whether the program wanted it.
func (a Address) Set[T any](value T) bool {
	variable := a.As[T]()
	if variable != nil {
		*variable = value
	}
	return variable != nil
}

// ReadString returns a copy of the C string at a.
func (a Address) ReadString(name string) (string, error) {
	first := a.Pointer()
	if first == nil {
		return "", ErrNull(name)
	}
	n := 0
	for *(*byte)(unsafe.Add(first, n)) != 0 {
		n++
	}
	return string(unsafe.Slice((*byte)(first), n)), nil
}

// OfferString stores as much of value as length has room for, and sets length to the room that all of it needs.
func (a Address) OfferString(value string, length *int32, name string) error {
	room, err := a.Array[byte](int(*length), name)
	if err != nil {
		return err
	}
	if len(room) > 0 {
		Text{&room[0]}.Set(value, len(room))
	}
	*length = int32(len(value) + 1)
	return nil
}

// HoldsWord reports whether a is an aligned variable of 4 or 8 bytes.
func (a Address) HoldsWord(width int) bool {
	return (width == 4 || width == 8) && a >= firstAddress && a&Address(width-1) == 0
}

// Word reads a variable that HoldsWord has accepted.
func (a Address) Word(width int) uint64 {
	if width == 4 {
		return uint64(*a.As[uint32]())
	}
	return *a.As[uint64]()
}

// SetWord writes a variable that HoldsWord has accepted.
func (a Address) SetWord(width int, value uint64) {
	if width == 4 {
		*a.As[uint32]() = uint32(value)
	} else {
		*a.As[uint64]() = value
	}
}
