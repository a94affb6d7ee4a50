// Package peruse shows what happens inside point-to-point calls: when a message
// arrives, how long it is queued, when its data moves. It is the PERUSE
// interface, and works in the ordinary build.
//
//	h, err := peruse.Register(world, peruse.MsgInsertInUnexQ, func(s *peruse.Spec) { early[s.Peer]++ })
//	...
//	err = h.Activate()
//
// The events of a request come in one of these orders, by number. 5* is any
// number of fragments, and a message of no bytes has none of 4, 5 and 6.
//
//	send           0, 4, 5*, 6, 7, 8
//	receive first  0, 15, 16, 2; on arrival 9, 13, 3, 12, 14; then 4, 5*, 6, 7, 8
//	message first  9, 13, 10, 14; on posting 0, 15, 1, 11, 16; then 4, 5*, 6, 7, 8
package peruse

import (
	"fmt"
	"strings"
	"sync/atomic"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	core "github.com/navette-mpi/navette/internal/diag/peruse"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/mpi"
)

// An Event is a step in the life of a request or a message.
type Event int

// The events, numbered as in peruse.h.
const (
	ReqActivate          Event = iota // 0: a send or receive starts
	ReqMatchUnex                      // 1: a new receive matches a queued message
	ReqInsertInPostedQ                // 2: a receive is queued
	ReqRemoveFromPostedQ              // 3: it is matched or cancelled
	ReqXferBegin                      // 4: data starts to move
	ReqXferContinue                   // 5: a fragment of a large message has moved
	ReqXferEnd                        // 6: all has moved
	ReqComplete                       // 7: the library completes the request
	ReqNotify                         // 8: the program learns of that
	MsgArrived                        // 9: an envelope comes in
	MsgInsertInUnexQ                  // 10: it matches no receive, and is queued
	MsgRemoveFromUnexQ                // 11: it is taken or withdrawn
	MsgMatchPostedReq                 // 12: an arrival matches a queued receive
	SearchPostedQBegin                // 13: before the search for the receive of an arrival
	SearchPostedQEnd                  // 14: after it
	SearchUnexQBegin                  // 15: before the search for the message of a receive or probe
	SearchUnexQEnd                    // 16: after it
)

// Events returns all events, in order.
func Events() []Event {
	all := make([]Event, len(core.Events))
	for i := range all {
		all[i] = Event(i)
	}
	return all
}

// String returns the name that peruse.h has for e, such as "PERUSE_COMM_REQ_ACTIVATE".
func (e Event) String() string {
	if uint(e) >= uint(len(core.Events)) {
		return fmt.Sprintf("peruse.Event(%d)", int(e))
	}
	return core.Prefix + core.Events[e].Name
}

// ParseEvent is the inverse of String. The name may lack "PERUSE_COMM_".
func ParseEvent(name string) (Event, error) {
	for i, e := range core.Events {
		if e.Name == strings.TrimPrefix(name, core.Prefix) {
			return Event(i), nil
		}
	}
	return -1, fault.New(fault.Arg, "peruse: %q is not the name of an event, such as %v", name, ReqActivate)
}

// A Spec describes one occurrence of an event.
type Spec struct {
	Event Event
	Comm  *mpi.Comm

	// ID is the same in all events of a request, and differs from every other in
	// the process. Each start of a persistent request has its own. It is 0 where
	// there is only a message or a probe.
	ID   uint64
	Send bool

	// Peer and Tag may be wildcards until a receive has matched.
	Peer, Tag int

	// Bytes is the size of the message, or of the fragment. In the ReqActivate of
	// a receive it is the size of the buffer.
	Bytes int

	// The request's buffer is Count instances of Datatype. All three are zero if it has none.
	Buffer   unsafe.Pointer
	Count    int
	Datatype interface {
		Size() int // in bytes
		String() string
	}
}

