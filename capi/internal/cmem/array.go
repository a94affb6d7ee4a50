package cmem

import (
	"slices"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/internal/base/fault"
)

// Handles is an array of handles whose length the implementation knows.
type Handles struct {
	at   Address
	Name string
}

// Slice returns the first n handles themselves.
func (h Handles) Slice(n int) ([]abi.Handle, error) { return h.at.Array[abi.Handle](n, h.Name) }

// Integers is an array of int or, if wide, of MPI_Count or MPI_Aint. A variable
// that a call both reads and writes is an array of one.
type Integers struct {
	At   Address
	wide bool
	Name string
}

// Read returns a copy of the first n elements, which is not nil.
func (v Integers) Read(n int) ([]int, error) { return v.AppendTo([]int{}, n) }

// AppendTo appends the first n elements to list.
func (v Integers) AppendTo(list []int, n int) ([]int, error) {
	if v.wide {
		return appendWidened[int64](list, v, n)
	}
	return appendWidened[int32](list, v, n)
}

func appendWidened[T int32 | int64](list []int, v Integers, n int) ([]int, error) {
	from, err := v.At.Array[T](n, v.Name)
	list = slices.Grow(list, len(from))
	for _, value := range from {
		list = append(list, int(value))
	}
	return list, err
}

// Write stores the first elements.
func (v Integers) Write(values ...int) error {
	if v.wide {
		to, err := v.At.Array[int64](len(values), v.Name)
		for i := range to {
			to[i] = int64(values[i])
		}
		return err
	}
	to, err := v.At.Array[int32](len(values), v.Name)
	for i := range to {
		to[i] = Narrow(values[i])
	}
	return err
}

// WriteAtMost stores as many values as there is room for.
func (v Integers) WriteAtMost(room int, values []int) error {
	if room < 0 {
		return fault.New(fault.Arg, "the length of %s is negative (%d)", v.Name, room)
	}
	return v.Write(values[:min(room, len(values))]...)
}
