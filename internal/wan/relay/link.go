package relay

import (
	"errors"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/reliable"
	"github.com/navette-mpi/navette/internal/wan/circuit"
)

var (
	goodbye = circuit.Reason{Code: circuit.Left, Text: reliable.ErrGoodbye.Error()}
	givenUp = circuit.Reason{Code: circuit.Left, Text: "it has given this process up for lost"}
)

// A link is all that a process has of one peer.
type link struct {
	transport *Transport
	peer      placement.Process
	channel   *reliable.Channel
	rails     []*rail // open or opening
	pending   bool

	failures  map[int]circuit.Reason // by link of the plan
	failedAt  time.Time              // when the last was heard of
	lastError string
}

// link returns the link to a peer, made on first use by either end.
func (t *Transport) link(peer placement.Process) *link {
	l := t.links[peer]
	if l == nil {
		l = &link{transport: t, peer: peer}
		l.channel = reliable.NewChannel(t.pool, func() transport.Receiver { return t.host.Receiver(peer) })
		l.channel.Copies = true // or a blocking send would leave a long link empty for a round trip
		t.links[peer] = l
	}
	return l
}

func (l *link) site() int { return l.transport.identity.Map.BlockOf(l.peer).Site }

// Path implements transport.Link.
func (l *link) Path() transport.Path {
	return transport.Path{Name: Name, Latency: time.Millisecond, Bandwidth: 1.25e8, MaxBody: reliable.MaxBody, Aggregates: true}
}

// Send implements transport.Link. Holding frames back is left to the hop.
func (l *link) Send(header, body []byte, more bool) {
	t := l.transport
	switch {
	case l.channel.Lost():
	case t.polling:
		l.channel.Send(header, body)
		l.markPending()
	default:
		l.channel.Borrow(header, body)
		t.more = more
		l.flushFrames()
		t.more = false
		l.channel.Return()
	}
}

// Stream implements transport.Link.
func (l *link) Stream(header []byte, body transport.Source) {
	if l.channel.Stream(header, body); !l.channel.Lost() {
		l.retryLinks()
	}
	l.markPending()
}

// markPending has the next Poll advance the link.
func (l *link) markPending() {
	t := l.transport
	if !l.pending && !t.closed {
		l.pending, t.pending = true, append(t.pending, l)
	}
	if !t.polling && t.armed.Load() {
		t.host.Wake()
	}
}

// flushFrames writes the batches for which there is credit.
func (l *link) flushFrames() {
	if l.transport.polling {
		l.markPending()
		return
	}
	for _, r := range l.rails {
		for r.write(false) {
		}
	}
}

// progress is the link's part of Poll.
func (l *link) progress() {
	if l.channel.Lost() {
		l.fail(givenUp)
		l.channel.Report()
		return
	}
	for wrote := true; wrote; {
		wrote = false
		for _, r := range l.rails {
			wrote = r.write(true) || wrote
		}
	}
	l.channel.Collect()
}

// markLost declares the peer lost. Poll tells the host.
func (l *link) markLost(what, why string) {
	t := l.transport
	name := t.identity.Map.Describe(l.peer) + " of "
	if t.services {
		name = ""
	}
	if l.channel.Lose(fault.New(fault.ProcAborted, "%ssite %q %s: %w", name, t.plan.Sites[l.site()], what, errors.New(why))) {
		l.markPending()
	}
}

// fail closes the rails and ends all sinks and sources.
func (l *link) fail(reason circuit.Reason) {
	for _, r := range l.rails {
		r.segment.Close(reason)
	}
	l.rails = nil
	l.channel.Fail()
}

func (l *link) close() {
	if !l.channel.Lost() {
		l.flushFrames()
		l.channel.Lose(errClosed)
	}
	l.fail(goodbye)
}
