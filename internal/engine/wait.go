package engine

import (
	"context"

	"github.com/navette-mpi/navette/internal/base/source"
)

// Requests gives the i-th of several requests, or nil for one to be ignored.
// It runs under the engine's lock.
type Requests func(i int) *Request

// Wait returns the outcome of a request once it is complete.
func (p *Process) Wait(request *Request) (Status, error) {
	p.lock()
	p.flush()
	p.waitFor(request)
	p.unlock()
	return request.Result()
}

// WaitAll returns when all n requests are complete.
func (p *Process) WaitAll(n int, at Requests) {
	p.lock()
	p.flush()
	for i := n - 1; i >= 0; i-- { // the last is likely to complete last, and then one wait is enough
		if request := at(i); request != nil && (request.op != nil || p.observed()) {
			if p.wildcardsPend && !p.waitAmong(request, n, at) {
				break
			}
			p.waitFor(request)
		}
	}
	p.unlock()
}

func (p *Process) waitFor(request *Request) {
	if request.op != nil && !p.stalled(request.op) {
		w := p.newWaiter(nil)
		w.watch(request)
		p.await(w)
		p.recycleWaiter(w)
	}
	p.notice(request)
}

// WaitAny returns the index of a complete request, waiting for one if need be.
// It returns -1 if all are ignored, and with ctx's error if ctx ends first.
func (p *Process) WaitAny(ctx context.Context, n int, at Requests) (int, error) {
	p.lock()
	defer p.unlock()
	p.flush()
	for {
		if i, active := p.firstComplete(n, at); i >= 0 || !active {
			return i, nil
		}
		if err := ctx.Err(); err != nil {
			return -1, err
		}
		w := p.newWaiter(nil)
		w.watchAny(n, at)
		p.awaitContext(ctx, w)
	}
}

// awaitContext waits for w or ctx, and disposes of w.
func (p *Process) awaitContext(ctx context.Context, w *waiter) {
	if ctx.Done() == nil {
		p.await(w)
		w.unwatchAll()
		p.recycleWaiter(w)
		return
	}
	// The callback may still run after the wait, so w is not recycled.
	w.bounded = true
	stop := context.AfterFunc(ctx, func() { p.advanceLocking(w) })
	p.await(w)
	stop()
	w.unwatchAll()
}

func (p *Process) firstComplete(n int, at Requests) (index int, active bool) {
	for i := range n {
		request := at(i)
		if request == nil {
			continue
		}
		if request.op == nil {
			p.notice(request)
			return i, true
		}
		if p.stalled(request.op) {
			return i, true
		}
		active = true
	}
	return -1, active
}

// WaitContext waits for a request, or returns ctx's error and leaves it in flight.
func (p *Process) WaitContext(ctx context.Context, request *Request) error {
	_, err := p.WaitAny(ctx, 1, func(int) *Request { return request })
	if err == nil {
		return nil
	}
	p.lock()
	defer p.unlock()
	if request.op != nil {
		request.op.abandonWait()
		return err
	}
	p.notice(request) // it has ended meanwhile
	return nil
}

// Test reports whether a request is complete.
func (p *Process) Test(request *Request) bool {
	return p.TestAll(1, func(int) *Request { return request })
}

// TestAll reports whether all n requests are complete.
func (p *Process) TestAll(n int, at Requests) bool {
	p.lock()
	defer p.unlock()
	p.flush()
	polled := false
	for i := range n {
		request := at(i)
		if request == nil || request.op == nil {
			continue
		}
		if !polled {
			p.pollOnceFor(p.reachOfOperation(request.op))
			polled = true
		}
		if request.op != nil {
			p.backOff()
			return p.anyStalled(n, at)
		}
	}
	for i := 0; p.observed() && i < n; i++ {
		if request := at(i); request != nil {
			p.emitNotify(request)
		}
	}
	return true
}

// testSome is Pick without waiting, for a short list.
func (p *Process) testSome(n int, at Requests, indices []int, some bool) (_ []int, active bool) {
	p.lock()
	defer p.unlock()
	p.pollOnce()
	found := 0
	for i := 0; i < n && (some || found == 0); i++ {
		request := at(i)
		if active = active || request != nil; request != nil && (request.op == nil || p.stalled(request.op)) {
			p.notice(request)
			indices = append(indices, i)
			found++
		}
	}
	if found == 0 && active {
		p.backOff()
	}
	return indices, active
}

// Completed stands for a request that needs no record. It must not be started.
var Completed Request

// Closed is the Done channel of every complete request.
var Closed = func() <-chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// Done returns a channel that is closed when a request completes.
func (p *Process) Done(request *Request) <-chan struct{} {
	p.lock()
	defer p.unlock()
	p.flush()
	if p.audit != nil {
		p.abandon(request)
	}
	op := request.op
	if op == nil {
		request.selected()
		return Closed
	}
	if p.loopback != nil {
		p.config.Model.Refuse(errDoneInModel)
	}
	if op.done == nil {
		op.done = make(chan struct{})
		op.track(0)
		op.selectedAt = source.Caller()
		p.selected++
		p.waits++
		if p.announceWaiting(); p.poller == nil {
			p.arm(asleep)
		}
	}
	return op.done
}

// batch reports whether a connection may hold a frame back for others that follow, and if so makes a flush due.
func (p *Process) batch(conn *Conn) bool {
	if conn.path.Aggregates && !p.held.Load() {
		p.held.Store(true)
	}
	return conn.path.Aggregates
}

// Flush sends what transports hold back for aggregation. The Wait and Test
// families do so too; it is for waits on requests that were complete at once.
func (p *Process) Flush() {
	if p.held.Load() {
		p.lock()
		p.flush()
		p.unlock()
	}
}

func (p *Process) flush() {
	if p.held.Load() {
		p.held.Store(false)
		p.poll()
	}
}
