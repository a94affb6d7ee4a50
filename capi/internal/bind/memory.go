package bind

import (
	"math"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// An address is any pointer of the program.
type address uintptr

// firstAddress ends the page that holds NULL, MPI_IN_PLACE and their like.
const firstAddress = 4096

// pointer returns a as a pointer, or nil if no memory can be there.
func (a address) pointer() unsafe.Pointer {
	if a < firstAddress {
		return nil
	}
	return *(*unsafe.Pointer)(unsafe.Pointer(&a))
}

// as returns a as the address of a variable, or nil.
func (a address) as[T any]() *T { return (*T)(a.pointer()) }

// addressOf is for memory that does not move: a global, or an object on the heap.
func addressOf[T any](p *T) address { return address(unsafe.Pointer(p)) }

// array returns the n elements at a. The name is that of the argument.
func (a address) array[T any](n int, name string) ([]T, error) {
	switch {
	case n < 0:
		return nil, fault.New(fault.Arg, "the length of %s is negative (%d)", name, n)
	case n == 0:
		return nil, nil
	case a < firstAddress:
		return nil, isNull(name)
	case n > math.MaxInt32:
		return nil, fault.New(fault.Count, "%s cannot have %d elements; the limit is %d", name, n, math.MaxInt32)
	}
	return unsafe.Slice(a.as[T](), n), nil
}

// bytes returns the size bytes at a.
func (a address) bytes(size int, name string) ([]byte, error) {
	switch {
	case size < 0:
		return nil, fault.New(fault.Arg, "the size of %s is negative (%d)", name, size)
	case size == 0:
		return nil, nil
	case a < firstAddress:
		return nil, fault.New(fault.Buffer, "%s is NULL", name)
	}
	return unsafe.Slice(a.as[byte](), size), nil
}

// isNull returns the error for a NULL argument. It stays out of line, to keep the hundreds of adapters that call it small.
//
//go:noinline
func isNull(name string) error { return fault.New(fault.Arg, "the argument %s is NULL", name) }

// text is the program's room for a string.
type text struct{ first *byte }

// set stores s and its terminator in room bytes, cut short if need be, and returns the length.
func (t text) set(s string, room int) int {
	to := unsafe.Slice(t.first, room)
	n := copy(to[:room-1], s)
	to[n] = 0
	return n
}

// narrow returns value as a C int: MPI_UNDEFINED if it does not fit.
func narrow(value int) int32 {
	if int(int32(value)) != value {
		return MPI_UNDEFINED
	}
	return int32(value)
}

// flag returns a truth value as a C int.
func flag(set bool) int32 {
	if set {
		return 1
	}
	return 0
}

// load returns the variable at a, or zero if there is none.
func (a address) load[T any]() (value T) {
	if variable := a.as[T](); variable != nil {
		value = *variable
	}
	return value
}

// set stores a result, and reports whether the program wanted it.
func (a address) set[T any](value T) bool {
	variable := a.as[T]()
	if variable != nil {
		*variable = value
	}
	return variable != nil
}

// string returns a copy of the C string at a.
func (a address) string(name string) (string, error) {
	first := a.pointer()
	if first == nil {
		return "", isNull(name)
	}
	n := 0
	for *(*byte)(unsafe.Add(first, n)) != 0 {
		n++
	}
	return string(unsafe.Slice((*byte)(first), n)), nil
}

// offer stores as much of value as length has room for, and sets length to the room that all of it needs.
func (a address) offer(value string, length *int32, name string) error {
	room, err := a.array[byte](int(*length), name)
	if err != nil {
		return err
	}
	if len(room) > 0 {
		text{&room[0]}.set(value, len(room))
	}
	*length = int32(len(value) + 1)
	return nil
}

// holdsWord reports whether a is an aligned variable of 4 or 8 bytes.
func (a address) holdsWord(width int) bool {
	return (width == 4 || width == 8) && a >= firstAddress && a&address(width-1) == 0
}

// word reads a variable that holdsWord has accepted.
func (a address) word(width int) uint64 {
	if width == 4 {
		return uint64(*a.as[uint32]())
	}
	return *a.as[uint64]()
}

// setWord writes a variable that holdsWord has accepted.
func (a address) setWord(width int, value uint64) {
	if width == 4 {
		*a.as[uint32]() = uint32(value)
	} else {
		*a.as[uint64]() = value
	}
}
