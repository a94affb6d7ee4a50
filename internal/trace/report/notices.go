package report

import (
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
)

// buildUp counts the messages that joined a deep queue. They cost the time that
// their receives took to find and copy them.
func (f *finder) buildUp() {
	for i := range f.Messages {
		m := &f.Messages[i]
		if m.Depth < deepQueue || m.Internal || m.Send.Start == analyze.Never {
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
	awaited := f.awaited()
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
			lost += covered(awaited[side.Rank], waitingFrom) - covered(awaited[side.Rank], side.Complete)
		}
		if lost >= shortestWait {
			f.add(SlowNotice, where, callRef{side.Rank, side.Starter}, side.Complete, lost)
		}
	})
}

// awaited returns, by rank, when others waited for it.
func (f *finder) awaited() [][]interval {
	awaited := make([][]interval, len(f.Ranks))
	for _, waits := range f.waits {
		for _, w := range waits {
			if w.cause.rank != w.where.rank {
				awaited[w.cause.rank] = append(awaited[w.cause.rank], interval{start: w.start, end: w.end})
			}
		}
	}
	for i := range awaited {
		awaited[i] = merge(awaited[i])
	}
	return awaited
}

// collectiveSteps returns when collectives and the library's own messages completed, by rank and in order.
func (f *finder) collectiveSteps() [][]time.Duration {
	steps := make([][]time.Duration, len(f.Ranks))
	for i := range f.Messages {
		if m := &f.Messages[i]; m.Internal && m.Whole() && m.Send.Complete != analyze.Never {
			steps[m.Send.Rank] = append(steps[m.Send.Rank], m.Send.Complete)
			steps[m.Receive.Rank] = append(steps[m.Receive.Rank], m.Receive.Complete)
		}
	}
	for i := range f.Parts {
		steps[f.Parts[i].Rank] = append(steps[f.Parts[i].Rank], f.Parts[i].Complete)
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
