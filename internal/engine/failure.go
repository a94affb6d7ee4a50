package engine

import (
	"errors"

	"github.com/navette-mpi/navette/internal/fault"
)

var errFinalized = fault.New(fault.Other, "MPI has been finalized; no call may follow Finalize")

// unusable returns why r can start nothing, or nil.
func (r *Rank) unusable() error {
	if r.finalized.Load() {
		return errFinalized
	}
	return r.process.failure
}

// Err returns an error once r has finalized, or in a callback, for calls that may not reach the engine.
func (r *Rank) Err() error {
	if r.finalized.Load() {
		return errFinalized
	}
	if r.Watched() {
		return r.process.CheckNotInCallback()
	}
	return nil
}

// Fail ends every wait for a match or for a peer's answer with err, and so all
// later operations.
func (p *Process) Fail(err error) {
	p.lock()
	defer p.unlock()
	if p.failure != nil {
		return
	}
	p.failure = err
	p.reconsider()
	p.failWaiting(func(*operation) error { return err })
	p.wakeCloser()
}

func (from *peer) lossError(cause error) error {
	if errors.Is(cause, fault.ProcAborted) {
		return cause
	}
	return fault.New(fault.ProcAborted, "lost %s: %w", from.process.config.Map.Describe(from.id), cause)
}

func (from *peer) Lost(cause error) {
	if from.lost != nil {
		return
	}
	p := from.process
	from.lost, from.eagerLimit = from.lossError(cause), -1
	for _, way := range from.ways {
		way.eagerLimit = -1
	}
	if p.lost == nil {
		p.lost = from.lost
		p.reconsider()
	}
	if len(p.finalized) < len(p.ranks) {
		p.failWaiting(p.lossOf)
	}
	p.wakeCloser()
}

// lossOf returns the loss of a peer that op depends on, or nil. A wildcard depends on all.
func (p *Process) lossOf(op *operation) error {
	switch {
	case op.id != 0:
		return op.peer.lost
	case op.role != sending && op.Source == AnySource:
		return p.lost
	case p.local(op.Peer) != nil:
		return nil
	}
	return p.peerAt(op.Peer).lost
}

// failWaiting fails each operation for which why gives an error, except those
// whose buffer a transport holds: the transport ends them.
func (p *Process) failWaiting(why func(*operation) error) {
	p.failQuestions(why)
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
		if err := why(op); err != nil {
			p.dequeue(op)
			p.fail(op, err)
		}
	}
}

// appendUnmatched appends the operations that wait in r's queues.
func (r *Rank) appendUnmatched(ops []*operation) []*operation {
	for op := range r.posted.All() {
		ops = append(ops, op)
	}
	for m := range r.unexpected.All() {
		if m.form == atSender {
			ops = append(ops, m.other)
		}
	}
	if r.probes != nil {
		for op := range r.probes.All() {
			ops = append(ops, op)
		}
	}
	return ops
}
