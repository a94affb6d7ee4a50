package engine

import (
	"fmt"

	"github.com/navette-mpi/navette/internal/engine/match"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

// Every open RTS is an envelope that its receiver holds. A sender that has
// a window of them throttles further sends, whose requests are its own memory, and
// says so. They leave in order as offers are answered and credit comes back.
//
// A receive must still find a message that is throttled, so then matching moves to
// the sender. This file is its part, and rtr.go the receiver's:
//
//	sender                          receiver
//	Throttled                 ->
//	                         <-     Want, with the key of each receive or probe
//	RTS, marked Proposed   ->     the oldest throttled send that a want accepts
//	                         <-     Verdict
//
// Wants are hints: the receiver decides, and keeps no proposal that it cannot match.
// One proposal is open at a time, and its send keeps its place in the queue.
type throttle struct {
	unanswered int  // offers
	announced  bool // by a Throttled frame
	unbounded  bool // the peer has asked for all

	rtrs  map[match.Key]bool // addressed keys; true if in ready
	ready []match.Key        // wants that may accept a throttled send

	awaitsReply bool       // a verdict is due
	speculative *operation // unless it has failed meanwhile
}

// minOpenRTS is how many open RTS frames a receiver has at least, once sends are throttled and nothing moves.
const minOpenRTS = 64

// A matchReply answers a proposal.
type matchReply int64

const (
	matchTaken  matchReply = iota // it has matched, and is now an RTS like any other
	matchNone                     // nothing accepts it, so the wants that did are stale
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
	p, d := to.process, &to.backlog
	if d.unanswered < minOpenRTS || to == p.loopback || p.audit != nil { // an auditor must see every envelope
		return true
	}
	return d.unanswered < p.pool.window && (!d.announced || !to.isEager(op))
}

func (to *peer) startThrottling() {
	if d := &to.backlog; !d.announced {
		d.announced = true
		to.sendCounted(&wire.Header{Kind: wire.Throttled, Size: 1})
	}
}

func (to *peer) endThrottling() {
	if d := &to.backlog; d.announced {
		d.announced, d.unbounded, d.rtrs, d.ready = false, false, nil, nil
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

// handleRTR takes a Want, RTRReset or RTRAll.
func (from *peer) handleRTR(h *wire.Header) {
	d := &from.backlog
	switch {
	case !d.announced: // the peer will hear of that
	case h.Kind == wire.RTRReset:
		d.rtrs, d.ready = nil, nil
	case h.Kind == wire.RTRAll:
		d.unbounded = true
	default:
		key := keyOf(h)
		if h.Flags&wire.AnySource != 0 {
			key.Source = AnySource
		}
		if h.Flags&wire.AnyTag != 0 {
			key.Tag = AnyTag
		}
		if d.rtrs == nil {
			d.rtrs = map[match.Key]bool{}
		}
		d.makeReady(addressed(key, int(h.Dest)))
	}
	from.drainBacklog()
}

func (w *throttle) makeReady(rtr match.Key) {
	if !w.rtrs[rtr] {
		w.rtrs[rtr], w.ready = true, append(w.ready, rtr)
	}
}

// recheckRTRs follows the delay of a send.
func (w *throttle) recheckRTRs(send match.Key) {
	for _, rtr := range send.Acceptors() {
		if _, wanted := w.rtrs[rtr]; wanted {
			w.makeReady(rtr)
		}
	}
}

// sendSpeculative serves the wants in turn.
func (to *peer) sendSpeculative() {
	for d := &to.backlog; !d.awaitsReply && len(d.ready) > 0; {
		rtr := d.ready[0]
		if d.ready = d.ready[1:]; !d.rtrs[rtr] {
			continue
		}
		d.rtrs[rtr] = false
		if op := d.sends.Find(rtr); op != nil {
			d.makeReady(rtr)
			d.awaitsReply, d.speculative = true, op
			to.process.sendRTS(op, to, wire.Speculative)
		}
	}
}

func (from *peer) handleMatchReply(v matchReply) error {
	d, op := &from.backlog, from.backlog.speculative
	if !d.awaitsReply || v > sendThrough {
		return fmt.Errorf("verdict %d is unknown, or on no proposal", v)
	}
	d.awaitsReply, d.speculative = false, nil
	if v == matchTaken {
		d.unanswered++
	}
	switch {
	case op == nil:
	case v == matchTaken:
		from.removeBacklogged(op)
	case op.stage == cancelling:
		from.removeBacklogged(op)
		from.process.cancelled(op)
	case v == matchNone:
		op.stage = backlogged
		for _, rtr := range op.entry.Key.Acceptors() {
			delete(d.rtrs, rtr)
		}
	default:
		op.stage = backlogged
		from.sendAhead(op, v == sendThrough)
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
