package report

import (
	"cmp"
	"iter"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
)

// Doing sorts what a rank does, apart from waiting for another.
type Doing string

// The sorts.
const (
	Starting  Doing = "starting"  // the run has begun, and this rank has not
	Computing Doing = "computing" // on the way to a call
	Calling   Doing = "call"
	Ending    Doing = "ending" // computing after the last call
)

// An activity is a sort of doing at a site, which is None for Starting and Ending.
type activity struct {
	doing Doing
	site  int32
}

func compareActivities(a, b activity) int {
	return cmp.Or(cmp.Compare(a.site, b.site), cmp.Compare(a.doing, b.doing))
}

// A stretch is one occasion of an activity.
type stretch struct {
	activity
	start, end time.Duration
	after      int32 // the site of the call before, or None
}

// stretches goes backward through an interval of a rank. Where calls overlap, the newest counts.
func (f *finder) stretches(rank int32, start, end time.Duration) iter.Seq[stretch] {
	return func(yield func(stretch) bool) {
		r, left := &f.Ranks[rank], end
		reach := func(a activity, from time.Duration, after int32) bool {
			s := stretch{a, max(from, start), left, after}
			left = min(left, s.start)
			return (s.end <= s.start || yield(s)) && left > start
		}
		leadingTo := func(call int32) activity {
			if int(call) == len(r.Calls) {
				return activity{Ending, analyze.None}
			}
			return activity{Computing, r.Calls[call].Site}
		}
		for i := r.LastBegun(end); i >= 0; i-- {
			if c := &r.Calls[i]; !reach(leadingTo(i+1), c.End, c.Site) || !reach(activity{Calling, c.Site}, c.Start, analyze.None) {
				return
			}
		}
		if reach(leadingTo(0), r.Start, analyze.None) {
			reach(activity{Starting, analyze.None}, 0, analyze.None)
		}
	}
}

// busyIn returns the length of a stretch less the waits in it.
func (f *finder) busyIn(rank int32, s stretch) time.Duration {
	if s.doing != Calling {
		return s.end - s.start
	}
	return s.end - s.start - f.waitedIn(rank, s.start, s.end)
}

func (c *collector) siteOfActivity(a activity) Site {
	if a.site == analyze.None {
		return Site{}
	}
	return siteOf(c.Trace, a.site)
}

// An Activity sums one thing that ranks do: a call, or the computing that leads to it.
type Activity struct {
	Site
	Doing  Doing         `json:"doing"`
	What   string        `json:"what"`
	OnPath time.Duration `json:"on_path_ns"` // on the critical path
	Ranks  []int         `json:"ranks"`      // on which the path spends that time
	On     string        `json:"on"`         // their name
	Mean   time.Duration `json:"mean_ns"`    // over all ranks, without waits

	withWaits time.Duration // likewise
}

func describeActivity(doing Doing, site Site) string {
	switch doing {
	case Starting:
		return "starting up"
	case Computing:
		return "computing before " + site.Name
	case Ending:
		return "computing after the last call"
	}
	return "in " + site.Name
}

// A leg is a piece of the critical path on one rank.
type leg struct {
	rank       int32
	start, end time.Duration
}

// criticalPath goes back from the rank that ends last. At the end of a wait, it crosses to the rank that was waited for.
func (f *finder) criticalPath() (path []leg) {
	var at leg
	for rank := range f.Ranks {
		if f.Ranks[rank].End > at.end {
			at = leg{rank: int32(rank), end: f.Ranks[rank].End}
		}
	}
	unseen := slices.Clone(f.waits) // so that waits which end at the same time cannot make a cycle
	for {
		waits := unseen[at.rank][:min(len(unseen[at.rank]), len(f.endedBy(at.rank, at.end)))]
		if len(waits) == 0 {
			return append(path, at)
		}
		last := &waits[len(waits)-1]
		unseen[at.rank], path = waits[:len(waits)-1], append(path, leg{at.rank, last.end, at.end})
		at = leg{rank: last.cause.rank, end: last.end}
	}
}

func (r *Report) sumActivities(f *finder) {
	type tally struct {
		busy, all, onPath time.Duration
		byRank            sum[int]
	}
	tallies, order := map[activity]*tally{}, []activity{}
	of := func(a activity) *tally {
		t := tallies[a]
		if t == nil {
			t = &tally{byRank: sum[int]{}}
			tallies[a], order = t, append(order, a)
		}
		return t
	}
	var traced time.Duration
	for rank := range int32(len(f.Ranks)) {
		if f.Ranks[rank].Host != analyze.None {
			traced++
		}
		for s := range f.stretches(rank, 0, f.Ranks[rank].End) {
			t := of(s.activity)
			t.busy, t.all = t.busy+f.busyIn(rank, s), t.all+s.end-s.start
		}
	}
	for _, l := range r.path {
		for s := range f.stretches(l.rank, l.start, l.end) {
			t := of(s.activity)
			t.onPath += s.end - s.start
			t.byRank[int(l.rank)] += s.end - s.start
		}
	}
	slices.SortFunc(order, compareActivities)
	r.CriticalPath, traced = []Activity{}, max(traced, 1)
	for _, key := range order {
		t, site := tallies[key], f.siteOfActivity(key)
		a := Activity{Site: site, Doing: key.doing, What: describeActivity(key.doing, site), OnPath: t.onPath, Mean: t.busy / traced, withWaits: t.all / traced}
		if a.OnPath > 0 {
			ranking := rankingOf(t.byRank)
			a.Ranks, a.On = ranking.Ranks, ranking.name(a.OnPath)
			r.CriticalPath = append(r.CriticalPath, a)
		}
		r.activities = append(r.activities, a)
	}
	slices.SortStableFunc(r.CriticalPath, func(a, b Activity) int { return cmp.Compare(b.OnPath, a.OnPath) })
}
