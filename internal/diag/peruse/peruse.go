// Package peruse hands the engine's events to callbacks that are registered by
// communicator. It serves package mpi/peruse, peruse.h and the events of MPI_T.
//
// The engine's lock guards all state here, so once a method has made a handle
// inactive its callback neither runs nor will.
package peruse

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// A Callback gets an event, and the communicator on which it happened.
type Callback func(e *engine.Event, on *Subject)

// A Handle is one callback for one kind of event on one communicator, and on
// the duplicates that it has spread to.
type Handle struct {
	dispatcher *dispatcher
	kind       engine.EventKind
	callback   Callback
	subjects   []*Subject

	active, propagates, released bool
}

// A Subject is a communicator that is observed, with its handles.
type Subject struct {
	Comm   *comm.Comm
	Public any // what stands for Comm in callbacks; they may set it

	dispatcher *dispatcher
	place      place
	handles    [engine.EventKinds][]*Handle // replaced, never changed: callbacks may release handles
	calls      [engine.EventKinds]Callback  // what the active ones do, or nil
	freed      bool

	send        uint64 // the latest
	destination int
}

// Peer returns the other side of an event, as a rank of its communicator or a wildcard.
func Peer(c *comm.Comm, e *engine.Event) int {
	if !e.Send {
		return e.Source
	}
	rank, _ := c.Peers().RankOf(e.Peer)
	return rank
}

// Destination is Peer for a send. All its events ask for the same.
func (s *Subject) Destination(e *engine.Event) int {
	if e.ID != s.send {
		s.findDestination(e)
	}
	return s.destination
}

func (s *Subject) findDestination(e *engine.Event) { s.send, s.destination = e.ID, Peer(s.Comm, e) }

type place struct {
	rank    *engine.Rank
	context engine.Context
}

// A dispatcher is the observer of a process.
type dispatcher struct {
	process  *engine.Process
	subjects map[place]*Subject
	active   [engine.EventKinds]int // handles

	latest  place // spares the map
	subject *Subject
}

func dispatcherOf(p *engine.Process) *dispatcher {
	type key struct{}
	return p.Shared(key{}, func() any { return &dispatcher{process: p, subjects: map[place]*Subject{}} }).(*dispatcher)
}

func (d *dispatcher) Observe(e *engine.Event) {
	if at := (place{e.Rank, e.Context}); at != d.latest {
		d.observeElsewhere(e, at)
	} else if s := d.subject; s != nil && s.calls[e.Kind] != nil {
		s.calls[e.Kind](e, s)
	}
}

func (d *dispatcher) observeElsewhere(e *engine.Event, at place) {
	d.latest, d.subject = at, d.subjects[at]
	d.Observe(e)
}

// update follows a change to the handles of a kind. Mostly there is one, which is then called directly.
func (s *Subject) update(kind engine.EventKind) {
	switch handles := s.handles[kind]; {
	case len(handles) > 1:
		s.calls[kind] = callEach
	case len(handles) == 1 && handles[0].active:
		s.calls[kind] = handles[0].callback
	default:
		s.calls[kind] = nil
	}
}

func callEach(e *engine.Event, on *Subject) {
	for _, h := range on.handles[e.Kind] {
		if h.active {
			h.callback(e, on)
		}
	}
}

func (d *dispatcher) subjectOf(c *comm.Comm) (*Subject, error) {
	at := place{c.Engine(), c.Context()}
	if d.subjects[at] == nil {
		s := &Subject{Comm: c, dispatcher: d, place: at}
		if err := c.Follow((*follower)(s)); err != nil {
			return nil, err
		}
		d.subjects[at], d.latest = s, place{}
	}
	return d.subjects[at], nil
}

func (d *dispatcher) count(kind engine.EventKind, change int) {
	d.active[kind] += change
	var kinds engine.EventSet
	for kind, handles := range d.active {
		if handles > 0 {
			kinds |= 1 << kind
		}
	}
	d.process.CallBack(d, kinds)
}

