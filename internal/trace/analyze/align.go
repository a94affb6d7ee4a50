package analyze

import (
	"cmp"
	"slices"
	"sort"
	"time"
)

// Clocks are aligned in three steps. Measured offsets put every process on the
// clock of rank 0. If a message then arrives before it left, whole clocks are
// moved forward. What drift leaves after that is repaired message by message.

// A shift is what to add to a clock when it reads at.
type shift struct{ at, by time.Duration }

// A clock is what a file says about its process's time.
type clock struct {
	probes []shift
	wall   time.Duration // its offset by the wall clocks, for want of probes
}

// before returns the index of the last shift up to t, or -1.
func before(shifts []shift, t time.Duration) int {
	return sort.Search(len(shifts), func(i int) bool { return shifts[i].at > t }) - 1
}

// tidy sorts the probes, and keeps time from running backward between them.
func (c *clock) tidy() {
	slices.SortStableFunc(c.probes, func(a, b shift) int { return cmp.Compare(a.at, b.at) })
	for i := 1; i < len(c.probes); i++ {
		last, this := c.probes[i-1], &c.probes[i]
		this.by = max(this.by, last.by-(this.at-last.at)/2)
	}
}

func (c *clock) common(t time.Duration) time.Duration {
	switch i := before(c.probes, t); {
	case len(c.probes) == 0:
		return t + c.wall
	case i < 0 || i == len(c.probes)-1:
		return t + c.probes[max(i, 0)].by
	default:
		a, b := c.probes[i], c.probes[i+1]
		return t + a.by + time.Duration(float64(b.by-a.by)*(float64(t-a.at)/float64(b.at-a.at)))
	}
}

func (t *Trace) align(clocks []clock) {
	if !t.Modelled {
		for i := range clocks {
			clocks[i].tidy()
		}
		t.retime(func(process int, at time.Duration) time.Duration { return clocks[process].common(at) })
		if t.moveWholeClocks(len(clocks)) {
			t.repairDrift(len(clocks))
		}
	}
	for i := range t.Messages {
		t.Messages[i].order()
	}
	t.startAtZero()
}

// retime changes every time through a function that keeps the order within a process.
func (t *Trace) retime(change func(process int, at time.Duration) time.Duration) {
	apply := func(rank int32, times ...*time.Duration) {
		for _, at := range times {
			if *at != Never {
				*at = change(t.Ranks[rank].process, *at)
			}
		}
	}
	for i := range t.Ranks {
		r, rank := &t.Ranks[i], int32(i)
		apply(rank, &r.Start, &r.End)
		for _, calls := range [][]Call{r.Calls, r.Regions} {
			for j := range calls {
				apply(rank, &calls[j].Start, &calls[j].End)
			}
		}
		for j := range r.Steps {
			r.Steps[j].Time = change(r.process, r.Steps[j].Time)
		}
	}
	for i := range t.Messages {
		m := &t.Messages[i]
		apply(m.Send.Rank, &m.Send.Start, &m.Send.Complete, &m.Send.Notice, &m.Moved)
		apply(m.Receive.Rank, &m.Receive.Start, &m.Receive.Complete, &m.Receive.Notice, &m.Arrived)
	}
	for i := range t.Parts {
		p := &t.Parts[i]
		apply(p.Rank, &p.Start, &p.Complete, &p.Notice)
	}
}

// crossing returns the two processes of a message that is seen to leave one and reach the other.
func (t *Trace) crossing(m *Message) (from, to int, ok bool) {
	if m.Send.Start == Never || m.Arrived == Never {
		return 0, 0, false
	}
	from, to = t.Ranks[m.Send.Rank].process, t.Ranks[m.Receive.Rank].process
	return from, to, from != to
}

