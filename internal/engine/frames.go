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

func (from *peer) protocolError(err error) { from.Lost(fmt.Errorf("protocol error: %w", err)) }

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
	if err == nil && (from.lost == nil || h.Kind == wire.BarrierOut) {
		err = from.control(&h, body)
	}
	if err != nil {
		from.protocolError(err)
	}
}

func (from *peer) control(h *wire.Header, body []byte) error {
	p := from.process
	switch h.Kind {
	case wire.RTS:
		return from.handleRTS(h, body)
	case wire.CTS, wire.CancelAck:
		return from.handleCTS(h, body)
	case wire.Data:
		return from.handlePushed(h)
	case wire.Cancel:
		return from.handleCancel(h)
	case wire.Credit:
		if h.Flags&wire.Recall != 0 {
			return from.handleRecall(h)
		}
		from.handleCredit(h)
	case wire.Throttled:
		from.count(-1)
		from.handleThrottled(h.Size != 0)
	case wire.RTR, wire.RTRReset, wire.RTRAll:
		from.count(-1)
		from.handleRTR(h)
	case wire.MatchReply:
		from.count(-1)
		return from.handleMatchReply(matchReply(h.Size))
	case wire.Hello:
	case wire.Finalized:
		from.finalized.add(int(h.Source), finalizeNotice{h.Context, int(h.Tag), string(body)})
	case wire.Died:
		p.handleDied(placement.Endpoint(h.Context))
	case wire.BarrierIn, wire.BarrierOut:
		p.handleBarrier(from, h.Kind)
	default:
		return wire.ErrMalformed
	}
	return nil
}

func (from *peer) handleRTS(h *wire.Header, stamp []byte) error {
	p := from.process
	to := p.destination(h.Dest)
	if to == nil {
		return errNoSuchRank
	}
	if from.count(-1); h.Flags&wire.Speculative != 0 {
		reply := to.matchSpeculative(keyOf(h))
		if from.sendCounted(&wire.Header{Kind: wire.MatchReply, Size: int64(reply)}); reply != matchTaken {
			return nil
		}
	}
	// On a 32-bit host a larger message can only be truncated, and is.
	size := int(min(h.Size, math.MaxInt))
	m := p.newMessage(keyOf(h), signature.Signature(h.Signature), size, from, remoteRTS)
	m.sendID = h.SendID
	if from.openRTS++; from.cancellable != nil {
		from.cancellable[m.sendID] = queuedRTS{to, m}
	}
	if p.audit != nil {
		p.audit.stamps[m] = bytes.Clone(stamp)
	}
	if h.Flags&wire.NoCredit != 0 {
		p.growAllowance(from)
	}
	if h.Flags&wire.Bufferable != 0 && size <= p.pool.eagerLimit {
		p.pool.list(m)
	}
	to.matchOrQueue(m, to.takePosted(m.entry.Key, size))
	from.considerRTRs()
	return nil
}

func (from *peer) handleCTS(h *wire.Header, key []byte) error {
	p := from.process
	op := p.transfers.find(h.SendID, from)
	if h.Kind == wire.CancelAck {
		from.count(-1)
	}
	switch {
	case op == nil && p.failure != nil:
	case op == nil, op.stage != rtsSent && op.stage != cancelling, op == from.backlog.speculative, h.Size > int64(op.size), h.Context > uint64(h.Size):
		return errNoSuchTransfer
	case h.Kind == wire.CTS:
		p.stream(op, h.RecvID, int(h.Context), int(h.Size), key)
	case op.stage == cancelling:
		p.cancelled(op)
	default:
		p.declined(op)
	}
	from.backlog.unanswered--
	from.drainBacklog()
	return nil
}

func (from *peer) Land(header []byte, size int) transport.Sink {
	p := from.process
	if from.lost != nil || p.failure != nil {
		return nil
	}
	if wire.IsAM(header) {
		return from.landAM(header, size)
	}
	var h wire.Header
	switch err := h.Parse(header); {
	case err != nil:
	case h.Kind == wire.EagerPart:
		return from.landEagerPart(h.SendID, size)
	case h.Kind == wire.Data:
		if op := p.transfers.find(h.RecvID, from); op != nil && op.stage == ctsSent {
			if sink := from.parts.sinkOf(op, size); sink != nil {
				op.beginStream()
				p.lendForEagerParts(from, op.size)
				return op.pipedSink(sink, op.size-size)
			}
		}
	}
	from.protocolError(errNoSuchTransfer)
	return nil
}
