package ofi

import (
	"fmt"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
	"github.com/navette-mpi/navette/internal/transport/ofi/registry"
)

// An exposure's key is a descriptor of its size and its name.
type exposure struct {
	registration *registry.Registration
	key          [descriptorSize]byte
}

// Expose implements transport.Exposer.
func (t *Transport) Expose(memory []byte) (transport.Exposure, error) {
	if t.closed {
		return nil, errClosed
	}
	registration, err := t.registry.Register(memory, fabric.RemoteRead|fabric.RemoteWrite)
	if err != nil {
		return nil, err
	}
	return &exposure{registration, descriptor{size: len(memory), remote: registration.Remote(memory)}.encode()}, nil
}

func (e *exposure) Key() []byte { return e.key[:] }
func (e *exposure) Withdraw()   { e.registration.Release() }

// Put implements transport.RemoteLink.
func (l *link) Put(key []byte, offset int64, src []byte, done transport.Completion) {
	l.transport.counts.windowPuts++
	l.access(fabric.Write, key, offset, src, done)
}

// Get implements transport.RemoteLink.
func (l *link) Get(key []byte, offset int64, dst []byte, done transport.Completion) {
	l.transport.counts.windowGets++
	l.access(fabric.Read, key, offset, dst, done)
}

// access checks the range itself, since a provider answers an access outside it by breaking the connection.
func (l *link) access(kind fabric.Kind, key []byte, offset int64, memory []byte, done transport.Completion) {
	exposed, err := parseDescriptor(key)
	if err != nil {
		err = fmt.Errorf("%x is not the key of exposed memory", key)
	} else if offset < 0 || offset > int64(exposed.size-len(memory)) {
		err = fault.New(fault.RMARange, "%d bytes at %d lie outside the %d that are exposed", len(memory), offset, exposed.size)
	}
	if err != nil {
		l.transport.inPoll(func() { done.Completed(err) })
		return
	}
	l.start(&transfer{kind: kind, remote: exposed.remote.Plus(offset), memory: memory, size: len(memory), done: done})
}