// moveWholeClocks reports whether any message arrived before it left.
func (t *Trace) moveWholeClocks(processes int) bool {
	type link struct {
		from, to int
		fastest  time.Duration
	}
	var links []link
	index, early := map[[2]int]int{}, false
	for i := range t.Messages {
		m := &t.Messages[i]
		if from, to, ok := t.crossing(m); ok {
			flight := m.Arrived - m.Send.Start
			at, known := index[[2]int{from, to}]
			if !known {
				at = len(links)
				index[[2]int{from, to}], links = at, append(links, link{from, to, flight})
			}
			links[at].fastest, early = min(links[at].fastest, flight), early || flight < 0
		}
	}
	if !early {
		return false
	}
	const mostRounds = 64 // under drift no constant offsets may do
	ahead := make([]time.Duration, processes)
	for round, moved := 0, true; moved && round < mostRounds; round++ {
		moved = false
		for _, l := range links {
			if needed := min(ahead[l.from]-l.fastest, 4*longest); needed > ahead[l.to] {
				ahead[l.to], moved = needed, true
			}
		}
	}
	t.ClockCorrection = slices.Max(ahead) - slices.Min(ahead)
	t.retime(func(process int, at time.Duration) time.Duration { return at + ahead[process] })
	return true
}

// A repair is the logical clock of a process. An early arrival makes it jump
// forward; it then runs a thousandth slow until the real clock has caught up.
type repair struct {
	arrivals []int32 // not yet examined, in order
	jumps    []shift
	busy     bool
}

func (r *repair) corrected(t time.Duration) time.Duration {
	if i := before(r.jumps, t); i >= 0 {
		return t + max(0, r.jumps[i].by-(t-r.jumps[i].at)/1000)
	}
	return t
}

func (t *Trace) repairDrift(processes int) {
	repairs := make([]repair, processes)
	for i := range t.Messages {
		if _, to, ok := t.crossing(&t.Messages[i]); ok {
			repairs[to].arrivals = append(repairs[to].arrivals, int32(i))
		}
	}
	for i := range repairs {
		slices.SortFunc(repairs[i].arrivals, func(a, b int32) int {
			return cmp.Compare(t.Messages[a].Arrived, t.Messages[b].Arrived)
		})
	}
	var furthest time.Duration
	// settle examines a process's arrivals up to a time. To find one busy would
	// be a cycle of causes, which only equal or false times can make.
	var settle func(r *repair, until time.Duration)
	settle = func(r *repair, until time.Duration) {
		if r.busy {
			return
		}
		r.busy = true
		for ; len(r.arrivals) > 0 && t.Messages[r.arrivals[0]].Arrived <= until; r.arrivals = r.arrivals[1:] {
			m := &t.Messages[r.arrivals[0]]
			sender := &repairs[t.Ranks[m.Send.Rank].process]
			settle(sender, m.Send.Start)
			if left := min(sender.corrected(m.Send.Start), 16*longest); left > r.corrected(m.Arrived) {
				r.jumps, furthest = append(r.jumps, shift{m.Arrived, left - m.Arrived}), max(furthest, left-m.Arrived)
			}
		}
		r.busy = false
	}
	for i := range repairs {
		settle(&repairs[i], 16*longest)
	}
	t.ClockCorrection += furthest
	t.retime(func(process int, at time.Duration) time.Duration { return repairs[process].corrected(at) })
}

// order makes the steps of a message follow one another. A small message is
// gone before its sender records that it moved.
func (m *Message) order() {
	if m.Moved == Never {
		m.Moved = m.Send.Start
	}
	floor := m.Send.Start
	for _, at := range []*time.Duration{&m.Arrived, &m.Receive.Complete, &m.Receive.Notice} {
		if *at != Never {
			*at = max(*at, floor)
			floor = *at
		}
	}
	if m.Whole() {
		m.Moved = min(max(m.Moved, m.Send.Start), m.Receive.Complete)
	}
}

func (t *Trace) startAtZero() {
	first, last := Never, Never
	for i := range t.Ranks {
		if r := &t.Ranks[i]; r.Start != Never {
			if first == Never || r.Start < first {
				first = r.Start
			}
			last = max(last, r.End)
		}
	}
	t.Duration = last - first
	t.retime(func(_ int, at time.Duration) time.Duration { return at - first })
	for i := range t.Ranks {
		r := &t.Ranks[i]
		r.Start, r.End = max(r.Start, 0), max(r.End, 0)
	}
}
