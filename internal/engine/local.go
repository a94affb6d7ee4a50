package engine

import (
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/transport"
)

// Ranks of one process deliver to one another directly, with a single copy
// whenever the receive comes first or the message is large.

const (
	// lockedCopyLimit is the largest local copy made under the lock.
	lockedCopyLimit = 8 << 10
	// stagingSize is the piece in which scattered data is converted.
	stagingSize = 256 * transport.Granule
)

// deliverLocalEager hands r a small message that the pool could hold.
func (r *Rank) deliverLocalEager(t *Transfer, size int) bool {
	p := r.process
	if size > min(lockedCopyLimit, p.pool.eagerLimit) || cost(size) > p.pool.free {
		return false
	}
	if !r.deliverEager(r.takePosted(t.key(), size), t.key(), t.Signature, p.wireForm(t, size), nil, pooled) {
		p.pool.free -= cost(size)
	}
	return true
}

// deliverLocal hands r any other message. It may release the lock meanwhile.
func (r *Rank) deliverLocal(send *operation) {
	p := r.process
	key := send.key()
	op := r.takePosted(key, send.size)
	m := p.newMessage(key, send.Signature, send.size, nil, localSend)
	if op == nil && p.bufferable(send) && cost(m.size) <= p.pool.free {
		m.form = pooled
		p.pool.free -= cost(m.size)
		p.free.hold(m)
		send.Buffer.Pack(m.data, 0)
		p.completeEager(send)
	} else {
		m.other, send.message, send.stage = send, m, rtsSent
	}
	r.matchOrQueue(m, op)
}

// copyLocal moves the data of a matched pair and completes both.
func (p *Process) copyLocal(recv, send *operation) {
	if p.observed() {
		p.emitBegin(send)
		p.emitBegin(recv)
	}
	if recv.size > lockedCopyLimit {
		p.mu.Unlock()
		recv.copyFrom(send)
		p.lock()
	} else if recv.size > 0 {
		recv.copyFrom(send)
	}
	if p.observed() {
		p.emitEnd(send)
		p.emitEnd(recv)
	}
	p.complete(send, EmptyStatus, nil)
	p.complete(recv, recv.status, recv.err)
}

// copyFrom needs no lock: both operations are in no queue.
func (op *operation) copyFrom(send *operation) {
	if src, ok := send.Buffer.Bytes(); ok {
		op.Unpack(src[:op.size], 0)
		return
	}
	if dst := op.Bytes(); dst != nil {
		send.Buffer.Pack(dst, 0)
		return
	}
	if op.Combiner == nil && (op.Buffer.OnDevice() || send.Buffer.OnDevice()) {
		_ = datatype.Copy(op.Buffer, send.Buffer) // a truncation is known already
		op.emitPiece(op.size)
		return
	}
	staging := make([]byte, min(op.size, stagingSize))
	for offset := 0; offset < op.size; offset += len(staging) {
		piece := staging[:min(len(staging), op.size-offset)]
		send.Buffer.Pack(piece, offset)
		op.Unpack(piece, offset)
	}
}
