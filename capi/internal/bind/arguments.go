package bind

import (
	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/gpu"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/object/info"
)

// Large is true in the large-count twin of a function.
type Large bool

// Hints are nil for MPI_INFO_NULL.
type Hints = *info.Info

// HintsOf returns the pairs of an info, which may be null.
func HintsOf(h abi.Handle) (Hints, error) {
	if h == abi.MPI_INFO_NULL {
		return nil, nil
	}
	object, err := Infos.Get(h)
	if err != nil {
		return nil, err
	}
	return object.pairs(), nil
}

// ReadEnvelope fills in s from a buffer, a rank and a tag.
func ReadEnvelope(s *comm.Side, f *cmem.Frame, word int) (err error) {
	s.Peer, s.Tag = f.Int(word+3), f.Int(word+4)
	if t, base := Datatypes.Find(f.Handle(word+2)), f.Address(word).Pointer(); t != nil && base != nil && !gpu.Possible() {
		s.Buffer, err = datatype.NewBuffer(base, f.Int(word+1), t.Type)
	} else {
		s.Buffer, err = RawBufferAt(f, word).Buffer()
	}
	return err
}

// RawBufferAt returns three arguments as a RawBuffer.
func RawBufferAt(f *cmem.Frame, word int) RawBuffer {
	return RawBuffer{f.Address(word), f.Int(word + 1), f.Handle(word + 2)}
}

// A RawBuffer is a buffer as C gives it.
type RawBuffer struct {
	At       cmem.Address
	Count    int
	Datatype abi.Handle
}

var errInPlace = fault.New(fault.Buffer, "MPI_IN_PLACE is not allowed for this buffer")

// untyped judges a buffer whose handle names no datatype. Programs written for
// MPICH pass the null handle when there are no elements.
func (s RawBuffer) untyped() error {
	if s.Count == 0 && s.Datatype == abi.MPI_DATATYPE_NULL {
		return nil
	}
	return handle.Datatype.Invalid(s.Datatype)
}

// Buffer checks s.
func (s RawBuffer) Buffer() (datatype.Buffer, error) {
	t := Datatypes.Find(s.Datatype)
	if t == nil {
		return datatype.Buffer{Type: datatype.Byte}, s.untyped()
	}
	if s.At == abi.MPI_IN_PLACE && s.Count > 0 {
		return datatype.Buffer{}, errInPlace
	}
	b, err := datatype.NewBuffer(s.At.Pointer(), s.Count, t.Type)
	if gpu.Possible() {
		b = gpu.Locate(b)
	}
	return b, err
}

var wholeForms = map[handle.Kind]func(abi.Handle) abi.Handle{
	handle.Comm: Comms.Whole, handle.Datatype: Datatypes.Whole, handle.Errhandler: Errhandlers.Whole, handle.Group: Groups.Whole,
	handle.Info: Infos.Whole, handle.Message: messages.Whole, handle.Op: Ops.Whole, handle.Request: requests.Whole,
	handle.Win: Wins.Whole, handle.File: Files.Whole, handle.Session: Sessions.Whole,
}

// FromInt undoes MPI_Comm_toint and its like, which keep the low half of a handle.
func FromInt(value int) abi.Handle {
	h := abi.Handle(uint32(value))
	if whole := wholeForms[handle.KindOf(h)]; whole != nil {
		return whole(h)
	}
	return h
}
