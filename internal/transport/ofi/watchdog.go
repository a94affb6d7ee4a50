package ofi

import (
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport/peernet"
)

// A datagram endpoint does not tell of a peer's death. So idle peers that are awaited
// are sent an empty packet now and then, and one that owes an acknowledgement for long is
// called over TCP. There its kernel answers: a dead process is refused at once,
// and one that is stopped in a debugger is waited for.
//
// Time is counted in ticks, so that a process that was itself stopped blames nobody.
// They run only while some link is watched: it is not settled, or its peer is awaited.
type watchdog struct {
	network  peernet.Config
	listener *peernet.Listener
	timeout  time.Duration // 0 for never
	ticker   *time.Timer
	tickDue  atomic.Bool
	watched  []*link
	reaches  bool // some link is proved
}

type health struct {
	idle, stalled int // ticks in which the peer owed nothing, or paid nothing
	answered      int // calls that it has answered while stalled
	checking      bool
	isWatched     bool
	awaited       bool // by the host, since the last empty packet
	proved        bool // the peer has acknowledged a packet
	lingered      int  // ticks since it was lost
}

const (
	tick               = 250 * time.Millisecond
	heartbeatTicks     = 4  // between packets to an idle peer
	heartbeatPeers     = 64 // each so many peers add that interval again
	livenessCheckTicks = 3
	lingerTicks        = 4
)

func nameOf(p placement.Process) peernet.Name {
	return peernet.Name{Role: peernet.Process, Job: p.Job, Index: p.Index}
}

func (t *Transport) bind(values settings.Values) (err error) {
	t.network = peernet.Config{Self: nameOf(t.identity.Self), Secret: t.identity.Secret, Settings: values}
	t.timeout = settings.HostTimeout.Get(values)
	t.listener, err = t.network.Bind(len(t.identity.Map.Hosts()) == 1)
	return err
}

func (t *Transport) answerLivenessChecks() {
	for {
		conn, err := t.listener.Accept()
		if err != nil {
			return
		}
		conn.Close()
	}
}

// keepWatch follows whatever leaves the link waiting for its peer.
func (l *link) keepWatch() {
	if t := l.transport; !l.isWatched {
		if l.isWatched, t.watched = true, append(t.watched, l); len(t.watched) == 1 {
			t.ticker.Reset(tick)
		}
	}
}

// Watch implements transport.Watchable.
func (l *link) Watch() {
	l.awaited = true
	l.keepWatch()
}

func (l *link) needsWatch() bool {
	return !l.ended && (l.cause != nil || l.awaited || !l.settled() || len(l.outgoing)+len(l.incoming) > 0 || l.transferring())
}

func (t *Transport) onTick() {
	t.tickDue.Store(true)
	t.wake()
}

func (t *Transport) inspect() {
	t.tickDue.Store(false)
	for _, l := range t.watched {
		l.inspect()
	}
	t.watched = slices.DeleteFunc(t.watched, func(l *link) bool {
		l.isWatched = l.needsWatch()
		return !l.isWatched
	})
	if len(t.watched) > 0 {
		t.ticker.Reset(tick)
	}
}

func (l *link) progressed() {
	if l.stalled, l.answered = 0, 0; !l.proved && l.cause == nil {
		l.proved, l.transport.reaches = true, true
		l.decide()
	}
}

func (l *link) inspect() {
	switch {
	case l.ended || !l.known:
	case l.cause != nil:
		l.lingered++
		l.markPending()
	case !l.needsWatch():
	case l.settled():
		if l.idle++; l.idle >= heartbeatTicks*(1+len(l.transport.watched)/heartbeatPeers) {
			l.idle, l.awaited = 0, false
			l.openPacket(mailboxClass)
			l.markPending()
		}
	default:
		l.idle, l.askDue = 0, true
		l.markPending()
		if l.stalled++; l.stalled%livenessCheckTicks == 0 && !l.checking {
			l.checkLiveness()
		}
	}
}

func (l *link) checkLiveness() {
	t := l.transport
	listener, err := peernet.ParseAddress(l.agreed.Listener)
	if err != nil {
		l.protocolError(err)
		return
	}
	l.checking = true
	acked := l.acked
	t.workers.Go(func() {
		conn, err := t.network.Dial(t.running, peernet.Target{Peer: nameOf(l.peer), Address: listener, Patience: peernet.Forever})
		if err == nil {
			conn.Close()
		}
		t.host.Lock()
		defer t.host.Unlock()
		l.checking = false
		if t.running.Err() == nil && l.acked == acked && l.stalled > 0 && !peernet.LacksDescriptors(err) {
			l.concludeCheck(err)
		}
	})
}

// concludeCheck takes the outcome of a call to a peer that is still silent on the fabric.
func (l *link) concludeCheck(err error) {
	t := l.transport
	if err != nil {
		l.markLost(fmt.Errorf("is lost: it is silent on libfabric's provider %s, and does not answer over TCP: %w", t.info.Provider, err))
	} else if l.answered++; l.patience() > 0 && time.Duration(l.answered)*livenessCheckTicks*tick > l.patience() {
		l.markLost(fmt.Errorf("runs, but nothing has reached it over libfabric's provider %s for %v; "+
			"check the network and the setting ofi-domain, or use the transport tcp", t.info.Provider, l.patience()))
	}
}
