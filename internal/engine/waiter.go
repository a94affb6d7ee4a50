package engine

import (
	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/base/prefetch"
)

// A waiter counts down completions, for a goroutine or for a continuation.
type waiter struct {
	rank     *Rank // whose operations it waits for; nil for the process itself
	pending  int
	requests []*Request // what it waits for, for those who ask why it is stuck
	anyOne   bool       // one of the requests is enough
	bounded  bool       // a context may end the wait
	stuck    bool       // the last check found it waiting
	suspect  bool       // and that it cannot end
	parked   bool
	inquired

	signal  clock.Signal
	stack   prefetch.Stack // while ranks take turns
	next    Continuation   // in place of a goroutine
	waitSet *waitSet       // if this is only its watcher

	own   Request   // of a blocking call
	batch []Request // of an exchange
	list  *waiterList
	links struct{ previous, next *waiter }
}

// waiterList is a queue of waiters, each of which is in at most one.
type waiterList struct{ first, last *waiter }

func (l *waiterList) add(w *waiter) {
	w.list, w.links.previous, w.links.next = l, l.last, nil
	if l.last == nil {
		l.first = w
	} else {
		l.last.links.next = w
	}
	l.last = w
}

func (w *waiter) unlist() {
	l, previous, next := w.list, w.links.previous, w.links.next
	if previous == nil {
		l.first = next
	} else {
		previous.links.next = next
	}
	if next == nil {
		l.last = previous
	} else {
		next.links.previous = previous
	}
	w.list = nil
}

func (p *Process) newWaiter(r *Rank) *waiter {
	w := pop(&p.free.freeWaiters)
	w.rank = r
	return w
}

func (p *Process) recycleWaiter(w *waiter) {
	if len(p.free.freeWaiters) < p.free.kept {
		w.pending, w.requests, w.anyOne, w.stuck = 0, w.requests[:0], false, false
		p.free.freeWaiters = append(p.free.freeWaiters, w)
	}
}

// watch makes w wait for request too, unless it is complete.
func (w *waiter) watch(request *Request) {
	if op := request.op; op != nil {
		op.watchers = append(op.watchers, w)
		w.requests = append(w.requests, request)
		w.rank = op.rank
		w.pending++
	}
}

// watchAny makes w wait for one of n requests, of which none is complete.
func (w *waiter) watchAny(n int, at Requests) {
	for i := range n {
		if request := at(i); request != nil {
			w.watch(request)
		}
	}
	w.pending, w.anyOne = 1, true
}

// unwatchAll is for a wait that ends before all its requests have.
func (w *waiter) unwatchAll() {
	for _, request := range w.requests {
		if request.op != nil {
			request.op.unwatch(w)
		}
	}
}

// advance counts one completion.
func (p *Process) advance(w *waiter) {
	if w.pending--; w.pending != 0 {
		return
	}
	if w.next != nil {
		w.unlist()
		p.due.add(w)
	} else if w.parked {
		p.wake(w)
	}
}

func (p *Process) advanceLocking(w *waiter) { p.Exclusively(func() { p.advance(w) }) }

func (p *Process) wake(w *waiter) {
	w.unlist()
	if w.parked, p.woke = false, true; p.turns.enabled {
		p.resume(w)
	} else {
		w.signal.Wake()
	}
}

func (p *Process) wakeAll() {
	for p.sleepers.first != nil {
		p.wake(p.sleepers.first)
	}
}

// waitInBackground lists a waiter that has a continuation in place of a goroutine.
func (p *Process) waitInBackground(w *waiter) {
	p.background.add(w)
	p.setWatchdog()
	p.unsettled = true
}

// sleep parks w's goroutine, without the lock, until it is woken.
func (p *Process) sleep(w *waiter) {
	if w.signal == nil {
		w.signal = p.config.Clock.NewSignal()
	}
	if p.loopback != nil && w.rank != nil {
		w.rank.claimTurn()
	}
	if p.inquiry.open {
		p.recordCallSite(w)
	}
	w.parked = true
	p.sleepers.add(w)
	p.setWatchdog()
	p.announceWaiting()
	if p.turns.enabled {
		w.stack = prefetch.Here()
		p.turns.end(w.rank)
	}
	p.mu.Unlock()
	w.signal.Park()
	p.lock()
	p.turns.begin()
}

// finish waits for a blocking call's own request, and recycles w.
func (p *Process) finish(w *waiter) (Status, error) {
	if w.own.op != nil {
		w.watch(&w.own)
		p.await(w)
	}
	p.notice(&w.own)
	s, err := w.own.Result()
	p.recycleWaiter(w)
	return s, err
}
