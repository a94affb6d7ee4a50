package report

import (
	"cmp"
	"slices"
	"sort"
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
	waits   [][]wait          // by rank, in order of their end
	blocked [][]interval      // by rank: their union
	lost    [][]time.Duration // by rank and call: their sum
}

func newFinder(t *analyze.Trace) *finder {
	n := len(t.Ranks)
	f := &finder{
		collector: collector{Trace: t, index: map[findingKey]*tally{}},
		waits:     make([][]wait, n), blocked: make([][]interval, n), lost: make([][]time.Duration, n),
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
			kept, lost[w.where.call] = append(kept, w), lost[w.where.call]+w.length()
			f.blocked[rank] = append(f.blocked[rank], interval{start: w.start, end: w.end})
		}
	}
	slices.SortStableFunc(kept, func(a, b wait) int { return cmp.Compare(a.end, b.end) })
	f.waits[rank], f.blocked[rank], f.lost[rank] = kept, merge(f.blocked[rank]), lost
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

// waited notes that a call could not return in some interval, for want of the other side.
func (f *finder) waited(kind Kind, where callRef, other *analyze.Side, from, until time.Duration) {
	if where.call == analyze.None || until == analyze.Never {
		return
	}
	if class := f.class(where); class == format.Test || class == format.Start || class == format.CollectiveStart {
		return
	}
	c := f.call(where)
	if w := (wait{start: max(from, c.Start), end: min(until, c.End)}); w.length() >= shortestWait {
		w.kind, w.where, w.cause = kind, where, callRef{other.Rank, other.Starter}
		f.waits[where.rank] = append(f.waits[where.rank], w)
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
		f.waited(LateSender, f.noticerOf(receive), send, 0, send.Start)
		// The data of a large message waits for the receive, or until an idle receiver fetches it.
		fetched := m.Arrived != analyze.Never && m.Moved-m.Arrived >= shortestWait
		if receive.Start > send.Start && (send.Complete >= receive.Start || fetched) {
			f.waited(LateReceiver, f.noticerOf(send), receive, 0, min(receive.Start, send.Complete))
		}
	}
	for _, probe := range f.Probes {
		m := &f.Messages[probe.Message]
		f.waited(LateSender, callRef{m.Receive.Rank, probe.Call}, &m.Send, 0, m.Send.Start)
	}
}

// noticerOf returns the call that has found a side complete. None does for the messages
// of a partitioned operation, so there it is the wait in which the side completed.
func (f *finder) noticerOf(side *analyze.Side) callRef {
	if side.Noticer != analyze.None || side.Notice != analyze.Never {
		return callRef{side.Rank, side.Noticer}
	}
	c := callRef{side.Rank, f.lastBegun(side.Rank, side.Complete)}
	if c.call == analyze.None || f.class(c) != format.Wait || f.call(c).End < side.Complete {
		c.call = analyze.None
	}
	return c
}

// lastBegun returns the newest call of a rank that started before some time, or None.
func (f *finder) lastBegun(rank int32, t time.Duration) int32 {
	calls := f.Ranks[rank].Calls
	return int32(sort.Search(len(calls), func(i int) bool { return calls[i].Start >= t })) - 1
}

// waitInLibrary serves the calls that depend on messages of the library's, and not on collectives alone.
func (f *finder) waitInLibrary(m *analyze.Message) {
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
		if arrivals[i] = &f.Parts[id]; inNeighborhood || fromRoot {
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
