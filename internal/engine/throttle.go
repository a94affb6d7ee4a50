package engine

import (
	"fmt"

	"github.com/navette-mpi/navette/internal/engine/match"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

// Every open RTS is an envelope that its receiver holds. A sender that has
// a window of them throttles further sends, whose requests are its own memory, and
// says so. They leave in order as RTS frames are answered and credit comes back.
//
// A receive must still find a message that is throttled, so then matching moves to
// the sender, as in a receiver-initiated rendezvous. This file is its part, and
// rtr.go the receiver's:
//
//	sender                         receiver
//	Throttled                ->
//	                         <-    RTR (ready to receive), with the key of each receive or probe
//	RTS, marked Speculative  ->    the oldest throttled send that an RTR accepts
//	                         <-    MatchReply
//
// RTRs are hints: the receiver decides, and keeps no speculative RTS that it cannot match.
// One is open at a time, and its send keeps its place in the queue.
type throttle struct {
	unanswered int  // RTS frames
	announced  bool // by a Throttled frame
	unbounded  bool // the peer has asked for all

	rtrs  map[match.Key]bool // addressed keys; true if in ready
	ready []match.Key        // RTRs that may accept a throttled send

	awaitsReply bool       // a MatchReply is due
	speculative *operation // unless it has failed meanwhile
}

// minOpenRTS is how many open RTS frames a receiver has at least, once sends are throttled and nothing moves.
const minOpenRTS = 64

// A matchReply answers a speculative RTS.
type matchReply int64

const (
	matchTaken  matchReply = iota // it has matched, and is now an RTS like any other
	matchNone                     // nothing accepts it, so the RTRs that did are stale
	sendFirst                     // the oldest send of its source and context must come first
	sendThrough                   // all of its source and context must come, up to itself
)

// addressed makes a key that also tells the ranks of the receiving process apart.
func addressed(key match.Key, rank int) match.Key {
	key.Context = uint64(Context(key.Context).Derive(uint64(rank)))
	return key
}

// maySendRTS keeps small sends for credit once sends are throttled, as an RTS costs them three frames.
func (to *peer) maySendRTS(op *operation) bool {
	b := &to.backlog
	return b.unanswered < minOpenRTS || b.unanswered < to.process.pool.window && (!b.announced || !to.isEager(op))
}

func (to *peer) startThrottling() {
	if b := &to.backlog; !b.announced {
		b.announced = true
		to.sendCounted(&wire.Header{Kind: wire.Throttled, Size: 1})
	}
}

func (to *peer) endThrottling() {
	if b := &to.backlog; b.announced {
		b.announced, b.unbounded, b.rtrs, b.ready = false, false, nil, nil
		to.sendCounted(&wire.Header{Kind: wire.Throttled})
	}
}

// bufferThrottled completes a send that its receiver would have buffered, since programs rely on that.
func (p *Process) bufferThrottled(op *operation) {
	if p.bufferable(op) && cost(op.size) <= p.pool.copies {
		op.copied = cost(op.size)
		p.pool.copies -= op.copied
		p.continueFromCopy(op)
	}
}

// handleRTR takes an RTR, RTRReset or RTRAll.
func (from *peer) handleRTR(h *wire.Header) {
	b := &from.backlog
	switch {
	case !b.announced: // the peer will hear of that
	case h.Kind == wire.RTRReset:
		b.rtrs, b.ready = nil, nil
	case h.Kind == wire.RTRAll:
		b.unbounded = true
	default:
		key := keyOf(h)
		if h.Flags&wire.AnySource != 0 {
			key.Source = AnySource
		}
		if h.Flags&wire.AnyTag != 0 {
			key.Tag = AnyTag
		}
		if b.rtrs == nil {
			b.rtrs = map[match.Key]bool{}
		}
		b.makeReady(addressed(key, int(h.Dest)))
	}
	from.drainBacklog()
}

func (t *throttle) makeReady(rtr match.Key) {
	if !t.rtrs[rtr] {
		t.rtrs[rtr], t.ready = true, append(t.ready, rtr)
	}
}

// recheckRTRs follows the queueing of a send.
func (t *throttle) recheckRTRs(send match.Key) {
	for _, rtr := range send.Acceptors() {
		if _, wanted := t.rtrs[rtr]; wanted {
			t.makeReady(rtr)
		}
	}
}

// sendSpeculative serves the RTRs in turn.
func (to *peer) sendSpeculative() {
	for b := &to.backlog; !b.awaitsReply && len(b.ready) > 0; {
		rtr := b.ready[0]
		if b.ready = b.ready[1:]; !b.rtrs[rtr] {
			continue
		}
		b.rtrs[rtr] = false
		if op := b.sends.Find(rtr); op != nil {
			b.makeReady(rtr)
			b.awaitsReply, b.speculative = true, op
			to.process.sendRTS(op, to, wire.Speculative)
		}
	}
}

func (from *peer) handleMatchReply(reply matchReply) error {
	b, op := &from.backlog, from.backlog.speculative
	if !b.awaitsReply || reply > sendThrough {
		return fmt.Errorf("match reply %b is unknown, or answers no speculative RTS", reply)
	}
	b.awaitsReply, b.speculative = false, nil
	if reply == matchTaken {
		b.unanswered++
	}
	switch {
	case op == nil:
	case reply == matchTaken:
		from.removeBacklogged(op)
	case op.stage == cancelling:
		from.removeBacklogged(op)
		from.process.cancelled(op)
	case reply == matchNone:
		op.stage = backlogged
		for _, rtr := range op.entry.Key.Acceptors() {
			delete(b.rtrs, rtr)
		}
	default:
		op.stage = backlogged
		from.sendAhead(op, reply == sendThrough)
	}
	from.endBacklog()
	from.drainBacklog()
	return nil
}

// sendAhead sends, beyond the window, the oldest send that has op's source and context, or all up to op.
func (to *peer) sendAhead(op *operation, all bool) {
	key := op.entry.Key
	key.Tag = AnyTag
	for {
		first := to.backlog.sends.Find(key)
		if to.sendBacklogged(first); first == op || !all {
			return
		}
	}
}