// A Callback sees an event. It may copy the Spec, but must not keep the pointer.
//
// It runs in the middle of the library's work, on any goroutine, and the
// callbacks of a process run one at a time. So it must return soon, and must not
// wait for anything that a goroutine may hold while it calls MPI. It may use this
// package, and ask a communicator for its rank, size or name. A call that would
// communicate, wait or test does nothing and returns an error. A panic fails the job.
type Callback func(*Spec)

// A Handle ties a callback to an event on a communicator. Any number may exist
// for each, and they are called in the order they were registered. The steps of
// collectives fire no callbacks.
type Handle struct {
	core     *core.Handle
	comm     *mpi.Comm
	callback atomic.Pointer[Callback]
}

// Register returns a new handle, which is inactive.
func Register(c *mpi.Comm, event Event, callback Callback) (*Handle, error) {
	if c == nil {
		return nil, failed("Register", fault.New(fault.Comm, "the communicator is nil"))
	}
	inner, _ := comm.Unwrap(c)
	h := &Handle{comm: c}
	var err error
	if h.core, err = core.Register(inner, int(event), h.adapt(callback)); err != nil {
		return nil, failed("Register", err)
	}
	h.callback.Store(&callback)
	return h, nil
}

func (h *Handle) adapt(callback Callback) core.Callback {
	if callback == nil {
		return nil
	}
	a := &adapter{callback: callback, registered: h.comm}
	return func(e *engine.Event, on *core.Subject) {
		if on != a.subject {
			a.turnTo(on)
		}
		peer, datatype := e.Source, Spec{}.Datatype
		if e.Send {
			peer = on.Destination(e)
		}
		if e.Buffer.Type != nil {
			datatype = e.Buffer.Type
		}
		s := &a.spec // whose pointers are stored together, behind one test of the write barrier
		s.Comm, s.Buffer, s.Datatype = a.public, e.Buffer.Base, datatype
		s.Event, s.ID, s.Send, s.Peer, s.Tag, s.Bytes, s.Count = Event(e.Kind), e.ID, e.Send, peer, e.Tag, e.Bytes, e.Buffer.Count
		a.callback(s)
	}
}

// An adapter shows events to a callback as a Spec.
type adapter struct {
	callback           Callback
	subject            *core.Subject // of the latest
	public, registered *mpi.Comm     // what stands for that, and for the handle's own
	spec               Spec
}

func (a *adapter) turnTo(on *core.Subject) {
	a.subject, a.public = on, a.registered
	if own, _ := comm.Unwrap(a.registered); on.Comm != own {
		if on.Public == nil {
			on.Public = comm.Wrap(on.Comm)
		}
		a.public = on.Public.(*mpi.Comm)
	}
}

func failed(call string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("peruse: %s: %w", call, err)
}

// Event returns h's event.
func (h *Handle) Event() Event { return Event(h.core.Kind()) }

// Comm returns the communicator that h was registered on.
func (h *Handle) Comm() *mpi.Comm { return h.comm }

// Callback returns h's callback.
func (h *Handle) Callback() Callback { return *h.callback.Load() }

// SetCallback replaces the callback. The handle must be inactive.
func (h *Handle) SetCallback(callback Callback) error {
	err := h.core.SetCallback(h.adapt(callback))
	if err == nil {
		h.callback.Store(&callback)
	}
	return failed("SetCallback", err)
}

// Activate starts the callbacks. Freeing a communicator ends those on it.
func (h *Handle) Activate() error { return failed("Activate", h.core.SetActive(true)) }

// Deactivate stops the callbacks. When it returns none is running, but for the one that called it.
func (h *Handle) Deactivate() error { return failed("Deactivate", h.core.SetActive(false)) }

// Propagate says whether h also covers the duplicates of its communicator that
// are made from now on, and theirs. At first it does not.
func (h *Handle) Propagate(on bool) error { return failed("Propagate", h.core.Propagate(on)) }

// Release deactivates h for good.
func (h *Handle) Release() error { return failed("Release", h.core.Release()) }
