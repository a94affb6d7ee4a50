package report

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
)

// shortestWait is the least that counts. Any call may take this long.
const shortestWait = time.Microsecond

// A wait is a time in which a call blocked because another rank had not reached a call of its own.
type wait struct {
	start, end   time.Duration
	where, cause callRef
	kind         Kind
	origin       *delay // nil until it has been traced back
}

func (w *wait) length() time.Duration { return w.end - w.start }

// A finder looks for losses. A call that waits for several ranks at once is charged to the latest alone.
type finder struct {
	collector
	waits      [][]wait          // by rank, in order of their end
	blocked    [][]interval      // by rank: their union
	lost       [][]time.Duration // by rank and call: their sum
	background [][]int32         // by rank: the calls that leave a collective to the library
}

func newFinder(t *analyze.Trace) *finder {
	n := len(t.Ranks)
	f := &finder{
		collector: collector{Trace: t, index: map[findingKey]*tally{}},
		waits:     make([][]wait, n), blocked: make([][]interval, n), lost: make([][]time.Duration, n),
	}
	f.background = make([][]int32, n)
	for rank := range int32(n) {
		for call := range int32(len(t.Ranks[rank].Calls)) {
			if t.RoleOf(rank, call) == analyze.BackgroundStart {
				f.background[rank] = append(f.background[rank], call)
			}
		}
	}
	f.waitsForMessages()
	for i := range t.Collectives {
		f.waitsInCollective(&t.Collectives[i])
	}
	for rank := range t.Ranks {
		f.settle(rank)
	}
	return f
}

// settle leaves a rank's waits such that none of one call overlap.
func (f *finder) settle(rank int) {
	waits := f.waits[rank]
	slices.SortStableFunc(waits, func(a, b wait) int {
		return cmp.Or(cmp.Compare(a.where.call, b.where.call), cmp.Compare(a.start, b.start), cmp.Compare(b.end, a.end))
	})
	kept, lost := waits[:0], make([]time.Duration, len(f.Ranks[rank].Calls))
	for _, w := range waits {
		if n := len(kept); n > 0 && kept[n-1].where == w.where {
			w.start = max(w.start, kept[n-1].end)
		}
		if w.length() >= shortestWait {
			kept = append(kept, w)
			f.shareOut(&w, lost)
			f.blocked[rank] = append(f.blocked[rank], interval{start: w.start, end: w.end})
		}
	}
	slices.SortStableFunc(kept, func(a, b wait) int { return cmp.Compare(a.end, b.end) })
	f.waits[rank], f.blocked[rank], f.lost[rank] = kept, merge(f.blocked[rank]), lost
}

// shareOut adds a wait to its call, or to the tests of its spin.
func (f *finder) shareOut(w *wait, lost []time.Duration) {
	r := &f.Ranks[w.where.rank]
	spin, found := r.SpinOf(w.where.call)
	if !found {
		lost[w.where.call] += w.length()
		return
	}
	for i := max(r.LastBegun(w.start), spin.First); i <= spin.Last && r.Calls[i].Start < w.end; i++ {
		lost[i] += max(min(r.Calls[i].End, w.end)-max(r.Calls[i].Start, w.start), 0)
	}
}

// endedBy returns the waits of a rank that have ended by some time.
func (f *finder) endedBy(rank int32, t time.Duration) []wait {
	waits := f.waits[rank]
	return waits[:sort.Search(len(waits), func(i int) bool { return waits[i].end > t })]
}

// waitedIn returns how long a rank waited within an interval.
func (f *finder) waitedIn(rank int32, start, end time.Duration) time.Duration {
	return covered(f.blocked[rank], end) - covered(f.blocked[rank], start)
}

func (f *finder) call(c callRef) *analyze.Call { return &f.Ranks[c.rank].Calls[c.call] }

func (f *finder) class(c callRef) format.Class { return f.Sites[f.call(c).Site].Class }

// waited notes that a call could not return in some interval, for want of the other side. A spin counts as its last call.
func (f *finder) waited(kind Kind, where callRef, other *analyze.Side, from, until time.Duration) {
	if where.call == analyze.None || until == analyze.Never {
		return
	}
	during := func(first, last int32) {
		calls := f.Ranks[where.rank].Calls
		if w := (wait{start: max(from, calls[first].Start), end: min(until, calls[last].End)}); w.length() >= shortestWait {
			w.kind, w.where, w.cause = kind, callRef{where.rank, last}, callRef{other.Rank, other.Starter}
			f.waits[where.rank] = append(f.waits[where.rank], w)
		}
	}
	switch class := f.class(where); {
	case f.RoleOf(where.rank, where.call).IsTest():
		for spin := range f.Ranks[where.rank].SpinsFor(where.call) {
			during(spin.First, spin.Last)
		}
	case class != format.Test && class != format.Start && class != format.CollectiveStart:
		during(where.call, where.call)
	}
}

