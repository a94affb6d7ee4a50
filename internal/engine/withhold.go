package engine

import (
	"fmt"

	"github.com/navette-mpi/navette/internal/engine/match"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

// Every unanswered offer is an envelope that its receiver holds. A sender that has
// a window of them withholds further sends, whose requests are its own memory, and
// says so. They leave in order as offers are answered and credit comes back.
//
// A receive must still find a message that is withheld, so then matching moves to
// the sender. This file is its part, and want.go the receiver's:
//
//	sender                          receiver
//	Withheld                 ->
//	                         <-     Want, with the key of each receive or probe
//	Offer, marked Proposed   ->     the oldest withheld send that a want accepts
//	                         <-     Verdict
//
// Wants are hints: the receiver decides, and keeps no proposal that it cannot match.
// One proposal is open at a time, and its send keeps its place in the queue.
type withholding struct {
	unanswered int  // offers
	announced  bool // by a Withheld frame
	unbounded  bool // the peer has asked for all

	wants map[match.Key]bool // addressed keys; true if in ready
	ready []match.Key        // wants that may accept a withheld send

	proposing bool       // a verdict is due
	proposed  *operation // unless it has failed meanwhile
}

// leastOffers is how many unanswered offers a receiver has at least, once sends are withheld and nothing moves.
const leastOffers = 64

// A verdict answers a proposal.
type verdict int64

const (
	taken       verdict = iota // it has matched, and is now an offer like any other
	unwanted                   // nothing accepts it, so the wants that did are stale
	sendFirst                  // the oldest send of its source and context must come first
	sendThrough                // all of its source and context must come, up to itself
)

// addressed makes a key that also tells the ranks of the receiving process apart.
func addressed(key match.Key, rank int) match.Key {
	key.Context = uint64(Context(key.Context).Derive(uint64(rank)))
	return key
}

// mayOffer keeps small sends for credit once sends are withheld, as an offer costs them three frames.
func (to *peer) mayOffer(op *operation) bool {
	p, d := to.process, &to.delay
	if d.unanswered < leastOffers || to == p.loopback || p.audit != nil { // an auditor must see every envelope
		return true
	}
	return d.unanswered < p.pool.window && (!d.announced || !to.isEager(op))
}

func (to *peer) announceWithholding() {
	if d := &to.delay; !d.announced {
		d.announced = true
		to.sendCounted(&wire.Header{Kind: wire.Withheld, Size: 1})
	}
}

func (to *peer) endWithholding() {
	if d := &to.delay; d.announced {
		d.announced, d.unbounded, d.wants, d.ready = false, false, nil, nil
		to.sendCounted(&wire.Header{Kind: wire.Withheld})
	}
}

// bufferWithheld completes a send that its receiver would have buffered, since programs rely on that.
func (p *Process) bufferWithheld(op *operation) {
	if p.bufferable(op) && cost(op.size) <= p.pool.copies {
		op.copied = cost(op.size)
		p.pool.copies -= op.copied
		p.continueFromCopy(op)
	}
}

// heedWant takes a Want, WantNone or WantAll.
func (from *peer) heedWant(h *wire.Header) {
	d := &from.delay
	switch {
	case !d.announced: // the peer will hear of that
	case h.Kind == wire.WantNone:
		d.wants, d.ready = nil, nil
	case h.Kind == wire.WantAll:
		d.unbounded = true
	default:
		key := keyOf(h)
		if h.Flags&wire.AnySource != 0 {
			key.Source = AnySource
		}
		if h.Flags&wire.AnyTag != 0 {
			key.Tag = AnyTag
		}
		if d.wants == nil {
			d.wants = map[match.Key]bool{}
		}
		d.makeReady(addressed(key, int(h.Dest)))
	}
	from.resume()
}

func (w *withholding) makeReady(want match.Key) {
	if !w.wants[want] {
		w.wants[want], w.ready = true, append(w.ready, want)
	}
}

// noteWanted follows the delay of a send.
func (w *withholding) noteWanted(send match.Key) {
	for _, want := range send.Acceptors() {
		if _, wanted := w.wants[want]; wanted {
			w.makeReady(want)
		}
	}
}

// propose serves the wants in turn.
func (to *peer) propose() {
	for d := &to.delay; !d.proposing && len(d.ready) > 0; {
		want := d.ready[0]
		if d.ready = d.ready[1:]; !d.wants[want] {
			continue
		}
		d.wants[want] = false
		if op := d.sends.Find(want); op != nil {
			d.makeReady(want)
			d.proposing, d.proposed = true, op
			to.process.sendOffer(op, to, wire.Proposed)
		}
	}
}

func (from *peer) heedVerdict(v verdict) error {
	d, op := &from.delay, from.delay.proposed
	if !d.proposing || v > sendThrough {
		return fmt.Errorf("verdict %d is unknown, or on no proposal", v)
	}
	d.proposing, d.proposed = false, nil
	if v == taken {
		d.unanswered++
	}
	switch {
	case op == nil:
	case v == taken:
		from.undelay(op)
	case op.stage == withdrawing:
		from.undelay(op)
		from.process.withdrawn(op)
	case v == unwanted:
		op.stage = delayed
		for _, want := range op.entry.Key.Acceptors() {
			delete(d.wants, want)
		}
	default:
		op.stage = delayed
		from.passAhead(op, v == sendThrough)
	}
	from.endDelay()
	from.resume()
	return nil
}

// passAhead sends, beyond the window, the oldest send that has op's source and context, or all up to op.
func (to *peer) passAhead(op *operation, all bool) {
	key := op.entry.Key
	key.Tag = AnyTag
	for {
		first := to.delay.sends.Find(key)
		if to.pass(first); first == op || !all {
			return
		}
	}
}
