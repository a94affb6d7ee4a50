// Package reliable carries the frames of one pair of processes over rails:
// byte streams that may come, go and break at any point. It does no I/O.
//
// Frames are gathered into batches and streamed bodies are cut into pieces.
// Both are packets, numbered in one sequence and kept until the peer has
// acknowledged them. When a rail is removed its packets are sent again, and
// the peer drops what it already has, so resuming needs no negotiation.
//
// Batches stay in order by all taking the oldest rail, the primary. Pieces take
// any rail, once the peer is known to expect their body.
package reliable

import (
	"slices"

	"github.com/navette-mpi/navette/internal/transport"
)

// A Channel is one end of a pair. It is not safe for concurrent use. Only
// Rail.Filled, Rail.Output with pieces, Collect, Fail and Report call receivers,
// sources and sinks, which may then call Send, Stream and Rail.Output without pieces.
type Channel struct {
	// Copies keeps a copy of each piece for replay, so that a source is released a round trip
	// sooner, as its last piece is taken. Both ends must set it, before the first frame.
	Copies bool

	pool     *Pool
	find     func() transport.Receiver
	receiver transport.Receiver // nil until it is needed
	rails    []*Rail
	outbox
	inbox

	cause    error // once the peer is lost
	reported bool
	orphans  []transport.Source // streamed since
}

// NewChannel returns a channel without rails. It takes frames at once. It calls find
// only when there is something to receive, so that opening a link never calls back into the host.
func NewChannel(pool *Pool, find func() transport.Receiver) *Channel {
	return &Channel{pool: pool, find: find}
}

// Receiver returns where the channel's frames go.
func (c *Channel) Receiver() transport.Receiver {
	if c.receiver == nil {
		c.receiver = c.find()
	}
	return c.receiver
}

// HasReceiver reports whether the receiver has been needed yet.
func (c *Channel) HasReceiver() bool { return c.receiver != nil }

// AddRail returns a new rail, whose other end the peer must add too.
func (c *Channel) AddRail() *Rail {
	// After a break, an early acknowledgement spares the peer most of its replay.
	rail := &Rail{channel: c, owesAck: c.received > 0}
	c.rails = append(c.rails, rail)
	return rail
}

// RemoveRail gives up a rail, and makes its packets wait for another.
func (c *Channel) RemoveRail(rail *Rail) {
	c.rails = slices.DeleteFunc(c.rails, func(l *Rail) bool { return l == rail })
	rail.dropInput()
	c.recall(rail)
	if len(c.rails) > 0 {
		c.rails[0].owesAck = true // the last one may have been lost with the rail
	}
}

// Lose declares the peer lost, and reports whether that is news. From then on nothing
// may be sent, and bodies that are streamed only wait for Fail.
func (c *Channel) Lose(cause error) (first bool) {
	if first = c.cause == nil; first {
		c.cause = cause
	}
	return first
}

// Lost reports whether the peer is lost.
func (c *Channel) Lost() bool { return c.cause != nil }

// Fail ends all sinks and sources of a lost channel, whose rails must not be used again.
// It may be called again, for the bodies streamed since.
func (c *Channel) Fail() {
	c.Collect()
	sinks, sources := c.unfinishedSinks(), c.unreleasedSources()
	c.rails, c.outbox, c.inbox = nil, outbox{}, inbox{}
	for _, sink := range sinks {
		sink.Landed(c.cause)
	}
	for _, source := range sources {
		source.Release(c.cause)
	}
	for len(c.orphans) > 0 {
		source := c.orphans[0]
		c.orphans = c.orphans[1:]
		source.Release(c.cause)
	}
}

// Report follows Fail, and tells the receiver of the loss, once.
func (c *Channel) Report() {
	if !c.reported {
		c.reported = true
		c.Receiver().Lost(c.cause)
	}
}
