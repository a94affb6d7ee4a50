package engine

import "github.com/navette-mpi/navette/internal/base/release"

// A Loan lets the engine take a request back and use it again, though copies of
// its pointer remain. That happens only if the receive ends as foreseen: with the
// source and tag that it named, and a full buffer. So whoever finds a loan over
// knows the outcome without the request. Fresh memory for every request would
// cost a quarter of a small receive.
type Loan uint8

// NoLoan is for a request that stays its holder's.
const NoLoan Loan = 0

// Over reports whether the engine has taken r back. It needs no lock.
func (l Loan) Over(r *Request) bool { return l != NoLoan && r.loans.Load() >= uint64(l) }

// lend returns NoLoan once the request has used up its numbers.
func (op *operation) lend() Loan {
	l := Loan(op.request.loans.Load() + 1)
	op.lent = l != NoLoan
	return l
}

func (s *freeLists) takeBack(r *Request) {
	release.Store(&r.loans, r.loans.Load()+1)
	if len(s.requests) < keptRecords {
		s.requests = append(s.requests, r)
	}
}

// Keep makes a request its holder's for good, unless the loan is over, and reports whether it did.
func (p *Process) Keep(r *Request, l Loan) bool {
	if l == NoLoan {
		return true
	}
	p.lock()
	defer p.unlock()
	if l.Over(r) {
		return false
	}
	if r.op != nil {
		r.op.lent = false
	}
	return true
}
