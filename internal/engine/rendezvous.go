package engine

import (
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

// A message that is large, synchronous or out of credit goes in three steps:
// the sender's RTS, the receiver's CTS once it has a buffer, and the Data,
// which the transport streams from one user's buffer to the other's.

func (p *Process) bufferable(send *operation) bool {
	return send.Mode == Standard && send.size <= p.pool.eagerLimit
}

func (p *Process) startRendezvous(op *operation, to *peer) {
	if to.lost != nil {
		p.fail(op, op.attribute(to.lost))
		return
	}
	p.transfers.add(op, to)
	if to.enqueue(op) {
		return
	}
	part := p.sendEagerPart(op, to)
	if p.sendRTS(op, to, 0); part != nil && len(part) == op.size && op.Mode == Standard {
		p.completeEager(op.detach(part))
	}
}

func (p *Process) sendRTS(op *operation, to *peer, flags wire.Flags) {
	op.stage = rtsSent
	to.count(+1)
	h, conn := op.envelope(wire.RTS), to.connOf(&op.Transfer)
	if h.Flags = flags; flags&wire.Speculative == 0 {
		to.backlog.unanswered++
	}
	if h.Signature = uint32(op.Signature); p.bufferable(op) {
		h.Flags |= wire.Bufferable
		if op.size <= conn.eagerLimit || to.credit < cost(op.size) && conn.takesEagerFrom(&op.Transfer, op.size) {
			h.Flags |= wire.NoCredit
		}
	}
	// Only a flood of sends that nobody waits for leaves so many RTS frames open, and it may share writes.
	more := h.Flags&(wire.NoCredit|wire.Speculative) == wire.NoCredit && to.backlog.unanswered > minOpenRTS && !p.config.PromptSends
	conn.link.Send(h.Encode(&p.header), op.stamp(), more && p.batch(conn))
	p.urge(conn)
}

func (op *operation) envelope(kind wire.Kind) wire.Header {
	return wire.Header{
		Kind: kind, Source: int32(op.Source), Dest: int32(op.Peer.Rank()), Tag: int32(op.Tag),
		Context: uint64(op.Context), SendID: op.id, Size: int64(op.size),
	}
}

// sendCTS asks for op.size bytes of an RTS. More says that another frame to the peer follows at once.
func (p *Process) sendCTS(op *operation, from *peer, sendID uint32, more bool) {
	if from.closeRTS(sendID); from.lost != nil {
		p.fail(op, op.attribute(from.lost))
		return
	}
	p.transfers.add(op, from)
	op.stage = ctsSent
	h := wire.Header{Kind: wire.CTS, SendID: sendID, RecvID: op.id, Size: int64(op.size)}
	h.Context = uint64(min(from.parts.sizeOf(sendID), op.size))
	from.link.Send(h.Encode(&p.header), op.exportTo(from, sendID), more)
	empty := op.size == 0
	from.parts.answer(sendID, op)
	if p.urge(&from.Conn); empty {
		op.Landed(nil)
	}
}

// stream answers a CTS, which asks for the bytes from start to size.
func (p *Process) stream(op *operation, recvID uint32, start, size int, key []byte) {
	op.size = size
	if op.beginStream(); start == size {
		op.Release(nil)
		return
	}
	if op.push(key, recvID) {
		return
	}
	var body transport.Source = op
	if start > 0 {
		body = sentRest{op, start}
	}
	h := wire.Header{Kind: wire.Data, RecvID: recvID}
	op.peer.connOf(&op.Transfer).link.Stream(h.Encode(&p.header), op.pipedSource(body, start))
}

func (op *operation) beginStream() {
	if op.stage = streaming; op.rank.process.observed() {
		op.rank.process.emitBegin(op)
	}
}

// An operation is the transport.Source of a send and the transport.Sink of a receive.

func (op *operation) Len() int { return op.size }

func (op *operation) Bytes() []byte {
	if op.Combiner != nil {
		return nil
	}
	if memory, ok := op.Buffer.Bytes(); ok {
		return memory[:op.size]
	}
	return nil
}

func (op *operation) Pack(dst []byte, offset int) {
	op.Buffer.Pack(dst, offset)
	op.emitPiece(len(dst))
}

func (op *operation) Unpack(src []byte, offset int) {
	if err := op.store(src, offset); err != nil && op.err == nil {
		op.err = err
	}
	op.emitPiece(len(src))
}

func (op *operation) Release(err error) { op.endStream(EmptyStatus, err) }

func (op *operation) Landed(err error) { op.endStream(op.status, err) }

func (op *operation) endStream(s Status, err error) {
	p := op.rank.process
	switch {
	case err != nil:
		p.fail(op, op.attribute(op.peer.lostUnderway(err)))
	case op.role == fetching:
		p.fetched(op, nil)
	default:
		if p.observed() {
			p.emitEnd(op)
		}
		p.complete(op, s, op.err)
	}
}
