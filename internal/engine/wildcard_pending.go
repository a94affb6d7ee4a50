package engine

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// In C a non-blocking wildcard receive lingers: the death of a possible sender
// leaves it posted. Until that death is acknowledged it is stalled, and every wait
// or test that names it returns as if it were over.

// Linger chooses that behaviour for the process. Its callers must then ask Stalled.
func (p *Process) Linger() {
	p.lock()
	defer p.unlock()
	p.lingering = true
}

func (op *operation) lingers() bool {
	return op.rank.process.lingering && op.Source == AnySource && op.role == receiving && (op.plain || op.Mode == Immediate)
}

func (p *Process) stalled(op *operation) bool {
	return p.lost != nil && op.stage == queued && op.lingers() && p.missingSender(op.Scope) != nil
}

func (p *Process) anyStalled(n int, at Requests) bool {
	for i := 0; p.lost != nil && p.lingering && i < n; i++ {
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
		p.restless = append(p.restless, w)
		p.await(w)
		p.restless = slices.DeleteFunc(p.restless, func(other *waiter) bool { return other == w })
		w.unwatchAll()
		p.recycleWaiter(w)
	}
	return true
}

// interruptWaits ends those that a receive which has just stalled may be part of.
func (p *Process) interruptWaits(op *operation) {
	for _, w := range slices.Concat(op.watchers, p.restless) {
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
