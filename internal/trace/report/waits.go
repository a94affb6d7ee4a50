package report

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
)

// shortestWait is the least that counts. Any call may take this long.
const shortestWait = time.Microsecond

// A finder looks for losses. A call that waits for several ranks is charged to the latest alone.
type finder struct {
	collector
	lost    [][]time.Duration // by rank and call, from the call's start
	causes  [][]callRef       // likewise, where it was charged
	awaited [][]interval      // by rank: when others waited for it
}

var nobody = callRef{analyze.None, analyze.None}

type interval struct {
	start, end time.Duration
	before     time.Duration // the length of the intervals before it, once merged
}

// find returns the findings, and how long each call of each rank waited for another.
func find(t *analyze.Trace) ([]Finding, [][]time.Duration) {
	f := &finder{collector: collector{Trace: t, index: map[findingKey]*tally{}}, awaited: make([][]interval, len(t.Ranks))}
	for i := range t.Ranks {
		n := len(t.Ranks[i].Calls)
		f.lost, f.causes = append(f.lost, make([]time.Duration, n)), append(f.causes, slices.Repeat([]callRef{nobody}, n))
	}
	f.eachWait(func(_ Kind, where, _ callRef, length time.Duration) {
		f.lost[where.rank][where.call] = max(f.lost[where.rank][where.call], length)
	})
	f.eachWait(func(kind Kind, where, cause callRef, length time.Duration) {
		if length == f.lost[where.rank][where.call] && f.causes[where.rank][where.call] == nobody {
			f.charge(kind, where, cause, length)
		}
	})
	f.imbalance()
	f.buildUp()
	f.slowNotice()
	findings := f.findings()
	for i := range first(findings) {
		f.followBack(&findings[i])
	}
	return findings, f.lost
}

// followBack finds where the worst wait of a finding began: a rank is often late
// only because it waited for another, which waited for a third.
func (f *finder) followBack(finding *Finding) {
	if finding.Kind == BuildUp || finding.Kind == SlowNotice {
		return
	}
	worst := finding.Worst
	origin, seen := nobody, map[int32]bool{worst.Rank: true}
	for rank := worst.CauseRank; !seen[rank]; rank = origin.rank {
		seen[rank] = true
		cause := f.mainCause(rank, worst.Start, worst.Start+worst.Length)
		if cause == nobody {
			break
		}
		origin = cause
	}
	if origin != nobody && origin.rank != worst.Rank && origin.rank != worst.CauseRank {
		finding.Origin = &Origin{siteOf(f.Trace, f.site(origin)), origin.rank}
		finding.Summary = append(finding.Summary, fmt.Sprintf("at worst, rank %d was itself held up, by rank %d coming late to %s",
			worst.CauseRank, origin.rank, finding.Origin.Site))
	}
}

// mainCause returns whom a rank waited for during over half of an interval, or nobody.
func (f *finder) mainCause(rank int32, start, end time.Duration) callRef {
	calls := f.Ranks[rank].Calls
	for i := sort.Search(len(calls), func(i int) bool { return calls[i].Start >= end }) - 1; i >= 0 && calls[i].End > start; i-- {
		if min(calls[i].Start+f.lost[rank][i], end)-max(calls[i].Start, start) > (end-start)/2 {
			return f.causes[rank][i]
		}
	}
	return nobody
}

func (f *finder) call(c callRef) *analyze.Call { return &f.Ranks[c.rank].Calls[c.call] }

func (f *finder) class(c callRef) format.Class { return f.Sites[f.call(c).Site].Class }

func (f *finder) charge(kind Kind, where, cause callRef, length time.Duration) {
	start := f.call(where).Start
	f.lost[where.rank][where.call], f.causes[where.rank][where.call] = length, cause
	f.add(kind, where, cause, start, length)
	if cause.rank != where.rank {
		f.awaited[cause.rank] = append(f.awaited[cause.rank], interval{start: start, end: start + length})
	}
}

// eachWait visits the calls that blocked until the other side of a message started.
func (f *finder) eachWait(visit func(kind Kind, where, cause callRef, length time.Duration)) {
	waited := func(kind Kind, where callRef, other *analyze.Side, until time.Duration) {
		if where.call == analyze.None || until == analyze.Never {
			return
		}
		if class := f.class(where); class == format.Send || class == format.Receive || class == format.Wait {
			if c := f.call(where); min(until, c.End)-c.Start >= shortestWait {
				visit(kind, where, callRef{other.Rank, other.Starter}, min(until, c.End)-c.Start)
			}
		}
	}
	for i := range f.Messages {
		m := &f.Messages[i]
		if m.Internal || !m.Whole() {
			continue
		}
		send, receive := &m.Send, &m.Receive
		waited(LateSender, callRef{receive.Rank, receive.Noticer}, send, send.Start)
		// The data of a large message waits for the receive, or until an idle receiver fetches it.
		fetched := m.Arrived != analyze.Never && m.Moved-m.Arrived >= shortestWait
		if receive.Start > send.Start && (send.Complete >= receive.Start || fetched) {
			waited(LateReceiver, callRef{send.Rank, send.Noticer}, receive, min(receive.Start, send.Complete))
		}
	}
	for _, probe := range f.Probes {
		m := &f.Messages[probe.Message]
		waited(LateSender, callRef{m.Receive.Rank, probe.Call}, &m.Send, m.Send.Start)
	}
}

