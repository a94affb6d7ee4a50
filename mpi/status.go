package mpi

import (
	"math/bits"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// Status describes a completed receive. Other operations give AnySource, AnyTag and 0.
type Status struct {
	Source, Tag int
	Count       int  // elements received, which may be fewer than the buffer holds
	Cancelled   bool // the operation was withdrawn and moved nothing
}

// A unit is the bytes that one element takes in a message. It is negative where
// a message may end inside an element, as with a datatype, and 0 if nothing is received.
type unit int32

func unitOf[T any](b datatype.Buffer, layout []Datatype[T]) unit {
	if len(layout) == 0 && b.Type != nil {
		return unit(b.Type.Size())
	}
	t, err := datatype.Of[T]()
	if err != nil {
		return 0
	}
	return -unit(t.Size())
}

// status converts the engine's outcome, and adds an error if the message is not whole elements.
func (u unit) status(s engine.Status, err error) (Status, error) {
	status := Status{Source: s.Source, Tag: s.Tag, Cancelled: s.Cancelled}
	if u == 0 {
		return status, err
	}
	size := int(max(u, -u))
	if size&(size-1) == 0 {
		status.Count = s.Bytes >> bits.TrailingZeros(uint(size))
	} else {
		status.Count = s.Bytes / size
	}
	if u > 0 && status.Count*size != s.Bytes && err == nil {
		err = errPartialElement
	}
	return status, err
}

// clearlyWhole is a quick test that status would give no error.
func (u unit) clearlyWhole(bytes int, succeeded bool) bool {
	return succeeded && (u <= 0 || u&(u-1) == 0 && bytes&int(u-1) == 0)
}

var errPartialElement = fault.New(fault.Type, "the message is not a whole number of elements: send and receive the same element type")
