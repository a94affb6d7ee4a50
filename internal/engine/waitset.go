package engine

import (
	"context"
	"slices"
)

// A List is a program's array of requests.
type List struct {
	Address uintptr // tells one array from another; never followed
	Len     int
	At      Requests

	// VCI gives that of the i-th request, or nil for one to be ignored. It is asked only if there are several.
	VCI func(i int) *Process
}

const (
	// ShortList is the longest list that every call looks through.
	ShortList = 64
	// scanBatch is how many entries of a longer one are visited between polls.
	scanBatch = 256
	// keptWaitSets, and one for each rank, bounds the lists that are remembered.
	keptWaitSets = 16
)

// pick is Pick for a list whose requests are all p's.
func (p *Process) pick(l *List, wait bool, indices []int, some bool) (found []int, active bool) {
	// Addresses differ from one modelled run to the next, and an audit takes any watcher for a wait.
	if l.Len > ShortList && p.loopback == nil && p.audit == nil {
		return p.findInWaitSet(l, wait, indices, some)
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
	set := p.waitSets[l.Address]
	if set == nil || set.busy {
		if p.waitSets == nil || len(p.waitSets) >= keptWaitSets+len(p.ranks) {
			p.waitSets = map[uintptr]*waitSet{}
		}
		set = new(waitSet)
		set.watcher.waitSet, p.waitSets[l.Address] = set, set
	}
	return set
}

func (p *Process) findInWaitSet(l *List, wait bool, indices []int, some bool) (found []int, active bool) {
	p.lock()
	defer p.unlock()
	set := p.waitSetFor(l)
	set.busy = true
	if p.flush(); !wait || some {
		p.pollOnce()
	}
	set.catchUp(l)
	if found, active = set.take(l, indices, some), true; len(found) == len(indices) {
		found, active = p.search(set, l, wait, indices, some)
	}
	set.returned, set.busy = append(set.returned[:0], found[len(indices):]...), false
	for i := 0; p.observed() && i < len(set.returned); i++ {
		p.emitNotify(l.At(set.returned[i]))
	}
	if !active {
		delete(p.waitSets, l.Address)
	} else if len(found) == len(indices) {
		p.backOff()
	}
	return found, active
}

// catchUp looks where the program is likely to have changed the list.
func (set *waitSet) catchUp(l *List) {
	if set.watched == 0 && set.used == len(set.hints) { // it is new, or has been filled again
		set.cursor = 0
		set.scan(l, l.Len, nil)
		return
	}
	for _, i := range set.returned {
		if i < l.Len {
			set.visit(l, i, nil)
		}
	}
	set.scan(l, 1, nil) // so that a stream of hints starves no request
}

// search goes round the list until there is a good hint. A test stops as soon as it knows that the list is active.
func (p *Process) search(set *waitSet, l *List, wait bool, indices []int, some bool) (found []int, active bool) {
	w := p.newWaiter(nil)
	defer p.recycleWaiter(w)
	for left := l.Len; ; {
		count := min(left, scanBatch)
		set.scan(l, count, w)
		if left -= count; wait && set.used == len(set.hints) {
			p.letComplete(set, w, left == 0)
		}
		if set.used < len(set.hints) {
			if found = set.take(l, indices, some); len(found) > len(indices) {
				return found, true
			}
			left, w.requests = l.Len, w.requests[:0] // what has completed may lie elsewhere by now
		} else if active = set.lastActive < l.Len && l.At(set.lastActive) != nil; left == 0 || active && !wait {
			return indices, active
		}
	}
}

// letComplete is a pause: between two stretches of a wait, or after the last, for as long as that takes.
func (p *Process) letComplete(set *waitSet, w *waiter, last bool) {
	if !last {
		if p.pollOnce(); p.woke || p.mu.wanted.Load() > 0 {
			p.yieldThread()
		}
	} else if len(w.requests) > 0 {
		w.pending, w.anyOne, set.sleeper = 1, true, w
		p.await(w)
	}
}

func (set *waitSet) scan(l *List, count int, w *waiter) {
	for range count {
		if set.cursor >= l.Len {
			set.cursor = 0
		}
		set.visit(l, set.cursor, w)
		set.cursor++
	}
}

// visit notes an entry that is complete, and watches one in flight, which it also lists in w, if any.
func (set *waitSet) visit(l *List, i int, w *waiter) {
	request := l.At(i)
	if request == nil {
		return
	}
	op := request.op
	if op == nil || op.rank.process.stalled(op) {
		if len(set.hints)-set.used < l.Len { // or calls that only look would pile them up
			set.hints = append(set.hints, i)
		}
		return
	}
	op.listed, set.lastActive = int32(i), i
	if !slices.Contains(op.watchers, &set.watcher) {
		op.watchers = append(slices.DeleteFunc(op.watchers, releaseIdleWatcher), &set.watcher)
		set.watched++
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
func (set *waitSet) take(l *List, indices []int, some bool) []int {
	first := len(indices)
	for ; set.used < len(set.hints) && (len(indices) == first || some); set.used++ {
		if i := set.hints[set.used]; i < l.Len {
			if request := l.At(i); request != nil && (request.op == nil || request.op.rank.process.stalled(request.op)) {
				indices = append(indices, i)
			}
		}
	}
	if set.used > len(set.hints)/2 {
		set.hints, set.used = slices.Delete(set.hints, 0, set.used), 0
	}
	slices.Sort(indices[first:])
	return indices[:first+len(slices.Compact(indices[first:]))]
}

// notify follows the completion of an operation that w watches.
func (p *Process) notify(w *waiter, op *operation) {
	if w.waitSet != nil {
		if w = w.waitSet.completed(op); w == nil {
			return
		}
	}
	p.advance(w)
}

// completed returns the sleeper to wake, if any. Inlined, it would deepen the
// deepest stack of a send, which among very many ranks must fit 4 KiB.
//
//go:noinline
func (set *waitSet) completed(op *operation) (sleeper *waiter) {
	set.hints, set.watched = append(set.hints, int(op.listed)), set.watched-1
	sleeper, set.sleeper = set.sleeper, nil
	return sleeper
}
