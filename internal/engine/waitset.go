package engine

import (
	"context"
	"slices"
)

// A List is a program's array of requests, of which it wants any or some.
type List struct {
	Address uintptr // tells one array from another; never followed
	Len     int
	At      Requests
}

const (
	// ShortList is the longest list that every call looks through.
	ShortList = 64
	// scanBatch is how many entries of a longer one are visited between polls.
	scanBatch = 256
	// keptWaitSets, and one for each rank, bounds the lists that are remembered.
	keptWaitSets = 16
)

// Pick appends to indices that of a complete request, or with some those of all,
// in order. With wait it finds one, unless all are ignored, as active tells.
func (p *Process) Pick(l List, wait bool, indices []int, some bool) (found []int, active bool) {
	// Addresses differ from one modelled run to the next, and an audit takes any watcher for a wait.
	if l.Len > ShortList && p.loopback == nil && p.audit == nil {
		return p.findInWaitSet(&l, wait, indices, some)
	}
	if wait {
		i, _ := p.WaitAny(context.Background(), l.Len, l.At) // only a context makes it fail
		if i < 0 {
			return indices, false
		}
		if !some {
			return append(indices, i), true
		}
	}
	return p.testSome(l.Len, l.At, indices, some)
}

// A waitSet lets successive calls on a long list cost as much as what completes,
// whatever the length. It watches the operations in flight, which then leave their
// indices with it. The program may change the list between calls, so those are
// hints: each is checked, a cursor goes round to find what is new, and a wait
// sleeps only after a whole round.
type waitSet struct {
	watcher    waiter // among the watchers of those operations
	watched    int
	hints      []int
	used       int   // of the hints
	returned   []int // by the last call; programs put their next requests there
	cursor     int
	lastActive int // where a request was last seen in flight
	busy       bool
	sleeper    *waiter
}

func (p *Process) waitSetFor(l *List) *waitSet {
	v := p.waitSets[l.Address]
	if v == nil || v.busy {
		if p.waitSets == nil || len(p.waitSets) >= keptWaitSets+len(p.ranks) {
			p.waitSets = map[uintptr]*waitSet{}
		}
		v = new(waitSet)
		v.watcher.waitSet, p.waitSets[l.Address] = v, v
	}
	return v
}

func (p *Process) findInWaitSet(l *List, wait bool, indices []int, some bool) (found []int, active bool) {
	p.lock()
	defer p.unlock()
	v := p.waitSetFor(l)
	v.busy = true
	if p.flush(); !wait || some {
		p.pollOnce()
	}
	v.catchUp(l)
	if found, active = v.take(l, indices, some), true; len(found) == len(indices) {
		found, active = p.search(v, l, wait, indices, some)
	}
	v.returned, v.busy = append(v.returned[:0], found[len(indices):]...), false
	for i := 0; p.observed() && i < len(v.returned); i++ {
		p.emitNotify(l.At(v.returned[i]))
	}
	if !active {
		delete(p.waitSets, l.Address)
	} else if len(found) == len(indices) {
		p.backOff()
	}
	return found, active
}

// catchUp looks where the program is likely to have changed the list.
func (v *waitSet) catchUp(l *List) {
	if v.watched == 0 && v.used == len(v.hints) { // it is new, or has been filled again
		v.cursor = 0
		v.scan(l, l.Len, nil)
		return
	}
	for _, i := range v.returned {
		if i < l.Len {
			v.visit(l, i, nil)
		}
	}
	v.scan(l, 1, nil) // so that a stream of hints starves no request
}

// search goes round the list until there is a good hint. A test stops as soon as it knows that the list is active.
func (p *Process) search(v *waitSet, l *List, wait bool, indices []int, some bool) (found []int, active bool) {
	w := p.newWaiter(nil)
	defer p.recycleWaiter(w)
	for left := l.Len; ; {
		count := min(left, scanBatch)
		v.scan(l, count, w)
		if left -= count; wait && v.used == len(v.hints) {
			p.letComplete(v, w, left == 0)
		}
		if v.used < len(v.hints) {
			if found = v.take(l, indices, some); len(found) > len(indices) {
				return found, true
			}
			left, w.requests = l.Len, w.requests[:0] // what has completed may lie elsewhere by now
		} else if active = v.lastActive < l.Len && l.At(v.lastActive) != nil; left == 0 || active && !wait {
			return indices, active
		}
	}
}

// letComplete is a pause: between two stretches of a wait, or after the last, for as long as that takes.
func (p *Process) letComplete(v *waitSet, w *waiter, last bool) {
	if !last {
		if p.pollOnce(); p.woke || p.mu.wanted.Load() > 0 {
			p.yieldThread()
		}
	} else if len(w.requests) > 0 {
		w.pending, w.anyOne, v.sleeper = 1, true, w
		p.await(w)
	}
}

func (v *waitSet) scan(l *List, count int, w *waiter) {
	for range count {
		if v.cursor >= l.Len {
			v.cursor = 0
		}
		v.visit(l, v.cursor, w)
		v.cursor++
	}
}

// visit notes an entry that is complete, and watches one in flight, which it also lists in w, if any.
func (v *waitSet) visit(l *List, i int, w *waiter) {
	request := l.At(i)
	if request == nil {
		return
	}
	op := request.op
	if op == nil || op.rank.process.stalled(op) {
		if len(v.hints)-v.used < l.Len { // or calls that only look would pile them up
			v.hints = append(v.hints, i)
		}
		return
	}
	op.listed, v.lastActive = int32(i), i
	if !slices.Contains(op.watchers, &v.watcher) {
		op.watchers = append(slices.DeleteFunc(op.watchers, releaseIdleWatcher), &v.watcher)
		v.watched++
	}
	if w != nil {
		w.rank, w.requests = op.rank, append(w.requests, request)
	}
}

// releaseIdleWatcher keeps a request that goes from list to list from collecting watchers.
func releaseIdleWatcher(w *waiter) bool {
	if w.waitSet == nil || w.waitSet.busy {
		return false
	}
	w.waitSet.watched--
	return true
}

// take appends the first good hint, or with some all.
func (v *waitSet) take(l *List, indices []int, some bool) []int {
	first := len(indices)
	for ; v.used < len(v.hints) && (len(indices) == first || some); v.used++ {
		if i := v.hints[v.used]; i < l.Len {
			if request := l.At(i); request != nil && (request.op == nil || request.op.rank.process.stalled(request.op)) {
				indices = append(indices, i)
			}
		}
	}
	if v.used > len(v.hints)/2 {
		v.hints, v.used = slices.Delete(v.hints, 0, v.used), 0
	}
	slices.Sort(indices[first:])
	return indices[:first+len(slices.Compact(indices[first:]))]
}

// notify follows the completion of an operation that w watches.
func (p *Process) notify(w *waiter, op *operation) {
	if v := w.waitSet; v != nil {
		v.hints, v.watched = append(v.hints, int(op.listed)), v.watched-1
		if w, v.sleeper = v.sleeper, nil; w == nil {
			return
		}
	}
	p.advance(w)
}
