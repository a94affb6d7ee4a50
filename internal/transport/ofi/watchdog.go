package ofi

import (
	"fmt"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport/peernet"
)

// A datagram endpoint does not tell of a peer's death. So idle peers are sent an
// empty packet now and then, and one that owes an acknowledgement for long is
// called over TCP. There its kernel answers: a dead process is refused at once,
// and one that is stopped in a debugger is waited for.
//
// Time is counted in ticks, so that a process that was itself stopped blames nobody.
type watchdog struct {
	network  peernet.Config
	listener *peernet.Listener
	timeout  time.Duration // 0 for never
	ticker   *time.Timer
	tickDue  atomic.Bool
	reaches  bool // some link is proved
}

type health struct {
	idle, stalled int // ticks in which the peer owed nothing, or paid nothing
	answered      int // calls that it has answered while stalled
	checking      bool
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

// keepWatch follows the making of a link.
func (t *Transport) keepWatch() {
	if len(t.links) == 1 {
		t.ticker.Reset(tick)
	}
}

func (t *Transport) onTick() {
	t.tickDue.Store(true)
	t.wake()
}

func (t *Transport) inspect() {
	t.tickDue.Store(false)
	t.ticker.Reset(tick)
	for _, l := range t.links {
		l.inspect()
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
	case l.settled():
		if l.idle++; l.idle >= heartbeatTicks*(1+len(l.transport.links)/heartbeatPeers) {
			l.idle = 0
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