// imbalance charges each member of a collective to the last that came before it
// left. That also suits a broadcast or a reduction, which some leave early.
func (f *finder) imbalance() {
	operations := make([][]callRef, len(f.Collectives))
	for _, p := range f.Parts {
		if p.Blocking && p.Starter != analyze.None {
			operations[p.Collective] = append(operations[p.Collective], callRef{p.Rank, p.Starter})
		}
	}
	for _, members := range operations {
		slices.SortFunc(members, func(a, b callRef) int { return cmp.Compare(f.call(a).Start, f.call(b).Start) })
		for _, member := range members {
			c := f.call(member)
			last := members[sort.Search(len(members), func(i int) bool { return f.call(members[i]).Start > c.End })-1]
			if length := f.call(last).Start - c.Start; length >= shortestWait && f.class(member) == format.Collective {
				f.charge(Imbalance, member, last, length)
			}
		}
	}
}

// buildUp counts the messages that joined a deep queue. They cost the time that
// their receives took to find and copy them.
func (f *finder) buildUp() {
	for i := range f.Messages {
		m := &f.Messages[i]
		if m.Depth < deepQueue || m.Send.Start == analyze.Never {
			continue
		}
		var cost time.Duration
		if m.Whole() {
			cost = m.Receive.Complete - m.Receive.Start
		}
		t := f.add(BuildUp, callRef{m.Receive.Rank, m.Receive.Starter}, callRef{m.Send.Rank, m.Send.Starter}, m.Arrived, cost)
		if m.Depth > t.Depth {
			t.Depth = m.Depth
			t.deepest = Instance{m.Receive.Rank, m.Send.Rank, m.Arrived, max(m.Receive.Start, m.Arrived) - m.Arrived}
		}
	}
}

// slowNotice looks at the time from the last completion that a call reports to
// the report. All of it is lost if the program was waiting or polling. If it was
// computing, that is overlap, and lost only while others waited for this rank.
func (f *finder) slowNotice() {
	for i := range f.awaited {
		f.awaited[i] = merge(f.awaited[i])
	}
	last := make([][]*analyze.Side, len(f.Ranks))
	f.eachNotice(func(side *analyze.Side, _ bool) {
		if last[side.Rank] == nil {
			last[side.Rank] = make([]*analyze.Side, len(f.Ranks[side.Rank].Calls))
		}
		if known := &last[side.Rank][side.Noticer]; *known == nil || side.Complete >= (*known).Complete {
			*known = side
		}
	})
	steps := f.collectiveSteps()
	f.eachNotice(func(side *analyze.Side, received bool) {
		if last[side.Rank][side.Noticer] != side {
			return
		}
		where := callRef{side.Rank, side.Noticer}
		waitingFrom := min(max(f.call(where).Start, side.Complete), side.Notice)
		lost := side.Notice - waitingFrom
		if n, _ := slices.BinarySearch(steps[side.Rank], side.Notice+1); n > 0 { // it may have waited for a collective too
			lost = min(lost, side.Notice-steps[side.Rank][n-1])
		}
		if f.polls(where) {
			lost = side.Notice - side.Complete
		} else if received {
			lost += covered(f.awaited[side.Rank], waitingFrom) - covered(f.awaited[side.Rank], side.Complete)
		}
		if lost >= shortestWait {
			f.add(SlowNotice, where, callRef{side.Rank, side.Starter}, side.Complete, lost)
		}
	})
}

// collectiveSteps returns when the library's own messages completed, by rank and in order.
func (f *finder) collectiveSteps() [][]time.Duration {
	steps := make([][]time.Duration, len(f.Ranks))
	for i := range f.Messages {
		if m := &f.Messages[i]; m.Internal && m.Whole() && m.Send.Complete != analyze.Never {
			steps[m.Send.Rank] = append(steps[m.Send.Rank], m.Send.Complete)
			steps[m.Receive.Rank] = append(steps[m.Receive.Rank], m.Receive.Complete)
		}
	}
	for _, times := range steps {
		slices.Sort(times)
	}
	return steps
}

func (f *finder) eachNotice(visit func(side *analyze.Side, received bool)) {
	for i := range f.Messages {
		m := &f.Messages[i]
		for _, side := range []*analyze.Side{&m.Send, &m.Receive} {
			if !m.Internal && side.Noticer != analyze.None && side.Complete != analyze.Never && side.Notice >= side.Complete {
				visit(side, side == &m.Receive)
			}
		}
	}
}

// polls reports whether a call is a test that repeats the rank's previous call.
func (f *finder) polls(c callRef) bool {
	return f.class(c) == format.Test && c.call > 0 && f.site(callRef{c.rank, c.call - 1}) == f.site(c)
}

// merge returns the union of intervals, in order.
func merge(intervals []interval) []interval {
	slices.SortFunc(intervals, func(a, b interval) int { return cmp.Compare(a.start, b.start) })
	merged := intervals[:0]
	var union cover
	for _, s := range intervals {
		if s.end > union.until {
			merged = append(merged, interval{max(s.start, union.until), s.end, union.total})
			union.add(s.start, s.end)
		}
	}
	return merged
}

// covered returns how much of the time up to t lies in merged intervals.
func covered(intervals []interval, t time.Duration) time.Duration {
	i := sort.Search(len(intervals), func(i int) bool { return intervals[i].start > t }) - 1
	if i < 0 {
		return 0
	}
	return intervals[i].before + min(t, intervals[i].end) - intervals[i].start
}
