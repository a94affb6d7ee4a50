package bind

import (
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/object/info"
)

// A Frame is the arguments of a call, in C's memory. Only as many words exist
// as the function has arguments, or four if that is more.
//
// An implementation chooses how it gets them by the types of its parameters:
//
//	int, bool, string      the value; a string must not be NULL
//	address, handle        the value, unchecked
//	*communicator, ...     the object of a handle, which must be live
//	hints                  an info, which may be null
//	*handle, *int32, ...   a variable, which must not be NULL
//	text                   room for a string, which must not be NULL
//	statuses               one status or many, which may be ignored
//	integers, handles      an array, checked when its length is known
//	datatype.Buffer        address, count and datatype, checked
//	span                   the same three, unchecked
//	*comm.Side             a checked buffer, a rank and a tag
//	*place                 a rank, a displacement, a count and a datatype
//	*side, *sideV, *sideW  one side of a collective, checked if it is significant
//	large, form            which twin or form was called
type Frame [16]int64

// large is true in the large-count twin of a function.
type large bool

// hints are nil for MPI_INFO_NULL.
type hints = *info.Info

func (f *Frame) int(word int) int         { return int(f[word]) }
func (f *Frame) address(word int) address { return address(f[word]) }
func (f *Frame) handle(word int) handle   { return handle(f[word]) }

func (f *Frame) span(word int) span {
	return span{f.address(word), f.int(word + 1), f.handle(word + 2)}
}

func (f *Frame) text(word int, name string) (text, error) {
	if first := f.address(word).as[byte](); first != nil {
		return text{first}, nil
	}
	return text{}, isNull(name)
}

func (f *Frame) string(word int, name string) (string, error) {
	t, err := f.text(word, name)
	if err != nil {
		return "", err
	}
	return goString(t.first), nil
}

func (f *Frame) hints(word int) (hints, error) {
	if f.handle(word) == MPI_INFO_NULL {
		return nil, nil
	}
	object, err := infos.get(f.handle(word))
	if err != nil {
		return nil, err
	}
	return object.pairs(), nil
}

// envelope fills in s from a buffer, a rank and a tag.
func (f *Frame) envelope(s *comm.Side, word int) (err error) {
	s.Peer, s.Tag = f.int(word+3), f.int(word+4)
	if t, base := datatypes.find(f.handle(word+2)), f.address(word).pointer(); t != nil && base != nil {
		s.Buffer, err = datatype.NewBuffer(base, f.int(word+1), t.Type)
	} else {
		s.Buffer, err = f.span(word).buffer()
	}
	return err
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
