package engine

import "slices"

// An Exchange is the state of a batch of transfers in flight. It may be used
// again once its continuation has been called.
type Exchange struct{ waiter waiter }

// Exchange starts the receives and the sends together, and returns the first error once all are complete.
func (r *Rank) Exchange(recvs, sends []Transfer) error {
	_, err := r.ExchangeStatus(recvs, sends)
	return err
}

// ExchangeStatus is Exchange, and also returns the status of the first receive.
func (r *Rank) ExchangeStatus(recvs, sends []Transfer) (Status, error) {
	p := r.process
	p.lock()
	if len(recvs) == 1 {
		// The sends go first, as peers wait for them, unless that would cost a local peer a second copy.
		for len(sends) > 0 && !r.slowPath && p.local(sends[0].Peer) == nil && r.sendEager(&sends[0], false) {
			sends = sends[1:]
		}
		if len(sends) == 0 && p.inline.set(&recvs[0]) && r.recvInline(recvs[0].Peer) {
			s := p.inline.status()
			p.unlock()
			return s, nil
		}
	}
	w := p.newWaiter(r)
	r.startBatch(w, recvs, sends)
	p.await(w)
	s, err := p.batchResult(w)
	p.recycleWaiter(w)
	p.unlock()
	return s, err
}

// StartExchange starts what Exchange does, and has next called when it is over,
// possibly before StartExchange returns. Continuations never nest.
func (r *Rank) StartExchange(x *Exchange, recvs, sends []Transfer, next Continuation) {
	p := r.process
	p.lock()
	w := &x.waiter
	p.waits++
	w.rank, w.next, w.requests, w.stuck = r, next, w.requests[:0], false
	r.startBatch(w, recvs, sends)
	if w.pending == 0 {
		p.due.add(w)
	} else {
		p.waitInBackground(w)
	}
	p.unlock()
}

// Status returns the status of the exchange's first receive, for its continuation.
func (x *Exchange) Status() Status {
	if len(x.waiter.batch) == 0 {
		return EmptyStatus
	}
	s, _ := x.waiter.batch[0].Result()
	return s
}

func (r *Rank) startBatch(w *waiter, recvs, sends []Transfer) {
	p := r.process
	w.batch = slices.Grow(w.batch[:0], len(recvs)+len(sends))[:len(recvs)]
	send := func(t *Transfer) {
		if p.observed() || !r.sendEager(t, false) {
			w.batch = w.batch[:len(w.batch)+1]
			r.startSend(&w.batch[len(w.batch)-1], t, false)
		}
	}
	// A peer that got a CTS before the RTS would answer that behind its own data, and the two ways would take turns.
	for ; len(sends) > 0 && p.local(sends[0].Peer) == nil; sends = sends[1:] {
		send(&sends[0])
	}
	for i := range recvs {
		r.post(r.begin(&w.batch[i], receiving, &recvs[i]))
	}
	if len(sends) > 1 && p.turns.enabled {
		p.prefetchSends(sends)
	}
	for i := range sends {
		send(&sends[i])
	}
	for i := range w.batch {
		w.watch(&w.batch[i])
	}
}

func (p *Process) batchResult(w *waiter) (first Status, err error) {
	first = EmptyStatus
	for i := range w.batch {
		p.notice(&w.batch[i])
		s, failure := w.batch[i].Result()
		if i == 0 {
			first = s
		}
		if err == nil {
			err = failure
		}
	}
	return first, err
}
