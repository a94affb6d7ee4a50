package engine

import "github.com/navette-mpi/navette/internal/engine/wire"

var cancelledStatus = Status{Source: AnySource, Tag: AnyTag, Cancelled: true}

// Cancel takes back a send or receive that has not matched. The request
// completes either way, and its status says which.
func (p *Process) Cancel(request *Request) {
	p.lock()
	defer p.unlock()
	if request.op != nil {
		p.cancel(request.op)
	}
}

func (p *Process) cancel(op *operation) {
	switch {
	case op.stage == cancelling:
	case op.stage == rtsSent && op.id != 0:
		op.requestCancel(nil)
	case p.dequeue(op):
		p.complete(op, cancelledStatus, nil)
	}
}

// requestCancel asks for an RTS back. Unless err is nil, the send ends with it whatever the answer.
func (op *operation) requestCancel(err error) {
	if op.err == nil {
		op.err = err
	}
	if op.stage == rtsSent {
		op.stage = cancelling
		h := op.envelope(wire.Cancel)
		p, conn := op.rank.process, op.peer.connOf(&op.Transfer)
		conn.link.Send(h.Encode(&p.header), nil, false)
		p.urge(conn)
	}
}

// cancelled ends a send that was asked back, and has not matched.
func (p *Process) cancelled(op *operation) {
	if op.err != nil {
		p.fail(op, op.err)
	} else {
		p.complete(op, cancelledStatus, nil)
	}
}

// dequeue takes an unmatched operation out of the queue of this process that
// holds it, and reports whether there was one.
func (p *Process) dequeue(op *operation) bool {
	switch {
	case op.stage == queued && op.role == probing:
		op.rank.probes.Remove(&op.entry)
	case op.stage == queued:
		op.rank.posted.Remove(&op.entry)
		p.emit(PostedRemove, op, 0)
	case op.stage == backlogged, op.id != 0 && op == op.peer.backlog.speculative:
		op.peer.removeBacklogged(op)
		op.peer.endBacklog()
	case op.stage == unreceivable:
	case op.stage == rtsSent && op.id == 0:
		p.local(op.Peer).discard(op.message)
	default:
		return false
	}
	op.stage = running
	return true
}

func (r *Rank) discard(m *message) {
	p := r.process
	r.unexpected.Remove(&m.entry)
	r.emitMessage(UnexpectedRemove, m.entry.Key, m.size)
	p.pool.unlist(m)
	p.free.recycleMessage(m)
}

// handleCancel answers a peer that wants an RTS back. If the RTS has matched,
// its CTS is the answer.
func (from *peer) handleCancel(h *wire.Header) error {
	if from.process.destination(h.Dest) == nil {
		return errNoSuchRank
	}
	if from.cancellable == nil {
		from.indexQueuedRTS()
	}
	if rts, queued := from.cancellable[h.SendID]; queued {
		rts.rank.discard(rts.message)
		from.decline(h.SendID)
	}
	return nil
}

// A queuedRTS is in a rank's unexpected queue. Only the peers that cancel pay for an index of theirs.
type queuedRTS struct {
	rank    *Rank
	message *message
}

func (from *peer) indexQueuedRTS() {
	from.cancellable = map[uint32]queuedRTS{}
	for i := range from.process.ranks {
		r := &from.process.ranks[i]
		for m := range r.unexpected.All() {
			if m.form == remoteRTS && m.from == from {
				from.cancellable[m.sendID] = queuedRTS{r, m}
			}
		}
	}
}

// closeRTS precedes the answer to an RTS.
func (from *peer) closeRTS(sendID uint32) {
	if from.openRTS--; from.cancellable != nil {
		delete(from.cancellable, sendID)
	}
}
