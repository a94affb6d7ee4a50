package engine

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

// sendEager does a whole send, with no request, if it is small and there is
// room for it. Otherwise it does nothing.
func (r *Rank) sendEager(t *Transfer, more bool) bool {
	p := r.process
	if t.Mode != Standard || r.slowPath && r.sendError(t) != nil {
		return false
	}
	size := t.Buffer.Size()
	if to := p.local(t.Peer); to != nil {
		if p.loopback != nil {
			return r.sendModelledAtOnce(t, size)
		}
		return to.deliverLocalEager(t, size)
	}
	to := p.peerAt(t.Peer)
	conn := to.connOf(t)
	if size > conn.eagerLimit || to.credit < cost(size) && !to.hasCreditAfterPoll(size) {
		return false
	}
	to.credit -= cost(size)
	body, ok := t.Buffer.Bytes()
	if !ok {
		body = p.wireForm(t, size)
	}
	conn.link.Send(t.eagerHeader(&p.header), body, more && !p.config.PromptSends && p.batch(conn))
	return true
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
			p.emitTransfer(op)
			p.complete(op, EmptyStatus, nil)
			return
		}
	}
	if err := r.sendError(t); err != nil {
		p.fail(op, err)
	} else if p.loopback != nil {
		r.startModelled(op)
	} else if to := p.local(t.Peer); to != nil {
		to.deliverLocal(op)
	} else {
		p.startRendezvous(op, p.peerAt(t.Peer))
	}
}
