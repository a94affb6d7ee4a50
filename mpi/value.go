package mpi

import (
	"bytes"
	"encoding/gob"
	"reflect"

	"github.com/navette-mpi/navette/internal/datatype"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/fault"
	"github.com/navette-mpi/navette/internal/hook"
)

// boxed lets gob carry nil pointers and interfaces at the top.
type boxed[T any] struct{ Value T }

func encodeValue[T any](value T) ([]byte, error) {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(boxed[T]{value}); err != nil {
		return nil, fault.New(fault.Type, "a %v cannot be sent: %w", reflect.TypeFor[T](), err)
	}
	return encoded.Bytes(), nil
}

func decodeValue[T any](encoded []byte) (T, error) {
	var box boxed[T]
	if err := gob.NewDecoder(bytes.NewReader(encoded)).Decode(&box); err != nil {
		return box.Value, fault.New(fault.Type, "the message is not a %v sent as a whole value: %w", reflect.TypeFor[T](), err)
	}
	return box.Value, nil
}

// SendValue sends a whole Go value, such as a string, a map or a tree, for
// RecvValue. It follows the rules of encoding/gob: only exported fields travel,
// cycles are not allowed, and types held in interfaces must be registered.
// It is much slower than Send.
func (c *Comm) SendValue[T any](value T, to, tag int) error {
	encoded, err := encodeValue(value)
	if err != nil {
		return c.failedWith("SendValue", to, tag, err)
	}
	return send(c, "SendValue", engine.Standard, encoded, to, tag, nil)
}

var isendValueCall, recvValueCall, irecvValueCall = callNamed("IsendValue"), callNamed("RecvValue"), callNamed("IrecvValue")

// IsendValue starts a SendValue. The value may be changed at once.
func (c *Comm) IsendValue[T any](value T, to, tag int) Request {
	encoded, err := encodeValue(value)
	if err != nil {
		return c.settled(c.failedWith(isendValueCall.String(), to, tag, err))
	}
	return isend(c, isendValueCall, engine.Standard, encoded, to, tag, nil)
}

// RecvValue receives what SendValue sent. Status.Count is the bytes of its encoding.
//
//	counts, status, err := world.RecvValue[map[string]int](mpi.AnySource, tag)
func (c *Comm) RecvValue[T any](from, tag int) (T, Status, error) {
	var refusal error
	if c.watched() {
		defer c.enter("RecvValue", hook.Receive, datatype.Buffer{}, from, tag, &refusal).Leave()
		if refusal != nil {
			return *new(T), Status{}, c.failedWith("RecvValue", from, tag, refusal)
		}
	}
	return irecvValue[T](c, recvValueCall, from, tag, nil).result(c.ctx)
}

// IrecvValue starts a RecvValue.
func (c *Comm) IrecvValue[T any](from, tag int) Future[T] {
	var refusal error
	if c.watched() {
		defer c.enter("IrecvValue", hook.Receive, datatype.Buffer{}, from, tag, &refusal).Leave()
	}
	return irecvValue[T](c, irecvValueCall, from, tag, refusal)
}

func irecvValue[T any](c *Comm, call callName, from, tag int, refusal error) Future[T] {
	raw := irecvAlloc[byte](c, call, from, tag, refusal)
	return Future[T]{Request: raw.Request, value: func() (T, error) {
		encoded, _ := raw.value() // it cannot fail
		value, err := decodeValue[T](encoded)
		return value, c.failedWith(call.String(), from, tag, err)
	}}
}
