package engine

// A Continuation is what follows an exchange that nobody waits for.
type Continuation interface {
	// Continue gets the first error of the exchange. It runs without the lock,
	// on any goroutine, one continuation of the process at a time, so it must
	// not wait for another operation.
	Continue(err error)
}

// A Confined continuation may run on some threads only, such as those of a C
// program. It waits for one of them to wait or test.
type Confined interface {
	Continuation
	// MayRunHere is asked under the lock.
	MayRunHere() bool
}

func mayRunHere(next Continuation) bool {
	confined, is := next.(Confined)
	return !is || confined.MayRunHere()
}

// runContinuations releases the lock around each. It leaves them to another
// goroutine if one is at it already.
func (p *Process) runContinuations() {
	if p.continuing {
		return
	}
	p.continuing = true
	for w := p.due.first; w != nil; w = p.due.first {
		w.unlist()
		next := w.next
		if !mayRunHere(next) {
			p.postpone(w)
			continue
		}
		_, err := p.batchResult(w)
		p.mu.Unlock()
		next.Continue(err)
		p.lock()
	}
	p.continuing = false
}

// postpone wakes every sleeper, since any of them may be able to run w's continuation.
func (p *Process) postpone(w *waiter) {
	p.postponed.add(w)
	p.wakeAll()
	p.summonOtherVCIs()
}

// resumePostponed makes those continuations due that this thread may run, and reports whether there were any.
func (p *Process) resumePostponed() (resumed bool) {
	for w := p.postponed.first; w != nil; {
		following := w.links.next
		if mayRunHere(w.next) {
			w.unlist()
			p.due.add(w)
			resumed = true
		}
		w = following
	}
	return resumed
}
