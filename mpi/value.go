package mpi

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/codec"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/diag/hook"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// appendValue appends nothing after an error.
func appendValue[T any](to []byte, value T) ([]byte, error) {
	to, err := codec.Append(to, value)
	if err != nil {
		return to, fault.New(fault.Type, "%w", err)
	}
	return to, nil
}

func decodeValue[T any](encoded []byte) (T, error) {
	value, err := codec.Decode[T](encoded)
	if err != nil {
		return value, fault.New(fault.Type, "%w", err)
	}
	return value, nil
}

// An encoding is room for the message of a blocking call.
type encoding struct {
	bytes    []byte
	allocate engine.Allocator // resizes bytes
}

var encodings = sync.Pool{New: func() any {
	e := new(encoding)
	e.allocate = func(size int) datatype.Buffer {
		e.bytes = slices.Grow(e.bytes[:0], size)[:size]
		return datatype.BytesOf(e.bytes)
	}
	return e
}}

// recycle follows a call that has succeeded, so that nothing else has the bytes.
func (e *encoding) recycle() {
	const largestKept = 1 << 20
	if cap(e.bytes) <= largestKept {
		encodings.Put(e)
	}
}

// SendValue sends a whole Go value, such as a string, a map or a tree, for RecvValue.
// The value arrives equal, or one side gets ErrType:
//
//   - Unexported fields travel, nil stays apart from empty and from zero, and pointers,
//     slices and maps that share memory or form a cycle do so on arrival.
//   - An interface may hold any type that the receiving program has. An error keeps its
//     text, and its answers to errors.Is and errors.As.
//   - A type with GobEncode and GobDecode travels by those. MarshalBinary and its counterpart
//     serve only a type whose fields might not travel. A time.Time keeps its instant and location.
//   - A channel, function, open file, sync.Cond or communicator is refused unless it is nil.
//     A field with the tag `mpi:"-"`, a mutex and a WaitGroup arrive zero.
//
// Slices of numbers go faster by Send, which copies less.
func (c *Comm) SendValue[T any](value T, to, tag int) (err error) {
	e := encodings.Get().(*encoding)
	if e.bytes, err = appendValue(e.bytes[:0], value); err != nil {
		return c.failedWith("SendValue", to, tag, err)
	}
	if err = send(c, "SendValue", engine.Standard, asValue(e.bytes), to, tag, nil); err == nil {
		e.recycle()
	}
	return err
}

// A valueByte is part of an encoded value, which a receive of numbers must not take for its own.
type valueByte struct{ _ byte }

func init() { datatype.Declare[valueByte](signature.ValueByte) }

func asValue(encoded []byte) []valueByte {
	return unsafe.Slice((*valueByte)(unsafe.Pointer(unsafe.SliceData(encoded))), len(encoded))
}

var isendValueCall, recvValueCall, irecvValueCall = callNamed("IsendValue"), callNamed("RecvValue"), callNamed("IrecvValue")

// IsendValue starts a SendValue. The value may be changed at once.
func (c *Comm) IsendValue[T any](value T, to, tag int) Request {
	const usual = 64
	encoded, err := appendValue(make([]byte, 0, usual), value)
	if err != nil {
		return c.settled(c.failedWith(isendValueCall.String(), to, tag, err))
	}
	return isend(c, isendValueCall, engine.Standard, asValue(encoded), to, tag, nil)
}

// RecvValue receives what SendValue sent. Status.Count is the bytes of its encoding.
//
//	counts, status, err := world.RecvValue[map[string]int](mpi.AnySource, tag)
//
// The type that was sent must be assignable to T, apart from one pointer or interface
// around either, so RecvValue[any] takes every value. Another type gives ErrType,
// and its message is consumed.
func (c *Comm) RecvValue[T any](from, tag int) (value T, s Status, err error) {
	if c.watched() {
		defer c.enter("RecvValue", hook.Receive, datatype.Buffer{}, from, tag, &err).Leave()
		if err != nil {
			return value, s, c.failedWith("RecvValue", from, tag, err)
		}
	}
	e, future := encodings.Get().(*encoding), Future[T]{Request: c.request(recvValueCall, nil, 1)}
	if future.record, err = c.comm.Irecv(&comm.Side{Peer: from, Tag: tag}, e.allocate); err != nil {
		return value, s, c.failedWith("RecvValue", from, tag, err)
	}
	if _, s, err = future.result(); err != nil || s.Source == ProcNull {
		return value, s, err
	}
	value, err = decodeValue[T](e.bytes)
	e.recycle()
	return value, s, c.failedWith("RecvValue", s.Source, s.Tag, err)
}

// IrecvValue starts a RecvValue.
func (c *Comm) IrecvValue[T any](from, tag int) Future[T] {
	var refusal error
	if c.watched() {
		defer c.enter("IrecvValue", hook.Receive, datatype.Buffer{}, from, tag, &refusal).Leave()
	}
	raw := irecvAlloc[byte](c, irecvValueCall, from, tag, refusal)
	return Future[T]{Request: raw.tracked(engine.Collect), value: func() (T, error) {
		encoded, _ := raw.value() // it cannot fail
		value, err := decodeValue[T](encoded)
		return value, c.failedWith(irecvValueCall.String(), from, tag, err)
	}}
}

// RecvValue returns the whole Go value that the message holds, as [Comm.RecvValue] does.
func (m *Message) RecvValue[T any]() (T, Status, error) { return m.IrecvValue[T]().Result() }

// IrecvValue starts a RecvValue.
func (m *Message) IrecvValue[T any]() Future[T] {
	encoded := make([]byte, m.Bytes)
	return Future[T]{Request: m.Irecv(encoded).tracked(engine.Collect), value: func() (T, error) {
		value, err := decodeValue[T](encoded)
		return value, m.comm.failedWith("Message.RecvValue", m.Source, m.Tag, err)
	}}
}
