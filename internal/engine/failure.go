package engine

import (
	"errors"
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/resource"
)

var errFinalized = fault.New(fault.Other, "MPI has been finalized; no call may follow Finalize")

// unusable returns why r can start nothing, or nil.
func (r *Rank) unusable() error {
	if r.finalized.Load() {
		return r.gone()
	}
	return r.process.failure
}

func (r *Rank) gone() error {
	if r.dead.Load() {
		return errDead
	}
	return errFinalized
}

// startError returns why r cannot start t, or nil.
func (r *Rank) startError(t *Transfer) error {
	if err := r.unusable(); err != nil || !r.slowPath {
		return err
	}
	return r.process.scopeError(t)
}

// sendError is startError for a transfer that only its peer can take.
func (r *Rank) sendError(t *Transfer) error {
	if r.finalized.Load() && !r.dead.Load() && r.process.sendsLate(t) {
		return nil
	}
	if err := r.startError(t); err != nil || r.process.lost == nil {
		return err
	}
	return r.process.deathAt(t.Peer)
}

func (p *Process) deathAt(e placement.Endpoint) error {
	if d := p.dead[e]; d != nil {
		return p.markReported(d)
	}
	return nil
}

// Err returns an error once r has finalized, or in a callback, for calls that may not reach the engine.
func (r *Rank) Err() error {
	if r.finalized.Load() {
		return r.gone()
	}
	if r.Watched() {
		return r.process.CheckNotInCallback()
	}
	return nil
}

// Fail ends every wait for a match or for a peer's answer with err, and so all
// later operations.
func (p *Process) Fail(err error) {
	for _, vci := range p.vcis {
		vci.Exclusively(func() { vci.failAll(err) })
	}
}

func (p *Process) failAll(err error) {
	if p.failure != nil {
		return
	}
	p.failure = err
	p.updateSlowPath()
	p.endAllWaits()
	p.spreadFailure()
}

// endAllWaits follows the failure of the process.
func (p *Process) endAllWaits() {
	p.failWaiting(func(*operation) error { return p.failure })
	p.ulfm.Abort(func(placement.Endpoint) bool { return true }, p.failure)
	p.wakeCloser()
}

func (from *peer) lossError(cause error) error {
	switch {
	case errors.Is(cause, fault.ProcAborted), cause == from.lost: //nolint:errorlint // that very value is worded already
		return cause
	case resource.IsExhausted(cause) && from.id == from.process.config.Self:
		return fault.New(fault.Other, "cannot take a connection from another process: %w", cause)
	case resource.IsExhausted(cause):
		return fault.New(fault.Other, "cannot connect to %s: %w", from.process.describe(from.id), cause)
	}
	return fault.New(fault.ProcAborted, "lost %s: %w", from.process.describe(from.id), cause)
}

func (from *peer) Lost(cause error) {
	if from.lost != nil {
		return
	}
	p := from.process
	from.lost = from.lossError(cause)
	from.refuseEager()
	from.handleThrottled(false)
	for _, conn := range from.conns {
		conn.refuseEager()
	}
	if resource.IsExhausted(cause) { // the peer lives, but frames are lost, so this process cannot go on
		p.failAll(from.lost)
	} else if len(p.finalized) < len(p.ranks) || p.config.FailureDetector != nil && !p.closing.released {
		p.noteLoss(from)
		p.handleFailures()
	}
	p.wakeCloser()
}

// lossOf returns the death or revocation that ends op, or nil. A receive that has
// matched needs only its sender's process.
func (p *Process) lossOf(op *operation) error {
	switch {
	case op.id != 0 && op.peer.lost != nil:
		return op.attribute(op.peer.lost)
	case op.id != 0 && op.role != sending:
		return nil
	case op.rank.dead.Load():
		return errDead
	}
	if err := p.scopeError(&op.Transfer); err != nil {
		return err
	}
	switch {
	case op.role == sending || op.Source != AnySource:
		return p.deathAt(op.Peer)
	case op.staysPending():
		return nil
	}
	return p.missingSender(op.Scope)
}

// failWaiting fails each operation for which why gives an error, except those
// whose buffer a transport holds: the transport ends them.
func (p *Process) failWaiting(why func(*operation) error) {
	p.failAMRequests(why)
	var waiting []*operation
	for i := range p.ranks {
		waiting = p.ranks[i].appendUnmatched(waiting)
	}
	for _, op := range p.transfers.slots {
		if op != nil && op.stage != streaming {
			waiting = append(waiting, op)
		}
	}
	for _, op := range waiting {
		switch err := why(op); {
		case err == nil && p.stalled(op):
			p.interruptWaits(op)
		case err == nil:
		case op.id != 0 && op.stage != backlogged && op.peer.lost == nil && p.failure == nil:
			op.requestCancel(err) // its receiver may yet answer the RTS
		default:
			p.dequeue(op)
			p.fail(op, err)
		}
	}
}

// appendUnmatched appends the operations that wait in r's queues.
func (r *Rank) appendUnmatched(ops []*operation) []*operation {
	ops = slices.AppendSeq(ops, r.posted.All())
	for m := range r.unexpected.All() {
		if m.form == localSend {
			ops = append(ops, m.other)
		}
	}
	if r.probes != nil {
		ops = slices.AppendSeq(ops, r.probes.All())
	}
	return ops
}
