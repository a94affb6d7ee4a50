// Package tcp moves frames between processes over TCP.
//
// A link is the channel of package reliable with one connection, a rail, for
// each route between the two hosts. Goroutines make rails and hand them over;
// from then on the host's calls do all reading and writing. Only so many links
// have rails at a time; the others are suspended.
package tcp

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/peernet"
	"github.com/navette-mpi/navette/internal/transport/polled"
	"github.com/navette-mpi/navette/internal/transport/reliable"
)

var errClosed = errors.New("the TCP transport is closed")

// Transport implements transport.Transport.
type Transport struct {
	identity transport.Identity
	network  peernet.Config
	timeout  time.Duration // after which an unreachable host is dead; 0 for never
	born     time.Time
	listener *peernet.Listener
	sockets  *polled.Set[*rail]
	host     transport.Host
	threads  transport.ThreadedHost // the host, if it is one
	encrypts bool
	pumped   bool // use the portable sockets even where there are faster ones

	running context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	pool      *reliable.Pool
	links     map[placement.Process]*link
	pending   []*link // that Poll must advance
	spare     []*link
	postponed []*link // that the next Poll must advance
	putOff    []*rail // that have a long call to make as Poll ends
	polling   bool
	polls     uint
	vector    [][]byte
	reaches   map[int]reach // by host

	limiter
	holding
}

// New returns a transport that listens already, on loopback if all its peers must be on this host.
func New(identity transport.Identity, values settings.Values) (transport.Transport, error) {
	t := &Transport{
		identity: identity,
		network:  peernet.Config{Self: nameOf(identity.Self), Secret: identity.Secret, Settings: values},
		timeout:  settings.HostTimeout.Get(values),
		encrypts: settings.Encrypt.Get(values),
		born:     time.Now(),
		links:    map[placement.Process]*link{},
		reaches:  map[int]reach{},
	}
	t.pool = reliable.NewPool(t.now)
	if identity.Contacts != nil {
		t.network.SecretWith = func(n peernet.Name) []byte { return identity.SecretWith(placement.Process{Job: n.Job, Index: n.Index}) }
	}
	var err error
	if t.listener, err = t.network.Bind(identity.Contacts == nil && len(identity.Map.Hosts()) == 1); err != nil {
		return nil, fault.New(fault.Other, "%w", err)
	}
	if t.sockets, err = polled.NewSet[*rail](); err != nil {
		t.listener.Close()
		return nil, fault.New(fault.Other, "cannot watch sockets: %w", err)
	}
	t.running, t.stop = context.WithCancel(context.Background())
	t.startLimiter(limitOf(identity, values))
	t.timer = time.AfterFunc(peernet.Forever, t.releaseHeld)
	return t, nil
}

func (t *Transport) now() time.Duration { return time.Since(t.born) }

func nameOf(p placement.Process) peernet.Name {
	return peernet.Name{Role: peernet.Process, Job: p.Job, Index: p.Index}
}

// Start implements transport.Transport.
func (t *Transport) Start(host transport.Host) error {
	t.host = host
	t.threads, _ = host.(transport.ThreadedHost)
	t.listener.Serve()
	t.workers.Go(t.accept)
	t.sockets.Start(host.Wake)
	return nil
}

// Address implements transport.Transport. It is one word of text.
func (t *Transport) Address() []byte { return []byte(t.listener.Address().String()) }

// Open implements transport.Transport.
func (t *Transport) Open(peer placement.Process, address []byte) transport.Link {
	l := t.link(peer)
	var err error
	if l.address, err = peernet.ParseAddress(string(address)); err != nil {
		l.markLost("cannot be reached", err)
	}
	l.reconnect()
	return l
}

// Poll implements transport.Transport.
func (t *Transport) Poll() bool {
	t.polling = true
	t.polls++
	for _, l := range t.postponed {
		l.postponed = false
		l.markPending()
	}
	t.postponed = t.postponed[:0]
	moved := t.progress()
	for _, event := range t.sockets.Ready() {
		moved = event.Owner.serve(event.Woken) || moved
	}
	moved = t.progress() || moved
	if t.polling = false; len(t.pending) > 0 {
		t.flushPending()
	}
	return len(t.putOff) > 0 && t.makeLongCalls() || moved
}

// flushPending writes the frames that Poll's last step has caused.
func (t *Transport) flushPending() {
	for _, l := range t.pending {
		l.flushFrames()
		l.endGathering()
	}
}

// progress does what is pending for each link.
func (t *Transport) progress() bool {
	if len(t.pending) == 0 {
		return false
	}
	links := t.pending
	t.pending, t.spare = t.spare[:0], links
	t.endBurst()
	for _, l := range links {
		l.pending, l.burst = false, 0
		l.progress()
	}
	return true
}

// Arm implements transport.Transport.
func (t *Transport) Arm() bool { return len(t.pending)+len(t.postponed) == 0 && t.sockets.Arm() }

// Disarm implements transport.Transport.
func (t *Transport) Disarm() { t.sockets.Disarm() }

// Drained implements transport.Transport.
func (t *Transport) Drained() bool {
	drained := true
	for _, l := range t.links {
		if !l.channel.Drained() {
			drained = false
			l.flushFrames()
		}
	}
	return drained
}

// Close implements transport.Transport.
func (t *Transport) Close() error {
	t.stop()
	t.listener.Close() // first, so that a peer that misses the goodbye is refused
	if t.host != nil {
		t.host.Lock()
		for _, l := range t.links {
			l.close()
		}
		t.pending, t.postponed = nil, nil
		t.host.Unlock()
	}
	t.timer.Stop()
	t.stall.Stop()
	t.workers.Wait()
	t.sockets.Close()
	return nil
}
