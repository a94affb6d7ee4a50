package engine

import "github.com/navette-mpi/navette/internal/engine/wire"

// Send returns when t's buffer may be reused.
func (r *Rank) Send(t *Transfer) error {
	p := r.process
	p.lock()
	if !p.observed() && r.sendEager(t, false) {
		p.unlock()
		return nil
	}
	w := p.newWaiter(r)
	r.startSend(&w.own, t, false)
	_, err := p.finish(w)
	p.unlock()
	return err
}

// Isend starts a send. It returns nil if the send is complete already.
func (r *Rank) Isend(t *Transfer) (request *Request) {
	p := r.process
	p.lock()
	if p.observed() || !r.sendEager(t, true) {
		request = p.free.request()
		r.startSend(request, t, true)
	}
	p.unlock()
	return request
}

// StartSend starts a send in a request of the caller's.
func (r *Rank) StartSend(request *Request, t *Transfer) {
	p := r.process
	p.lock()
	if !p.observed() && r.sendEager(t, true) {
		request.Resolve(EmptyStatus, nil)
	} else {
		r.startSend(request, t, true)
	}
	p.unlock()
}

// sendEager does a whole send, with no request, if it is small and there is room for
// it. Otherwise it does nothing. Under a model it may release the lock meanwhile.
func (r *Rank) sendEager(t *Transfer, more bool) bool {
	p := r.process
	if t.Mode != Standard || r.slowPath && r.sendError(t) != nil {
		return false
	}
	size := t.Buffer.Size()
	if to := p.local(t.Peer); to != nil {
		if p.loopback == nil {
			return to.deliverLocalEager(t, size)
		}
		r.awaitTurn()
	}
	to := p.peerAt(t.Peer)
	conn := to.connOf(t)
	if size > conn.roomLimit || to.credit < cost(size) && !to.hasCreditAfterPoll(size) || !conn.takesEagerFrom(t, size) {
		return false
	}
	to.credit -= cost(size)
	p.putEager(conn, t, size, more)
	return true
}

// takesEagerFrom leaves larger scattered data to a rendezvous, which packs it straight into the link.
func (c *Conn) takesEagerFrom(t *Transfer, size int) bool {
	if size <= c.eagerLimit {
		return true
	}
	_, inOnePiece := t.Buffer.Bytes()
	return inOnePiece && c.takesEager(size)
}

// putEager sends the frame of a message whose credit is paid.
func (p *Process) putEager(conn *Conn, t *Transfer, size int, more bool) {
	body, ok := t.Buffer.Bytes()
	if !ok {
		body = p.wireForm(t, size)
	}
	header := wire.EncodeEager(&p.header, int32(t.Source), int32(t.Peer.Rank()), int32(t.Tag), uint64(t.Context), uint32(t.Signature))
	conn.link.Send(header, body, more && !p.config.PromptSends && p.batch(conn))
}

// completeEager ends a send whose data has gone with its envelope.
func (p *Process) completeEager(op *operation) {
	if p.observed() {
		p.emitTransfer(op)
	}
	p.complete(op, EmptyStatus, nil)
}

// wireForm returns the bytes of a small message, valid while the lock is held.
func (p *Process) wireForm(t *Transfer, size int) []byte {
	if body, ok := t.Buffer.Bytes(); ok {
		return body
	}
	if cap(p.packed) < size {
		p.packed = make([]byte, size)
	}
	t.Buffer.Pack(p.packed[:size], 0)
	return p.packed[:size]
}

// startSend is the slow path of a send. It may release the lock meanwhile.
func (r *Rank) startSend(request *Request, t *Transfer, more bool) {
	p := r.process
	op := r.begin(request, sending, t)
	op.size = t.Buffer.Size()
	if p.observed() {
		p.emitActivate(op)
		if r.sendEager(&op.Transfer, more) { // whose mode an audit may have changed
			p.completeEager(op)
			return
		}
	}
	if err := r.sendError(t); err != nil {
		p.fail(op, err)
	} else if to := p.local(t.Peer); to != nil && p.loopback == nil {
		to.deliverLocal(op)
	} else {
		if to != nil {
			r.awaitTurn()
		}
		p.startRendezvous(op, p.peerAt(t.Peer))
	}
}
