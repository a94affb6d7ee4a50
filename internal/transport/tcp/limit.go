package tcp

import (
	"container/list"
	"math"
	"time"

	"github.com/navette-mpi/navette/internal/base/resource"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/peernet"
)

// A limiter bounds the links that have connections. It evicts the least recently
// used (see suspend.go) ahead of need, so that a new one seldom waits. Of the limit,
//
//   - all but two margins may stay open;
//   - one margin is for new links of either end;
//   - one is for callers alone, or two full processes would wait for each other.
//
// An eviction needs the peer's acknowledgement, and a dial its answer. If a link
// has waited for such peers too long, they stop counting, so none blocks another.
type limiter struct {
	limit, margin int
	in            [linkStates]list.List // of *link, oldest first
	caller        chan struct{}         // closed when the accepted connection that waits may join

	stall         *time.Timer
	stallSet      bool
	stalledLink   *link // the first that was queued when the timer was set
	stalledCaller chan struct{}
}

type linkState uint8

const (
	suspended  linkState = iota // or new, or lost; in no list
	queued                      // for its turn to dial
	connecting                  // by either end
	open                        // and in order of use
	evicted                     // to be suspended once it is idle
	overdue                     // likewise, and not counted
	linkStates
)

const (
	unlimited  = math.MaxInt
	stallLimit = 250 * time.Millisecond
)

func limitOf(identity transport.Identity, values settings.Values) int {
	limit := max(min(settings.TCPPeers.Get(values), resource.DescriptorLimit()/2), settings.MinTCPPeers)
	if identity.LinksWitness() || identity.Map.Processes()-1 <= limit {
		return unlimited
	}
	return limit
}

func (t *Transport) startLimiter(limit int) {
	t.limit, t.margin = limit, max(limit/16, 1)
	t.stall = time.AfterFunc(peernet.Forever, t.endStall)
}

func (l *link) enter(state linkState) {
	in := &l.transport.in
	if l.place != nil {
		in[l.state].Remove(l.place)
	}
	if l.state, l.place = state, nil; state != suspended {
		l.place = in[state].PushBack(l)
	}
}

// touch follows a use of the link.
func (l *link) touch() {
	if l.state == open {
		l.transport.in[open].MoveToBack(l.place)
	}
}

func (m *limiter) oldest(state linkState) *link {
	if first := m.in[state].Front(); first != nil {
		return first.Value.(*link)
	}
	return nil
}

func (m *limiter) counted() int {
	return m.in[connecting].Len() + m.in[open].Len() + m.in[evicted].Len()
}

func (m *limiter) wanted() int { return m.in[queued].Len() + m.in[connecting].Len() + m.in[open].Len() }

// balance follows every change of a link's state.
func (t *Transport) balance() {
	if t.running.Err() != nil {
		return
	}
	for t.in[queued].Len() > 0 && t.counted() < t.limit-t.margin {
		l := t.oldest(queued)
		l.enter(connecting)
		l.dial()
	}
	if t.caller != nil && t.counted() < t.limit {
		close(t.caller)
		t.caller = nil
	}
	for t.in[open].Len() > 0 && t.wanted() > t.limit-2*t.margin {
		l := t.oldest(open)
		l.enter(evicted)
		if l.markPending(); !t.polling {
			t.host.Wake()
		}
	}
	if !t.stallSet && (t.in[queued].Len() > 0 || t.caller != nil) {
		t.stallSet, t.stalledLink, t.stalledCaller = true, t.oldest(queued), t.caller
		t.stall.Reset(stallLimit)
	}
}

func (t *Transport) endStall() {
	t.host.Lock()
	defer t.host.Unlock()
	t.stallSet = false
	if t.stalledLink != nil && t.stalledLink == t.oldest(queued) || t.caller != nil && t.caller == t.stalledCaller {
		for _, state := range [...]linkState{evicted, connecting} {
			for t.in[state].Len() > 0 && t.counted() > t.limit-2*t.margin {
				t.oldest(state).enter(overdue)
			}
		}
	}
	t.balance()
}

// admit waits until a caller's link may have a connection. It is called without the lock.
func (t *Transport) admit(conn *peernet.Conn) {
	t.host.Lock()
	defer t.host.Unlock()
	l := t.link(processOf(conn))
	for l.state < connecting && !l.channel.Lost() && t.running.Err() == nil {
		if t.counted() < t.limit {
			l.enter(connecting)
			t.balance()
			return
		}
		turn := make(chan struct{})
		t.caller = turn
		t.balance()
		t.host.Unlock()
		select {
		case <-turn:
		case <-t.running.Done():
		}
		t.host.Lock()
	}
}
