package mpi

import (
	"unsafe"

	"github.com/navette-mpi/navette/internal/datatype"
	"github.com/navette-mpi/navette/internal/fault"
)

// Datatype is a layout: it picks elements out of a []T, in some order. Pass one
// after a call's other arguments, and the call uses those elements, counted
// from the start of the slice, in place of the whole slice:
//
//	column := mpi.Vector[float64](rows, 1, width)
//	err := world.Send(grid[x:], to, tag, column)
//
// Sender and receiver may use different layouts, or none, for the same elements.
// A Datatype never changes, may be shared by goroutines, and needs no commit or
// free. If it was made from bad arguments, Err and every call that is given it
// return the reason. The zero Datatype stands for the whole slice.
type Datatype[T any] struct {
	t   *datatype.Type
	err error
}

// Err returns what was wrong with the arguments that d was made from, or nil.
func (d Datatype[T]) Err() error { return d.err }

// buffer returns all of buf, or one instance of the layout at buf[0].
func buffer[T any](buf []T, layout []Datatype[T]) (datatype.Buffer, error) {
	if len(layout) == 0 {
		return datatype.Slice(buf)
	}
	if len(layout) > 1 {
		return datatype.Buffer{}, fault.New(fault.Arg, "%d datatypes for one buffer: give at most one", len(layout))
	}
	return layout[0].over(buf)
}

// over returns one instance of d at buf[0], having checked that it lies within buf.
func (d Datatype[T]) over(buf []T) (datatype.Buffer, error) {
	if d.err != nil {
		return datatype.Buffer{}, d.err
	}
	if d.t == nil {
		return datatype.Slice(buf)
	}
	b := datatype.Buffer{Base: unsafe.Pointer(unsafe.SliceData(buf)), Count: 1, Type: d.t}
	size := sizeOf[T]()
	switch low, high := b.Span(); {
	case low < 0:
		return datatype.Buffer{}, fault.New(fault.Buffer,
			"the datatype reaches %d elements before the start of the slice: move it with At", (size-1-low)/size)
	case high > len(buf)*size:
		return datatype.Buffer{}, fault.New(fault.Buffer,
			"the datatype reaches index %d, but the slice has %d elements", (high-1)/size, len(buf))
	}
	return b, nil
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }
