package bind

import (
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/object/info"
)

// large is true in the large-count twin of a function.
type large bool

// hints are nil for MPI_INFO_NULL.
type hints = *info.Info

// hintsOf returns the pairs of an info, which may be null.
func hintsOf(h handle) (hints, error) {
	if h == MPI_INFO_NULL {
		return nil, nil
	}
	object, err := infos.get(h)
	if err != nil {
		return nil, err
	}
	return object.pairs(), nil
}

// readEnvelope fills in s from a buffer, a rank and a tag.
func readEnvelope(s *comm.Side, f *Frame, word int) (err error) {
	s.Peer, s.Tag = f.int(word+3), f.int(word+4)
	if t, base := datatypes.find(f.handle(word+2)), f.address(word).pointer(); t != nil && base != nil {
		s.Buffer, err = datatype.NewBuffer(base, f.int(word+1), t.Type)
	} else {
		s.Buffer, err = spanAt(f, word).buffer()
	}
	return err
}

// spanAt returns three arguments as a span.
func spanAt(f *Frame, word int) span {
	return span{f.address(word), f.int(word + 1), f.handle(word + 2)}
}

// A span is a buffer as C gives it.
type span struct {
	at       address
	count    int
	datatype handle
}

var errInPlace = fault.New(fault.Buffer, "MPI_IN_PLACE is not allowed for this buffer")

// untyped judges a span whose handle names no datatype. Programs written for
// MPICH pass the null handle when there are no elements.
func (s span) untyped() error {
	if s.count == 0 && s.datatype == MPI_DATATYPE_NULL {
		return nil
	}
	return datatypeKind.invalid(s.datatype)
}

// buffer checks s.
func (s span) buffer() (datatype.Buffer, error) {
	t := datatypes.find(s.datatype)
	if t == nil {
		return datatype.Buffer{Type: datatype.Byte}, s.untyped()
	}
	if s.at == MPI_IN_PLACE && s.count > 0 {
		return datatype.Buffer{}, errInPlace
	}
	return datatype.NewBuffer(s.at.pointer(), s.count, t.Type)
}

var wholeForms = map[kind]func(handle) handle{
	commKind: communicators.whole, datatypeKind: datatypes.whole, errhandlerKind: errorHandlers.whole, groupKind: groups.whole,
	infoKind: infos.whole, messageKind: messages.whole, opKind: operators.whole, requestKind: requests.whole,
	windowKind: windows.whole, fileKind: files.whole, sessionKind: sessions.whole,
}

// fromInt undoes MPI_Comm_toint and its like, which keep the low half of a handle.
func fromInt(value int) handle {
	h := handle(uint32(value))
	if whole := wholeForms[kindOf(h)]; whole != nil {
		return whole(h)
	}
	return h
}
