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

// A rank is often late only because it waited for another, which waited for a third. So each wait
// is traced back. Since the two ranks were last in step, the late one has either been busy for longer, and
// then the wait began in the activity where it was so most; or it has waited for longer, and then
// the wait began where the longest of those waits did.

// A Cause sums the waits that began in one activity, however many ranks passed them on.
type Cause struct {
	Party
	Doing   Doing         `json:"doing"`
	After   *Site         `json:"after,omitempty"`  // the call that the computing follows
	Region  string        `json:"region,omitempty"` // the innermost
	Title   string        `json:"title"`
	Lost    time.Duration `json:"lost_ns"` // by all ranks together
	Waiters Party         `json:"waiters"` // at the call where they lost most
	Worst   Instance      `json:"worst"`
	Summary []string      `json:"summary"`
}

// A culprit is a rank in an activity.
type culprit struct {
	activity
	rank int32
}

func compareCulprits(a, b culprit) int {
	return cmp.Or(cmp.Compare(a.rank, b.rank), compareActivities(a.activity, b.activity))
}

// A delay is the stretch of a rank in which a wait began.
type delay struct {
	stretch
	rank int32
}

// A tracer traces the waits of a run back, in order of their end.
type tracer struct {
	*finder
	inStep  map[[2]int32]time.Duration // when one of two ranks last waited for the other
	members map[int32]map[int32]bool   // by communicator

	// stepsPerNanosecond shares a bounded effort among the waits by their length, since
	// between two meetings of a pair one rank may have served all the others.
	stepsPerNanosecond float64
	excess             sum[activity]
	longest            map[activity]stretch
}

const (
	leastSteps   = 32 // that are looked at for any wait
	stepsPerCall = 8
	spareSteps   = 1 << 20
)

func (t *tracer) steps(w *wait) int {
	return leastSteps + int(t.stepsPerNanosecond*float64(w.length()))
}

// traceBack gives every wait its origin, and returns them all.
func (f *finder) traceBack() (all []*wait) {
	steps, waiting := spareSteps, 0.0
	for rank, waits := range f.waits {
		steps += stepsPerCall * len(f.Ranks[rank].Calls)
		for i := range waits {
			all, waiting = append(all, &waits[i]), waiting+float64(waits[i].length())
		}
	}
	slices.SortStableFunc(all, func(a, b *wait) int { return cmp.Compare(a.end, b.end) })
	t := &tracer{f, map[[2]int32]time.Duration{}, map[int32]map[int32]bool{}, float64(steps) / waiting, sum[activity]{}, map[activity]stretch{}}
	for _, w := range all {
		pair := [2]int32{min(w.where.rank, w.cause.rank), max(w.where.rank, w.cause.rank)}
		since := min(max(t.inStep[pair], t.lastMet(w)), w.start)
		if w.origin = t.inherited(w, since); w.origin == nil {
			w.origin = t.ownDelay(w, since)
		}
		t.inStep[pair] = w.end
	}
	return all
}

// lastMet returns when a collective that holds all its members last had both ranks of a wait, or 0.
func (t *tracer) lastMet(w *wait) time.Duration {
	parts := t.Ranks[w.where.rank].Parts
	parts = parts[:sort.Search(len(parts), func(i int) bool { return t.Parts[parts[i]].Start > w.start })]
	for _, id := range slices.Backward(parts[max(len(parts)-leastSteps, 0):]) {
		switch p := &t.Parts[id]; t.Collectives[p.Collective].Kind {
		case format.Barrier, format.Allreduce, format.Allgather, format.Allgatherv, format.Alltoall, format.ReduceScatter, format.SparseExchange:
			if p.Blocking && p.Complete != analyze.Never && p.Complete <= w.start && t.isMember(p.Communicator, w.cause.rank) {
				return p.Complete
			}
		}
	}
	return 0
}

func (t *tracer) isMember(communicator, rank int32) bool {
	c := &t.Communicators[communicator]
	if c.Size == len(t.Ranks) {
		return true
	}
	if t.members[communicator] == nil {
		t.members[communicator] = map[int32]bool{}
		for _, member := range c.Ranks {
			t.members[communicator][member] = true
		}
	}
	return t.members[communicator][rank]
}

// inherited returns the origin of the late rank's longest wait, if its waiting explains most of w.
func (t *tracer) inherited(w *wait, since time.Duration) (origin *delay) {
	if t.waitedIn(w.cause.rank, since, w.end)-t.waitedIn(w.where.rank, since, w.start) <= w.length()/2 {
		return nil
	}
	var longest time.Duration
	waits := t.endedBy(w.cause.rank, w.end)
	for i := len(waits) - 1; i >= max(len(waits)-t.steps(w), 0) && waits[i].end > since; i-- {
		if length := waits[i].end - max(waits[i].start, since); length > longest && waits[i].origin != nil {
			origin, longest = waits[i].origin, length
		}
	}
	return origin
}

