package bind

import (
	"github.com/navette-mpi/navette/internal/comm"
	"github.com/navette-mpi/navette/internal/datatype"
	"github.com/navette-mpi/navette/internal/fault"
	"github.com/navette-mpi/navette/internal/info"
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

// A checker converts arguments and keeps the first error.
type checker struct {
	*Frame
	err error
}

func (c *checker) refuse(err error) {
	if c.err == nil {
		c.err = err
	}
}

func (c *checker) variable[T any](word int, name string) *T {
	p := c.address(word).as[T]()
	if p == nil {
		c.refuse(isNull(name))
	}
	return p
}

func (c *checker) string(word int, name string) string {
	if first := c.variable[byte](word, name); first != nil {
		return goString(first)
	}
	return ""
}

func (c *checker) object[T any](t *table[T], word int) *T {
	object := t.find(c.handle(word))
	if object == nil {
		c.refuse(t.kind.invalid(c.handle(word)))
	}
	return object
}

func (c *checker) hints(word int) hints {
	if c.handle(word) != MPI_INFO_NULL {
		if object := c.object(&infos, word); object != nil {
			return object.pairs()
		}
	}
	return nil
}

func (c *checker) buffer(word int) datatype.Buffer {
	buffer, err := c.span(word).buffer()
	if err != nil {
		c.refuse(err)
	}
	return buffer
}

// side fills in s, which the caller has on its stack.
func (c *checker) side(s *comm.Side, word int) *comm.Side {
	s.Buffer, s.Peer, s.Tag = c.buffer(word), c.int(word+3), c.int(word+4)
	return s
}

// A span is a buffer as C gives it.
type span struct {
	at       address
	count    int
	datatype handle
}

var errInPlace = fault.New(fault.Buffer, "MPI_IN_PLACE is not allowed for this buffer")

func (s span) buffer() (datatype.Buffer, error) {
	t := datatypes.find(s.datatype)
	if t == nil {
		return datatype.Buffer{}, datatypeKind.invalid(s.datatype)
	}
	if s.at == MPI_IN_PLACE && s.count > 0 {
		return datatype.Buffer{}, errInPlace
	}
	return datatype.NewBuffer(s.at.pointer(), s.count, t.Type)
}
