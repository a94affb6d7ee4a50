package mpi

import (
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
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

// Size returns the bytes that d's elements take in a message, or packed.
// It is 0 for the zero Datatype and for a faulty one.
func (d Datatype[T]) Size() int {
	if d.t == nil {
		return 0
	}
	return d.t.Size()
}

// Bounds returns the lower bound and the extent of d, in elements. Unless
// Resized or a grid set them, they just enclose the elements that d picks.
func (d Datatype[T]) Bounds() (lower, extent int) {
	if d.t == nil || sizeOf[T]() == 0 {
		return 0, 0
	}
	lower, extent = d.t.Bounds()
	return lower / sizeOf[T](), extent / sizeOf[T]()
}

// TrueBounds returns the lowest index that d picks, and the number of elements
// from there to the highest.
func (d Datatype[T]) TrueBounds() (lower, extent int) {
	if d.Size() == 0 {
		return 0, 0
	}
	first, length := d.t.TrueBounds()
	lower = indexAt[T](first)
	return lower, indexAt[T](first+length-1) + 1 - lower
}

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
	switch low, high := b.Span(); {
	case low < 0:
		return datatype.Buffer{}, fault.New(fault.Buffer,
			"the datatype reaches index %d, before the start of the slice: move it with At", indexAt[T](low))
	case high > len(buf)*sizeOf[T]():
		return datatype.Buffer{}, fault.New(fault.Buffer,
			"the datatype reaches index %d, but the slice has %d elements", indexAt[T](high-1), len(buf))
	}
	return b, nil
}

func sizeOf[T any]() int { return int(unsafe.Sizeof(*new(T))) }

// indexAt returns the index of the element that holds the byte at offset.
func indexAt[T any](offset int) int {
	if offset < 0 {
		return (offset+1)/sizeOf[T]() - 1
	}
	return offset / sizeOf[T]()
}
