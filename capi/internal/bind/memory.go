package bind

// This file turns the program's addresses into Go pointers. That is sound
// because they point to C memory, which Go neither moves nor frees, and because
// the standard's small fake addresses stay integers.

import (
	"math"
	"slices"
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

func (a address) as[T any]() *T { return (*T)(a.pointer()) }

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

// isNull stays out of line, to keep the hundreds of adapters that call it small.
//
//go:noinline
func isNull(name string) error { return fault.New(fault.Arg, "the argument %s is NULL", name) }

func goString(first *byte) string {
	n := 0
	for *(*byte)(unsafe.Add(unsafe.Pointer(first), n)) != 0 {
		n++
	}
	return string(unsafe.Slice(first, n))
}

// text is the program's room for a string.
type text struct{ first *byte }

// set stores s and its terminator in room bytes, cut short if need be, and returns the length.
func (t text) set(s string, room int) int {
	to := unsafe.Slice(t.first, room)
	n := copy(to[:room-1], s)
	to[n] = 0
	return n
}

// handles is an array of handles whose length the implementation knows.
type handles struct {
	at   address
	name string
}

func (h handles) slice(n int) ([]handle, error) { return h.at.array[handle](n, h.name) }

// integers is an array of int or, if wide, of MPI_Count or MPI_Aint. A variable
// that a call both reads and writes is an array of one.
type integers struct {
	at   address
	wide bool
	name string
}

// read returns a copy of the first n elements, which is not nil.
func (v integers) read(n int) ([]int, error) { return v.appendTo([]int{}, n) }

func (v integers) appendTo(list []int, n int) ([]int, error) {
	if v.wide {
		return appendWidened[int64](list, v, n)
	}
	return appendWidened[int32](list, v, n)
}

func appendWidened[T int32 | int64](list []int, v integers, n int) ([]int, error) {
	from, err := v.at.array[T](n, v.name)
	list = slices.Grow(list, len(from))
	for _, value := range from {
		list = append(list, int(value))
	}
	return list, err
}

func (v integers) write(values ...int) error {
	if v.wide {
		to, err := v.at.array[int64](len(values), v.name)
		for i := range to {
			to[i] = int64(values[i])
		}
		return err
	}
	to, err := v.at.array[int32](len(values), v.name)
	for i := range to {
		to[i] = narrow(values[i])
	}
	return err
}

// writeAtMost stores as many values as there is room for.
func (v integers) writeAtMost(room int, values []int) error {
	if room < 0 {
		return fault.New(fault.Arg, "the length of %s is negative (%d)", v.name, room)
	}
	return v.write(values[:min(room, len(values))]...)
}

// narrow returns value as a C int: MPI_UNDEFINED if it does not fit.
func narrow(value int) int32 {
	if int(int32(value)) != value {
		return MPI_UNDEFINED
	}
	return int32(value)
}

func flag(set bool) int32 {
	if set {
		return 1
	}
	return 0
}

// next returns the status i places after s in the program's array.
func (s *status) next(i int) *status {
	return (*status)(unsafe.Add(unsafe.Pointer(s), uintptr(i)*unsafe.Sizeof(*s)))
}
