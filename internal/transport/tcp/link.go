package tcp

import (
	"container/list"
	"context"
	"net/netip"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/peernet"
	"github.com/navette-mpi/navette/internal/transport/reliable"
)

const (
	// borrowFrom is the size from which a body is written first and copied for
	// replay afterwards, while the peer is already reading it.
	borrowFrom = 16 << 10

	// stripeFrom is the size of body that makes a link look for more routes.
	stripeFrom = 256 << 10

	// roundsPerPoll bounds the reads or writes of one rail in one Poll, so
	// that a long body keeps neither the lock nor the other rails waiting.
	roundsPerPoll = 8
)

// A link is all that a process has of one peer.
type link struct {
	transport *Transport
	peer      placement.Process
	local     bool // on this host
	channel   *reliable.Channel
	rails     []*rail

	state       linkState
	place       *list.Element // in the limiter's list for that state
	suspendable bool          // one end has a limit, and neither needs the link to learn of a death
	suspendedAt time.Duration

	pending, flushing bool
	postponed         bool
	missedPoll        bool // Poll has come to the link since an unlocked write began
	readingUnlocked   bool // one of its rails is, and the others wait, as they may bring the same piece
	burst             int  // frames since the last Poll
	streak            streak

	address    peernet.Address
	known      netip.Addr // the peer's end of the last rail
	dialed     bool       // this end made that rail
	lastRail   uint64     // the highest rail number seen
	lastBreak  error
	stopDial   context.CancelFunc // nil unless dialing
	wantsRails bool
	nextSearch time.Time
}

// link returns the link to a peer, made on first use by either end.
func (t *Transport) link(peer placement.Process) *link {
	if l := t.links[peer]; l != nil {
		return l
	}
	_, local := t.identity.HostOf(peer)
	l := &link{transport: t, peer: peer, local: local}
	l.channel = reliable.NewChannel(t.pool, func() transport.Receiver { return t.host.Receiver(peer) })
	t.links[peer] = l
	return l
}

// Path implements transport.Link.
func (l *link) Path() transport.Path {
	path := transport.Path{Name: "tcp", Latency: 25 * time.Microsecond, Bandwidth: 1.25e9, MaxBody: reliable.MaxBody, Aggregates: true}
	if l.local {
		path.Latency, path.Bandwidth = 5*time.Microsecond, 5e9
	}
	return path
}

// Send implements transport.Link.
func (l *link) Send(header, body []byte, more bool) {
	l.use()
	switch {
	case l.channel.Lost():
	case len(body) >= borrowFrom && !more, len(body) > reliable.MaxBody/2:
		l.channel.Borrow(header, body)
		l.flushFrames()
		l.endGathering()
		l.channel.Return()
	default:
		l.channel.Send(header, body)
		l.leave(more)
	}
}

// leave sees to it that the open batch is written.
func (l *link) leave(more bool) {
	switch polling := l.transport.polling; {
	case !more && !polling:
		l.flushInStreak(false)
	case l.channel.Full():
		l.flushFrames()
		l.endGathering()
	case !polling:
		l.hold()
	case more:
		l.postpone()
	default:
		l.markPending()
	}
}

func (l *link) endGathering() {
	if len(l.rails) > 0 {
		l.rails[0].endGathering()
	}
}

// Stream implements transport.Link.
func (l *link) Stream(header []byte, body transport.Source) {
	l.use()
	l.channel.Stream(header, body)
	if !l.channel.Lost() && !l.local && body.Len() >= stripeFrom {
		l.wantsRails = true
		l.addRails()
	}
	l.needPoll()
}

// use comes before a frame is sent.
func (l *link) use() {
	if l.touch(); l.state == suspended {
		l.reconnect()
	}
}

func (l *link) markPending() {
	if !l.pending {
		l.pending = true
		l.transport.pending = append(l.transport.pending, l)
	}
}

// postpone leaves the link to the next Poll, so that what it owes can ride with the program's reply.
func (l *link) postpone() {
	if t := l.transport; t.sockets.Armed() {
		l.markPending()
	} else if !l.postponed {
		l.postponed, t.postponed = true, append(t.postponed, l)
	}
}

func (l *link) needPoll() {
	l.markPending()
	l.transport.sockets.Wake()
}

// flushFrames writes the batches that the primary rail will take now.
func (l *link) flushFrames() {
	if l.flushing {
		l.needPoll()
	} else if !l.channel.Lost() && len(l.rails) > 0 {
		for l.rails[0].write(false) {
		}
	}
}

// progress is the link's part of Poll.
func (l *link) progress() {
	if l.channel.Lost() {
		l.fail()
		l.channel.Report()
		return
	}
	l.flushing, l.missedPoll = true, true
	l.endGathering()
	wrote := true
	for round := 0; wrote && l.transport.mayRepeat(round); round++ {
		wrote = false
		for _, r := range l.rails {
			wrote = r.write(true) || wrote
		}
	}
	l.flushing = false
	for _, r := range l.rails {
		r.acknowledge()
	}
	if wrote {
		l.needPoll()
	}
	if l.channel.Collect(); l.state >= evicted {
		l.suspendIfIdle()
	}
}

// markLost declares the peer lost. The next Poll tells the host.
func (l *link) markLost(what string, err error) {
	l.markLostBy(fault.New(fault.ProcAborted, "%s %s: %w", l.transport.identity.Describe(l.peer), what, err))
}

func (l *link) markLostBy(cause error) {
	if l.channel.Lose(cause) {
		l.cancelDial()
		l.needPoll()
	}
}

// fail closes the rails and ends all sinks and sources.
func (l *link) fail() {
	for _, r := range l.rails {
		r.close()
	}
	l.rails = nil
	l.enter(suspended)
	l.transport.balance()
	l.channel.Fail()
}

func (l *link) close() {
	if !l.channel.Lost() {
		l.flushFrames()
		if len(l.rails) > 0 {
			l.rails[0].stream.Goodbye()
			l.flushFrames()
		}
		l.channel.Lose(errClosed)
	}
	l.fail()
}
