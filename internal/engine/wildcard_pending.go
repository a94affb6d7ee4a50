package engine

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// In C the death of a possible sender leaves a non-blocking wildcard receive posted, as
// MPI_ERR_PROC_FAILED_PENDING says. Until that death is acknowledged the receive is
// stalled, and every wait or test that names it returns as if it were over.

// KeepWildcardsPending chooses that behaviour for the process. Its callers must then ask Stalled.
func (p *Process) KeepWildcardsPending() {
	p.lock()
	defer p.unlock()
	p.wildcardsPend = true
}

func (op *operation) staysPending() bool {
	return op.rank.process.wildcardsPend && op.Source == AnySource && op.role == receiving && (op.plain || op.Mode == Immediate)
}

func (p *Process) stalled(op *operation) bool {
	return p.lost != nil && op.stage == queued && op.staysPending() && p.missingSender(op.Scope) != nil
}

func (p *Process) anyStalled(n int, at Requests) bool {
	for i := 0; p.lost != nil && p.wildcardsPend && i < n; i++ {
		if request := at(i); request != nil && request.op != nil && p.stalled(request.op) {
			return true
		}
	}
	return false
}

// waitAmong waits for one of n requests, and gives up if any of them stalls.
func (p *Process) waitAmong(request *Request, n int, at Requests) (complete bool) {
	for request.op != nil {
		if p.anyStalled(n, at) {
			return false
		}
		w := p.newWaiter(nil)
		w.watch(request)
		p.waitAlls = append(p.waitAlls, w)
		p.await(w)
		p.waitAlls = slices.DeleteFunc(p.waitAlls, func(other *waiter) bool { return other == w })
		w.unwatchAll()
		p.recycleWaiter(w)
	}
	return true
}

// interruptWaits ends those that a receive which has just stalled may be part of.
func (p *Process) interruptWaits(op *operation) {
	for _, w := range slices.Concat(op.watchers, p.waitAlls) {
		p.notify(w, op)
	}
	op.watchers = op.watchers[:0]
}

// Stalled follows a wait or test that has reported a request as over. If the request is
// still in flight, because it or another of the same wait has stalled, it says so.
func (p *Process) Stalled(request *Request) error {
	p.lock()
	defer p.unlock()
	switch op := request.op; {
	case op == nil:
		return nil
	case p.stalled(op):
		return fault.New(fault.ProcFailedPending, "%s; acknowledge the failure and wait again, or cancel the receive", p.missingSender(op.Scope).Error())
	}
	return fault.Pending
}