func (f *finder) waitsForMessages() {
	for i := range f.Messages {
		m := &f.Messages[i]
		if !m.Whole() {
			continue
		}
		if m.Internal {
			f.waitInLibrary(m)
			continue
		}
		send, receive := &m.Send, &m.Receive
		f.waited(LateSender, callRef{receive.Rank, f.WaiterFor(receive)}, send, 0, send.Start)
		// The data of a large message waits for the receive, or until an idle receiver fetches it.
		fetched := m.Arrived != analyze.Never && m.Moved-m.Arrived >= shortestWait
		awaited := !m.Buffered || f.RoleOf(send.Rank, send.Noticer) == analyze.BufferFlush
		if awaited && receive.Start > send.Start && (send.Complete >= receive.Start || fetched) {
			f.waited(LateReceiver, callRef{send.Rank, f.WaiterFor(send)}, receive, 0, min(receive.Start, send.Complete))
		}
	}
	for _, probe := range f.Probes {
		m := &f.Messages[probe.Message]
		f.waited(LateSender, callRef{m.Receive.Rank, probe.Call}, &m.Send, 0, m.Send.Start)
	}
}

// inBackground returns a side as the program sees it, if it is of a collective that the library carries on with by itself, as it does
// for a file. It began with the call that asked for that, and holds up the call that waits when it completes.
func (f *finder) inBackground(side *analyze.Side) (_ analyze.Side, is bool) {
	r, starts := &f.Ranks[side.Rank], f.background[side.Rank]
	n := sort.Search(len(starts), func(i int) bool { return r.Calls[starts[i]].Start > side.Start })
	if n == 0 {
		return *side, false
	}
	if starter := (callRef{side.Rank, side.Starter}); starter.call != analyze.None && starter.call != starts[n-1] {
		if class := f.class(starter); class == format.Other || class == format.OneSided || class == format.FileAccess && !f.endsSplit(starter) {
			return *side, false
		}
	}
	seen := *side
	seen.Starter, seen.Noticer = starts[n-1], f.WaiterAt(side.Rank, side.Complete)
	return seen, true
}

func (f *finder) endsSplit(c callRef) bool {
	return strings.Contains(strings.ToLower(f.Sites[f.site(c)].Name), "end")
}

// waitInLibrary serves the calls that depend on messages of the library's, and not on collectives alone.
func (f *finder) waitInLibrary(m *analyze.Message) {
	if receive, is := f.inBackground(&m.Receive); is && !m.Step {
		send, _ := f.inBackground(&m.Send)
		f.waited(Imbalance, callRef{receive.Rank, receive.Noticer}, &send, receive.Start, send.Start)
		return
	}
	where := callRef{m.Receive.Rank, m.Receive.Noticer}
	if where.call == analyze.None {
		return
	}
	switch class := f.class(where); {
	case class == format.OneSided && !m.Step:
		f.waited(LateEpoch, where, &m.Send, 0, m.Send.Start)
	case class == format.FileAccess: // which works between its messages
		f.waited(Imbalance, where, &m.Send, m.Receive.Start, m.Send.Start)
	case class == format.OneSided, class == format.Other:
		f.waited(Imbalance, where, &m.Send, 0, m.Send.Start)
	}
}

// waitsInCollective charges each member to the last that came before its part was complete, since an
// algorithm may pass data through any. The ranks whose data it needs are charged first.
func (f *finder) waitsInCollective(c *analyze.Collective) {
	arrivals, byRank := make([]*analyze.Part, len(c.Parts)), map[int32]*analyze.Part{}
	inNeighborhood := c.Kind == format.NeighborAllgather || c.Kind == format.NeighborAlltoall
	fromRoot := c.Kind == format.Bcast || c.Kind == format.Scatter || c.Kind == format.Scatterv
	for i, id := range c.Parts {
		if arrivals[i] = &f.Parts[id]; arrivals[i].Internal {
			if side, is := f.inBackground(&arrivals[i].Side); is {
				arrivals[i] = new(*arrivals[i])
				arrivals[i].Side = side
			}
		}
		if inNeighborhood || fromRoot {
			byRank[arrivals[i].Rank] = arrivals[i]
		}
	}
	slices.SortStableFunc(arrivals, func(a, b *analyze.Part) int { return cmp.Compare(a.Start, b.Start) })
	for _, p := range arrivals {
		where, from, until := callRef{p.Rank, p.Noticer}, p.Start, p.Complete
		if until == analyze.Never && p.Blocking {
			where.call, until = p.Starter, f.Ranks[p.Rank].End
		}
		if until == analyze.Never {
			continue
		}
		waitFor := func(other *analyze.Part) {
			if other != nil && other.Start > from && other.Start <= until {
				f.waited(Imbalance, where, &other.Side, from, other.Start)
				from = other.Start
			}
		}
		lastOf := func(blocks []format.Block) *analyze.Part {
			last := p
			for _, b := range blocks {
				if other := byRank[f.Peer(p, b.Peer)]; other != nil && other.Start > last.Start && other.Start <= until {
					last = other
				}
			}
			return last
		}
		if inNeighborhood {
			waitFor(lastOf(p.Receives))
			waitFor(lastOf(p.Sends))
			continue
		}
		if fromRoot {
			waitFor(byRank[f.Peer(p, int(p.Root))])
		}
		if n := sort.Search(len(arrivals), func(i int) bool { return arrivals[i].Start > until }); n > 0 {
			waitFor(arrivals[n-1])
		}
	}
}
