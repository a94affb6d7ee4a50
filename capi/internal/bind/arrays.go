package bind

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// handles is an array of handles whose length the implementation knows.
type handles struct {
	at   address
	name string
}

// slice returns the first n handles themselves.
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

// appendTo appends the first n elements to list.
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

// write stores the first elements.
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
