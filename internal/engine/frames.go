package engine

import (
	"bytes"
	"errors"
	"fmt"
	"math"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/engine/match"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

// A peer is the transport.Receiver of its frames. One that breaks the protocol
// is treated as lost.

var (
	errNoSuchRank     = errors.New("a frame names a rank that is not there")
	errNoSuchTransfer = errors.New("a frame names a transfer that is not there")
)

func keyOf(h *wire.Header) match.Key {
	return match.Key{Context: h.Context, Source: h.Source, Tag: h.Tag}
}

func (p *Process) destination(rank int32) *Rank {
	return p.local(p.config.Self.Job.Endpoint(int(rank)))
}

func (from *peer) deliverControl(header, body []byte) {
	var h wire.Header
	err := h.Parse(header)
	// The end of one of several links may be seen before the last frame on another.
	if err == nil && (from.lost == nil || h.Kind == wire.Released) {
		err = from.control(&h, body)
	}
	if err != nil {
		from.Lost(fmt.Errorf("protocol error: %w", err))
	}
}

func (from *peer) control(h *wire.Header, body []byte) error {
	p := from.process
	switch h.Kind {
	case wire.Offer:
		return from.offered(h, body)
	case wire.Accept, wire.Withdrawn:
		return from.answered(h)
	case wire.Withdraw:
		return from.withdraw(h)
	case wire.Credit:
		from.heedCredit(h)
	case wire.Withheld:
		from.count(-1)
		from.heedWithheld(h.Size != 0)
	case wire.Want, wire.WantNone, wire.WantAll:
		from.count(-1)
		from.heedWant(h)
	case wire.Verdict:
		from.count(-1)
		return from.heedVerdict(verdict(h.Size))
	case wire.Hello:
	case wire.Finished:
		from.finished.add(int(h.Source), farewell{h.Context, int(h.Tag), string(body)})
	case wire.Died:
		p.heardOfDeath(placement.Endpoint(h.Context))
	case wire.Note:
		return from.noted(h, body)
	case wire.Arrived, wire.Released:
		p.heardClosing(from, h.Kind)
	default:
		return wire.ErrMalformed
	}
	return nil
}

func (from *peer) offered(h *wire.Header, stamp []byte) error {
	p := from.process
	to := p.destination(h.Dest)
	if to == nil {
		return errNoSuchRank
	}
	if from.count(-1); h.Flags&wire.Proposed != 0 {
		v := to.judge(keyOf(h))
		if from.sendCounted(&wire.Header{Kind: wire.Verdict, Size: int64(v)}); v != taken {
			return nil
		}
	}
	// On a 32-bit host a larger message can only be truncated, and is.
	size := int(min(h.Size, math.MaxInt))
	m := p.newMessage(keyOf(h), signature.Signature(h.Signature), size, from, atPeer)
	m.sendID = h.SendID
	from.offers++
	if p.audit != nil {
		p.audit.stamps[m] = bytes.Clone(stamp)
	}
	if h.Flags&wire.Starved != 0 {
		p.relieve(from)
	}
	if h.Flags&wire.Bufferable != 0 && size <= p.pool.eagerLimit {
		p.pool.list(m)
	}
	to.settle(m, to.takePosted(m.entry.Key, size))
	from.considerTelling()
	return nil
}

func (from *peer) answered(h *wire.Header) error {
	p := from.process
	op := p.transfers.find(h.SendID, from)
	if h.Kind == wire.Withdrawn {
		from.count(-1)
	}
	switch {
	case op == nil && p.failure != nil:
	case op == nil, op.stage != offered && op.stage != withdrawing, op == from.delay.proposed, h.Size > int64(op.size):
		return errNoSuchTransfer
	case h.Kind == wire.Accept:
		p.stream(op, h.RecvID, int(h.Size))
	case op.stage == withdrawing:
		p.withdrawn(op)
	default:
		p.declined(op)
	}
	from.delay.unanswered--
	from.resume()
	return nil
}

func (from *peer) Land(header []byte, size int) transport.Sink {
	p := from.process
	if from.lost != nil || p.failure != nil {
		return nil
	}
	if wire.IsCall(header) {
		return from.landCall(header, size)
	}
	var h wire.Header
	if h.Parse(header) == nil && h.Kind == wire.Data {
		if op := p.transfers.find(h.RecvID, from); op != nil && op.stage == accepted && op.size == size {
			op.stage = streaming
			if p.observed() {
				p.emitBegin(op)
			}
			return op
		}
	}
	from.Lost(fmt.Errorf("protocol error: %w", errNoSuchTransfer))
	return nil
}
