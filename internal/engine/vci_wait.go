package engine

import (
	"slices"
	"sync"
)

// The program's lists may mix the requests of several VCIs, each of which only its own lock guards.

// roundsBeforeSleep is how often a wait for any request of a mixed list tests them all.
const roundsBeforeSleep = 32

// part returns the requests of one VCI.
func (l *List) part(vci *Process) Requests {
	return func(i int) *Request {
		if l.VCI(i) != vci {
			return nil
		}
		return l.At(i)
	}
}

// vcis returns those that the list has requests on.
func (l *List) vcis(used []*Process) []*Process {
	for i := range l.Len {
		if vci := l.VCI(i); vci != nil && !slices.Contains(used, vci) {
			used = append(used, vci)
		}
	}
	return used
}

// WaitList is WaitAll for requests on any VCIs of p's process.
func (p *Process) WaitList(l List) {
	if !p.hasOtherVCIs() {
		p.WaitAll(l.Len, l.At)
		return
	}
	var room [8]*Process
	used := l.vcis(room[:0])
	for _, vci := range used {
		vci.Flush()
	}
	for _, vci := range used {
		vci.WaitAll(l.Len, l.part(vci))
	}
}

// TestList is TestAll for requests on any VCIs of p's process.
func (p *Process) TestList(l List) (complete bool) {
	if !p.hasOtherVCIs() {
		return p.TestAll(l.Len, l.At)
	}
	var room [8]*Process
	complete = true
	for _, vci := range l.vcis(room[:0]) {
		complete = vci.TestAll(l.Len, l.part(vci)) && complete
	}
	return complete
}

// Pick appends to indices that of a complete request, or with some those of all,
// in order. With wait it finds one, unless all are ignored, as active tells.
// The requests may be on any VCIs of p's process, but it is quickest if all are on p.
func (p *Process) Pick(l List, wait bool, indices []int, some bool) (found []int, active bool) {
	if !p.hasOtherVCIs() {
		return p.pick(&l, wait, indices, some)
	}
	own, mixed := l, false
	own.At = func(i int) *Request {
		if vci := l.VCI(i); vci != nil && vci != p {
			mixed = true
			return &Completed // which ends the wait
		}
		return l.At(i)
	}
	if found, active = p.pick(&own, wait, indices, some); !mixed {
		return found, active
	}
	return l.pickMixed(wait, indices, some)
}

func (l *List) pickMixed(wait bool, indices []int, some bool) (found []int, active bool) {
	var room [8]*Process
	used := l.vcis(room[:0])
	for round, first := 1, len(indices); ; round++ {
		for _, vci := range used {
			var has bool
			indices, has = vci.testSome(l.Len, l.part(vci), indices, some)
			if active = active || has; len(indices) > first && !some {
				break
			}
		}
		if len(indices) > first || !wait || !active {
			slices.Sort(indices[first:])
			return indices, active
		}
		if round >= roundsBeforeSleep {
			l.awaitAny(used)
		}
	}
}

// awaitAny leaves a proxy in the background of each VCI, and waits on the first until one of those ends.
func (l *List) awaitAny(vcis []*Process) {
	whole := &mixedWait{home: vcis[0], waiter: &waiter{pending: 1, anyOne: true}, hopeful: slices.Clone(vcis)}
	proxies, complete := make([]waiter, len(vcis)), false
	for i, vci := range vcis {
		proxies[i].next = proxy{whole}
		complete = complete || vci.startProxy(&proxies[i], l.Len, l.part(vci))
	}
	if !complete {
		whole.home.Exclusively(func() {
			whole.waiter.rank = proxies[0].rank
			whole.home.await(whole.waiter)
		})
	}
	for i, vci := range vcis {
		vci.Exclusively(func() {
			if proxies[i].unwatchAll(); proxies[i].list != nil {
				proxies[i].unlist()
			}
		})
	}
}

// startProxy has w wait for any of some requests, unless one is complete.
func (p *Process) startProxy(w *waiter, n int, at Requests) (complete bool) {
	p.lock()
	defer p.unlock()
	p.flush()
	if i, _ := p.firstComplete(n, at); i >= 0 {
		return true
	}
	w.watchAny(n, at)
	p.waitInBackground(w)
	return false
}

// A mixedWait is one awaitAny.
type mixedWait struct {
	home   *Process
	waiter *waiter

	mu      sync.Mutex
	hopeful []*Process
}

// giveUp notes that no request on a VCI can ever match, and reports whether that is now so on all.
func (m *mixedWait) giveUp(vci *Process) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.hopeful = slices.DeleteFunc(m.hopeful, func(other *Process) bool { return other == vci })
	return len(m.hopeful) == 0
}

// A proxy is the continuation that ends one.
type proxy struct{ *mixedWait }

func (x proxy) Continue(error) { x.home.advanceLocking(x.waiter) }
