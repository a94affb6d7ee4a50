// Package channel builds messages piece by piece, in the manner of Madeleine II.
//
// The sender packs pieces of any types between Begin and End. The receiver
// names no source and no tag: it takes the next message on the channel, learns
// who sent it, and unpacks the same pieces, so that a length can decide what
// follows it.
//
//	out := ch.BeginPacking(to)
//	out.Pack([]int{len(samples)}, channel.SendCheaper, channel.ReceiveExpress)
//	out.Pack(samples, channel.SendCheaper, channel.ReceiveCheaper)
//	err := out.End()
//
// Each piece states the least that its caller needs, and the channel picks the
// cheapest way to move it: small pieces are merged, and large ones go straight
// from the sender's slice to the receiver's.
package channel

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/mpi"
)

// A SendMode says when a packed slice is read.
type SendMode uint8

// The send modes.
const (
	SendCheaper SendMode = iota // whenever suits: leave the slice alone until End
	SendSafer                   // at once: the slice may be overwritten when Pack returns
	SendLater                   // at End: changes made until then are sent
)

// A ReceiveMode says when an unpacked slice is filled.
type ReceiveMode uint8

// The receive modes.
const (
	ReceiveCheaper ReceiveMode = iota // by the time End returns
	ReceiveExpress                    // when Unpack returns
)

// A Channel is a closed world of messages among the ranks of a communicator.
// Messages from one rank arrive in the order of their End. Any number of
// goroutines may pack and unpack at once, and their messages never mix.
// A Channel needs no closing.
type Channel struct {
	comm    *comm.Comm
	rank    *engine.Rank
	self    int
	peers   *group.Group
	bounded *engine.Scope  // if the communicator has a context
	heads   engine.Context // the first part of each message
	parts   engine.Context // and the others
	network string
	conns   sync.Map // rank to *engine.Conn, when tied to a network

	packing   atomic.Pointer[packing]
	unpacking atomic.Pointer[unpacking]

	numbered                       atomic.Uint32
	merged, direct, staged, bundle atomic.Int64
}

// Open makes a channel over a communicator. All its ranks call Open, in the
// same order as their other constructors; it sends no message. Messages take
// the best path to each rank, through gateways too. If c has a context,
// BeginUnpacking heeds it.
func Open(c *mpi.Comm) (*Channel, error) { return OpenOn(c, "") }

// OpenOn is Open for a channel whose messages all take one transport, such as
// "tcp" where shared memory would be the best path. A message to a rank that
// the transport does not reach is an error. Ranks of one process need none.
func OpenOn(c *mpi.Comm, transport string) (*Channel, error) {
	inner, ctx := comm.Unwrap(c)
	ch := &Channel{comm: inner, rank: inner.Engine(), self: c.Rank(), network: transport}
	if ctx.Done() != nil {
		ch.bounded = inner.WithContext(ctx).Scope()
	}
	id, peers, err := inner.Private()
	if err != nil {
		return nil, ch.failed("Open", err)
	}
	ch.peers = peers
	ch.heads, _ = id.Derive(1).Pair()
	ch.parts, _ = id.Derive(2).Pair()
	return ch, nil
}

// Counters say how a rank's pieces have left on a channel.
type Counters struct {
	Merged int64 // small pieces, copied into a bundle with their neighbours
	Direct int64 // large pieces, sent from the caller's slice
	Staged int64 // large pieces that SendSafer made the channel copy first

	// ExtraBundles counts bundles other than the first of each message.
	ExtraBundles int64
}

// Counters returns the counts so far.
func (ch *Channel) Counters() Counters {
	return Counters{ch.merged.Load(), ch.direct.Load(), ch.staged.Load(), ch.bundle.Load()}
}

// connTo returns nil for the usual connection.
func (ch *Channel) connTo(rank int) (*engine.Conn, error) {
	if ch.network == "" {
		return nil, nil
	}
	if conn, ok := ch.conns.Load(rank); ok {
		return conn.(*engine.Conn), nil
	}
	conn, err := ch.comm.ConnTo(rank, ch.network)
	if err == nil {
		ch.conns.Store(rank, conn)
	}
	return conn, err
}

func (ch *Channel) failed(call string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("channel: %s on %s: %w", call, ch.comm.Who(), err)
}

var errEnded = fault.New(fault.Request, "channel: the message has been ended, or was never begun")
