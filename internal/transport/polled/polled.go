// Package polled turns connections into sockets that never block, for an owner
// that polls them all from one goroutine at a time and sleeps when none moves.
package polled

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/transport/peernet"
)

// MaxVector is the most slices that one Write takes.
const MaxVector = 128

// LendFrom is the length from which a reference costs less than a copy.
const LendFrom = 256 << 10

// A Socket is a connection that never blocks. A call that would returns 0.
// Unless it is encrypted, a Read or a Write may run beside any call but Close and another of its kind.
type Socket interface {
	// Read returns less than len(p) only if no more has arrived.
	Read(p []byte) (int, error)

	// Write must be given the same bytes again, less those that it has taken.
	Write(vector [][]byte) (int, error)

	// WatchWrites says whether the socket should be ready once it can write.
	WatchWrites(bool)

	Close()
}

// A Gatherer is a Socket whose kernel can gather small writes.
type Gatherer interface {
	// Gather turns Nagle's algorithm on or off. Off sends what it has held.
	Gather(bool)

	// Acknowledge sends the acknowledgement that the kernel has delayed, if any.
	Acknowledge()

	// RoundTrip returns the least that the kernel has measured.
	RoundTrip() time.Duration
}

// Options tune a socket, where the system allows.
type Options struct {
	Portable bool // move its bytes by goroutines even where there is a faster way
	Local    bool // both ends are on this host
	Unsent   int  // if not 0, the most bytes that may queue in the kernel unsent

	// Lend, if not 0, is how many bytes at a time the kernel may take by reference, of slices
	// of LendFrom bytes or more. Those must not change until the peer has read them, or Close.
	Lend int
}

// A Set holds sockets, each with an owner. Only Signal and Wake are safe for concurrent use.
type Set[T any] struct {
	poller  *poller
	workers sync.WaitGroup
	wake    func()
	armed   atomic.Bool
	ready   []Event[T]

	raised    atomic.Bool
	mu        sync.Mutex
	signalled []T
}

// An Event says that an owner's socket may have input.
type Event[T any] struct {
	Owner T
	Woken bool // it may also have room for output again
}

// NewSet returns an empty set, which must be closed.
func NewSet[T any]() (*Set[T], error) {
	p, err := newPoller()
	return &Set[T]{poller: p}, err
}

// Start gives the function that wakes the poller of an armed set.
func (s *Set[T]) Start(wake func()) {
	s.wake = wake
	s.workers.Go(func() { s.poller.watch(wake) })
}

// Adopt takes conn over, as the fastest kind of socket that can be had.
func (s *Set[T]) Adopt(conn *peernet.Conn, owner T, options Options) Socket {
	if !options.Portable && conn.Socket() != nil {
		if socket := s.poller.adopt(conn, owner, options); socket != nil {
			return socket
		}
	}
	return newPump(conn, &s.workers, func() { s.Signal(owner) })
}

// Signal puts an owner among the next that are ready.
func (s *Set[T]) Signal(owner T) {
	s.mu.Lock()
	s.signalled = append(s.signalled, owner)
	s.raised.Store(true)
	s.mu.Unlock()
	s.Wake()
}

// Armed reports whether the poller may be asleep.
func (s *Set[T]) Armed() bool { return s.armed.Load() }

// Wake wakes the poller if the set is armed.
func (s *Set[T]) Wake() {
	if s.armed.Load() {
		s.wake()
	}
}

// Ready returns the owners to serve, after one system call at most. Some may
// have closed their sockets. The result is valid until the next call.
func (s *Set[T]) Ready() []Event[T] {
	s.ready = s.ready[:0]
	for _, found := range s.poller.ready() {
		s.ready = append(s.ready, Event[T]{found.Owner.(T), found.Woken})
	}
	if s.raised.Load() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.raised.Store(false)
		for _, owner := range s.signalled {
			s.ready = append(s.ready, Event[T]{owner, true})
		}
		clear(s.signalled)
		s.signalled = s.signalled[:0]
	}
	return s.ready
}

// Arm asks for a wake-up once a socket is ready. It returns false if one is known to be.
func (s *Set[T]) Arm() bool {
	s.armed.Store(true)
	if s.raised.Load() {
		return false
	}
	s.poller.arm()
	return true
}

// Disarm says that the set is polled again.
func (s *Set[T]) Disarm() {
	s.armed.Store(false)
	s.poller.disarm()
}

// Close ends the set's goroutines. Its sockets must have been closed.
func (s *Set[T]) Close() {
	s.poller.close()
	s.workers.Wait()
}