// ownDelay returns the longest stretch of the activity in which the late rank has outlasted the other most.
func (t *tracer) ownDelay(w *wait, since time.Duration) *delay {
	clear(t.excess)
	clear(t.longest)
	left := t.steps(w)
	for s := range t.stretches(w.cause.rank, since, w.end) {
		t.excess[s.activity] += t.busyIn(w.cause.rank, s)
		if known := t.longest[s.activity]; s.end-s.start > known.end-known.start {
			t.longest[s.activity] = s
		}
		if left--; left == 0 {
			break
		}
	}
	left = t.steps(w)
	for s := range t.stretches(w.where.rank, since, w.start) {
		if _, shared := t.excess[s.activity]; shared {
			t.excess[s.activity] -= t.busyIn(w.where.rank, s)
		}
		if left--; left == 0 {
			break
		}
	}
	return &delay{t.longest[t.excess.largest(compareActivities)], w.cause.rank}
}

type causeTally struct {
	lost             time.Duration
	byRank, byWaiter sum[int]
	byAfter, byWhere sum[int32]
	worst            map[int32]*wait // by the rank that it began with
}

// causes charges each wait to a finding, and returns the causes that matter, the costliest first.
func (f *finder) causes() []Cause {
	tallies, order := map[activity]*causeTally{}, []activity{}
	for _, w := range f.traceBack() {
		origin, length := w.origin, w.length()
		f.add(w.kind, w.where, w.cause, w.start, length).byOrigin[culprit{origin.activity, origin.rank}] += length
		t := tallies[origin.activity]
		if t == nil {
			t = &causeTally{0, sum[int]{}, sum[int]{}, sum[int32]{}, sum[int32]{}, map[int32]*wait{}}
			tallies[origin.activity], order = t, append(order, origin.activity)
		}
		if worst := t.worst[origin.rank]; worst == nil || length > worst.length() {
			t.worst[origin.rank] = w
		}
		t.lost += length
		t.byRank[int(origin.rank)] += length
		t.byWaiter[int(w.where.rank)] += length
		t.byAfter[origin.after] += length
		t.byWhere[f.site(w.where)] += length
	}
	causes := []Cause{}
	for _, a := range order {
		if c := f.causeOf(a, tallies[a]); c.Waiters.ChiefLost >= f.least() {
			causes = append(causes, c)
		}
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(b.Lost, a.Lost) })
	return causes
}

func (f *finder) causeOf(a activity, t *causeTally) Cause {
	c := Cause{
		Party: Party{f.siteOfActivity(a), rankingOf(t.byRank)}, Doing: a.doing, Lost: t.lost,
		Waiters: Party{siteOf(f.Trace, t.byWhere.largest(cmp.Compare)), rankingOf(t.byWaiter)},
	}
	worst := t.worst[int32(c.Chief)]
	c.Worst, c.Region = Instance{worst.where.rank, worst.origin.rank, worst.start, worst.length()}, f.regionOf(worst.origin)
	if after := t.byAfter.largest(cmp.Compare); after != analyze.None {
		c.After = new(siteOf(f.Trace, after))
	}
	c.describe()
	return c
}

// regionOf names the innermost region that holds most of a delay, or none.
func (f *finder) regionOf(d *delay) string {
	for _, region := range slices.Backward(f.Ranks[d.rank].Regions) {
		if min(region.End, d.end)-max(region.Start, d.start) > (d.end-d.start)/2 {
			return f.Sites[region.Site].Name
		}
	}
	return ""
}

func (c *Cause) describe() {
	c.Title = "R" + c.name(c.Lost)[1:] + " " + lateness(c.Doing, c.Site, len(c.Ranks) > 1)
	var during string
	switch {
	case c.After != nil:
		during = "computing after " + c.After.String()
	case c.Doing == Computing:
		during = "computing since the start"
	}
	if c.Region != "" {
		during = fmt.Sprintf(`in region "%s"%s`, c.Region, prefixed(", ", during))
	}
	if during != "" {
		c.Summary = append(c.Summary, during)
	}
	c.Summary = append(c.Summary, fmt.Sprintf("%s waited, most of all in %s", c.Waiters.name(c.Lost), c.Waiters.Site))
	if len(c.Ranks) > 1 && slices.Contains(c.Waiters.Ranks, c.Chief) && c.ChiefLost < c.Lost*2/3 {
		why := "the load moves about"
		if c.Doing == Calling {
			why = "their data is slow to move"
		}
		c.Summary = append(c.Summary, "the ranks are late by turns: "+why+", or they share cores")
	}
}

func prefixed(prefix, text string) string {
	if text == "" {
		return ""
	}
	return prefix + text
}

// lateness says what one rank or several did to keep others waiting.
func lateness(doing Doing, site Site, several bool) string {
	verb := "is"
	if several {
		verb = "are"
	}
	switch doing {
	case Computing:
		return verb + " late to " + site.String()
	case Calling:
		return verb + " slow in " + site.String()
	case Starting:
		return verb + " late to start"
	}
	return verb + " late, outside any traced call"
}
