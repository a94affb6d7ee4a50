package engine

import (
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/diag/hang"
)

// A Quiescence is a process whose ranks all wait for messages or have finalized. A rank
// with a Done channel of an incomplete request may be in a select, and counts as waiting.
//
// If every process of a job has been quiescent since before the first was
// asked, and their InFlight add up to zero, then only another goroutine of the
// program, or a context, can end any wait.
type Quiescence struct {
	For   time.Duration // since a call of Quiescence first saw it
	Waits int

	// InFlight is this process's share of the envelopes and credit that have left
	// one process and not reached another. No message is counted for it: eager
	// frames show as credit that neither end has.
	InFlight int64
}

// quiescentState is what tells one quiescent period from the next.
type quiescentState struct {
	waits                       uint32
	waiters, pending, finalized int
	inFlight                    int64
}

// activity is what Quiescence needs the rest of the engine to keep.
type activity struct {
	waits         uint32 // begun so far, exchanges included
	claimedCredit int    `c:"shared"` // of messages that matched probes hold
	tasks         int    // operations of higher layers that may end without any message

	last      quiescentState
	lastSince time.Duration
	lastQuiet bool
}

// Waiting returns a channel that is closed once p may be quiescent, so that nobody need look before.
func (p *Process) Waiting() <-chan struct{} {
	p.lock()
	defer p.unlock()
	if p.hasOtherVCIs() || p.poller != nil || p.sleepers.first != nil || p.selected > 0 || len(p.finalized) == len(p.ranks) {
		return Closed
	}
	if p.waiting == nil {
		p.waiting = make(chan struct{})
	}
	return p.waiting
}

func (p *Process) announceWaiting() {
	if p.waiting != nil {
		close(p.waiting)
		p.waiting = nil
	}
}

// Quiescence looks for one. It is quick if a wait has begun since the last call,
// and otherwise visits every waiter. Calls must not overlap.
func (p *Process) Quiescence() (Quiescence, bool) {
	var now quiescentState
	for _, vci := range p.vcis {
		vci.Exclusively(func() { now.waits += vci.waits })
	}
	quiet := false
	if now.waits == p.last.waits {
		now, quiet = p.quiescentState()
	}
	if !quiet || !p.lastQuiet || now != p.last {
		p.last, p.lastSince, p.lastQuiet = now, p.Now(), quiet
	}
	return Quiescence{p.Now() - p.lastSince, now.waiters, now.inFlight}, quiet
}

func (p *Process) quiescentState() (s quiescentState, quiet bool) {
	still := make([]bool, len(p.ranks))
	quiet = true
	for _, vci := range p.vcis {
		vci.Exclusively(func() {
			if p.hasOtherVCIs() && !vci.driven() { // eager frames and credit wake nobody
				vci.pollOnce()
			}
			s.waits, s.finalized = s.waits+vci.waits, s.finalized+len(vci.finalized)
			quiet = quiet && vci.addWaits(&s, still)
		})
	}
	return s, quiet && !slices.Contains(still, false)
}

// addWaits marks the ranks that wait on p or have finalized. It reports whether nothing on p can move by itself.
func (p *Process) addWaits(s *quiescentState, still []bool) (quiet bool) {
	if p.failure != nil || p.contacts != nil || p.suspected > 0 || p.lost != nil && p.config.FailureDetector == nil || p.tasks > 0 || p.continuing || p.due.first != nil || p.pool.canFetch() {
		return false
	}
	for _, op := range p.transfers.slots {
		if op != nil && op.stage != rtsSent && op.stage != backlogged {
			return false
		}
	}
	for w := range p.waiters {
		if w.rank == nil {
			continue
		}
		if w.pending <= 0 || !w.needsMessages() {
			return false
		}
		still[w.rank.endpoint-p.first] = true
		s.waiters, s.pending = s.waiters+1, s.pending+w.pending
	}
	for w := p.background.first; w != nil; w = w.links.next {
		if _, is := w.next.(proxy); is && !w.needsMessages() {
			return false
		}
		s.pending += w.pending
	}
	for i := range p.ranks {
		if r := &p.ranks[i]; r.finalized.Load() {
			still[i] = still[i] || p.vci == 0 // where it finalizes last
		} else if !still[i] && p.selected > 0 {
			w := waiter{requests: r.selectedRequests()}
			if len(w.requests) == 0 {
				continue
			}
			if !w.needsMessages() {
				return false
			}
			still[i], s.waiters, s.pending = true, s.waiters+1, s.pending+len(w.requests)
		}
	}
	s.inFlight += p.inFlight()
	return true
}

// selectedRequests returns r's incomplete requests that have a Done channel, the latest first.
func (r *Rank) selectedRequests() (requests []*Request) {
	for op := range r.trackedOperations {
		if op.done != nil {
			requests = append(requests, op.request)
		}
	}
	return requests
}

// AddSelections adds to p's Survey a wait for each rank that has none, but may be in a select.
func (p *Process) AddSelections(s *hang.Snapshot) {
	waiting := make([]bool, len(p.ranks))
	for i := range s.Waits {
		waiting[s.Waits[i].Rank-p.first.Rank()] = true
	}
	for _, vci := range p.vcis {
		vci.Exclusively(func() { vci.addSelections(s, waiting) })
	}
}

func (p *Process) addSelections(s *hang.Snapshot, waiting []bool) {
	for i := 0; p.selected > 0 && i < len(p.ranks); i++ {
		r := &p.ranks[i]
		if w := (waiter{requests: r.selectedRequests()}); len(w.requests) > 0 && !waiting[i] && !r.finalized.Load() {
			call := source.Call{Name: "a select on Done", PC: w.requests[0].op.selectedAt}
			wait := hang.Wait{Rank: r.endpoint.Rank(), Call: describeCall(&call), AnyOne: true, Bounded: true}
			if w.describeTo(&wait); len(wait.Ops) > 0 {
				s.Waits = append(s.Waits, wait)
			}
		}
	}
}

// needsMessages reports whether nothing but a matching call elsewhere can end w.
func (w *waiter) needsMessages() bool {
	for _, request := range w.requests {
		if op := request.op; op != nil && op.stage == running && op.exchanges == nil && !op.contended() {
			return false
		}
	}
	return true
}

// count notes an RTS, active message, reply or ULFM message that was sent to a peer, or with -1 received from it.
func (other *peer) count(sent int64) { other.counted += sent }

func (p *Process) inFlight() int64 {
	sum := -int64(p.claimedCredit)
	for _, other := range p.peers {
		if other.lost == nil {
			sum += other.counted + int64(other.allowance-other.owed-other.credit-other.backlog.credit-other.parts.heldCredit())
		}
	}
	for i := 0; len(p.peers) > 0 && i < len(p.ranks); i++ {
		for m := range p.ranks[i].unexpected.All() {
			if m.from != nil && m.from.lost == nil {
				sum -= int64(m.heldCredit())
			}
		}
	}
	return sum
}

func (m *message) heldCredit() int {
	if m.form == credited {
		return cost(m.size)
	}
	return 0
}
