package coll

import (
	"errors"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/diag/hang"
	"github.com/navette-mpi/navette/internal/engine"
)

// A rank whose context ends leaves the collective at once. The rest of its messages
// go out empty and marked, so the ranks that depend on it leave too.
//
// Others may have finished the call, or be further on. If the rank then tried the call
// again, or went on to save its state, it would meet a different call of theirs. So
// it leaves all later collectives of the communicator in the same way.

var errInterrupted = fault.New(fault.Comm, "a context has interrupted an earlier collective on this communicator, so its ranks may be out of step; "+
	"give the context to a Dup, and keep the original for what must follow")

// Interrupted returns an error once a context has ended one of the communicator's collectives.
func (m *Member) Interrupted() error {
	if m.interrupted.Load() {
		return errInterrupted
	}
	return nil
}

// reasonToAbandon returns nil if the run goes on, or has just ended well.
func (p *plan) reasonToAbandon(more bool) error {
	follows := errors.Is(p.err, errInterrupted) || errors.Is(p.err, signature.ErrGivenUp)
	switch ended := p.scope.Err(); {
	case ended != nil && (follows || p.err == nil && more):
		return ended
	case ended != nil || follows:
		return p.err
	}
	return nil
}

// abandon ends a run, given its next round. No transfer keeps any of the caller's memory.
func (p *plan) abandon(cause error, recvs, sends []engine.Transfer, more bool) {
	m := p.member
	if !m.interrupted.Swap(true) {
		m.refused(uint64(hang.SequenceOf(p.tag)), cause)
	}
	if m.checker != nil {
		p.excuse()
	}
	if p.blocking && m.area != nil {
		m.area.GiveUp(cause)
	}
	for p.err, p.built = cause, false; more; recvs, sends, more = p.main.next() {
		for i := range recvs {
			t := &recvs[i]
			t.Buffer, t.Combiner, t.Tag, t.Scope = nothing, nil, p.tag, nil
		}
		for i := range sends {
			t := &sends[i]
			t.Buffer, t.Signature, t.Tag, t.Scope = poison(t.Buffer), signature.GivenUp(cause), p.tag, nil
		}
		m.rank.StartAndForget(recvs, sends)
	}
}

// excuse tells the ranks that get this one's statements that calls may go unanswered.
func (p *plan) excuse() {
	m := p.member
	call, self := check.Collective{Context: m.contexts[0]}, m.rank.Endpoint()
	m.checker.Excuse(call, self, self)
	m.checker.Excuse(call, self, m.local.Endpoint((m.me+1)%m.local.Size()))
	if m.remote != nil && m.me == 0 {
		m.checker.Excuse(call, self, m.remote.Endpoint(0))
	}
}