func (h *Handle) join(c *comm.Comm) error {
	s, err := h.dispatcher.subjectOf(c)
	if err == nil {
		s.handles[h.kind] = append(slices.Clip(s.handles[h.kind]), h)
		h.subjects = append(h.subjects, s)
		s.update(h.kind)
	}
	return err
}

// follower is a Subject as its communicator sees it.
type follower Subject

func (s *follower) Duplicated(twin *comm.Comm) {
	s.dispatcher.process.Exclusively(func() {
		for _, handles := range s.handles {
			for _, h := range handles {
				if h.propagates {
					_ = h.join(twin) // it is new, and so not freed
				}
			}
		}
	})
}

func (s *follower) Freed() {
	s.dispatcher.process.Exclusively(func() {
		s.freed, s.dispatcher.latest = true, place{}
		delete(s.dispatcher.subjects, s.place)
		for _, handles := range s.handles {
			for _, h := range handles {
				// The first stays, for its Comm.
				h.subjects = append(h.subjects[:1], slices.DeleteFunc(h.subjects[1:], func(s *Subject) bool { return s.freed })...)
			}
		}
	})
}

// The errors that the bindings tell apart.
var (
	ErrEvent    = fault.New(fault.Arg, "there is no such event")
	ErrCallback = fault.New(fault.Arg, "the callback is nil")
	ErrReleased = fault.New(fault.Arg, "the handle has been released")
	ErrActive   = fault.New(fault.Arg, "the handle is active: deactivate it first")
	ErrFreed    = fault.New(fault.Comm, "the handle's communicator has been freed")
)

// Register returns an inactive handle.
func Register(c *comm.Comm, event int, callback Callback) (*Handle, error) {
	if uint(event) >= uint(engine.EventKinds) {
		return nil, ErrEvent
	}
	if callback == nil {
		return nil, ErrCallback
	}
	p := c.Engine().Process()
	p.ShareLock()
	h := &Handle{dispatcher: dispatcherOf(p), kind: engine.EventKind(event), callback: callback}
	if err := h.change(func() error { return h.join(c) }); err != nil {
		return nil, err
	}
	if !c.Engine().Watched() {
		p.Watch()
	}
	return h, nil
}

// Kind returns h's event.
func (h *Handle) Kind() engine.EventKind { return h.kind }

func (h *Handle) change(f func() error) error {
	err := ErrReleased
	h.dispatcher.process.Exclusively(func() {
		if !h.released {
			err = f()
		}
	})
	return err
}

func (h *Handle) setActive(active bool) {
	if active && !h.active {
		h.dispatcher.count(h.kind, 1)
	} else if !active && h.active {
		h.dispatcher.count(h.kind, -1)
	}
	h.active = active
	for _, s := range h.subjects {
		s.update(h.kind)
	}
}

// SetActive starts or stops the callbacks. Repeating it does nothing.
func (h *Handle) SetActive(active bool) error {
	return h.change(func() error {
		if active && len(h.subjects) == 1 && h.subjects[0].freed {
			return ErrFreed
		}
		h.setActive(active)
		return nil
	})
}

// SetCallback replaces the callback of an inactive handle.
func (h *Handle) SetCallback(callback Callback) error {
	return h.change(func() error {
		switch {
		case callback == nil:
			return ErrCallback
		case h.active:
			return ErrActive
		}
		h.callback = callback
		return nil
	})
}

// Propagate says whether h spreads to the duplicates that are made from now on,
// of its communicator and of those that it has spread to.
func (h *Handle) Propagate(on bool) error {
	return h.change(func() error {
		h.propagates = on
		return nil
	})
}

// Release ends h, active or not.
func (h *Handle) Release() error {
	return h.change(func() error {
		h.setActive(false)
		for _, s := range h.subjects {
			s.handles[h.kind] = slices.DeleteFunc(slices.Clone(s.handles[h.kind]), func(other *Handle) bool { return other == h })
			s.update(h.kind)
		}
		h.released, h.subjects, h.callback = true, nil, nil
		return nil
	})
}
