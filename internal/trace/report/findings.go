package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
)

// A Kind is a way to lose time.
type Kind string

// The kinds.
const (
	LateSender   Kind = "late-sender"
	LateReceiver Kind = "late-receiver"
	Imbalance    Kind = "collective-imbalance"
	LateEpoch    Kind = "late-epoch"
	BuildUp      Kind = "unexpected-queue"
	SlowNotice   Kind = "slow-notice"
)

// A finding must cost some rank a hundredth of the run and, in real time, a
// millisecond. A build-up is reported for its depth alone.
const (
	leastShare = 100
	leastLoss  = time.Millisecond
	deepQueue  = 100
)

// A rank is named only if its part in a loss is at least a tenth of the largest.
const leastPart = 10

// A Finding sums the losses of one kind between two lines of the program.
type Finding struct {
	Kind    Kind          `json:"kind"`
	Title   string        `json:"title"`
	Lost    time.Duration `json:"lost_ns"` // by all ranks together
	Count   int64         `json:"count"`
	Where   Party         `json:"where"`
	Cause   Party         `json:"cause"`
	Worst   Instance      `json:"worst"`
	Origin  *Origin       `json:"origin,omitempty"`
	Depth   int32         `json:"depth,omitempty"` // of a build-up, at its peak
	Summary []string      `json:"summary"`
	Advice  string        `json:"advice"`
}

// A Party is the line at which time was lost, or the one that caused the loss.
type Party struct {
	Site
	Ranking
}

// A Ranking is the ranks that have a notable part in some time.
type Ranking struct {
	Ranks []int `json:"ranks"`
	// Chief is the rank with the largest part.
	Chief     int           `json:"chief_rank"`
	ChiefLost time.Duration `json:"chief_ns"`
}

// A sum is time, by whatever it is put down to.
type sum[K comparable] map[K]time.Duration

// largest returns the key with the most time, and of several the least.
func (s sum[K]) largest(compare func(a, b K) int) (key K) {
	most := time.Duration(math.MinInt64)
	for k, t := range s {
		if t > most || t == most && compare(k, key) < 0 {
			key, most = k, t
		}
	}
	return key
}

func rankingOf(byRank sum[int]) Ranking {
	r := Ranking{Chief: byRank.largest(cmp.Compare), Ranks: []int{}}
	r.ChiefLost = byRank[r.Chief]
	for _, rank := range slices.Sorted(maps.Keys(byRank)) {
		if byRank[rank] >= r.ChiefLost/leastPart {
			r.Ranks = append(r.Ranks, rank)
		}
	}
	return r
}

// name also points to the chief rank, if it stands out in the whole.
func (r Ranking) name(whole time.Duration) string {
	name := analyze.NameRanks(r.Ranks)
	if share := float64(r.ChiefLost) / float64(max(whole, 1)); len(r.Ranks) > 1 && share >= min(0.65, 4/float64(len(r.Ranks))) {
		name += fmt.Sprintf(" (%s of it rank %d)", percent(r.ChiefLost, whole), r.Chief)
	}
	return name
}

// An Instance is a single loss.
type Instance struct {
	Rank      int32         `json:"rank"`
	CauseRank int32         `json:"cause_rank"`
	Start     time.Duration `json:"start_ns"`
	Length    time.Duration `json:"length_ns"`
}

// An Origin is the call whose lateness reached much of a finding through other ranks.
type Origin struct {
	Site
	Rank int32 `json:"rank"`
}

// A callRef is a call of a rank, or analyze.None for the rank alone.
type callRef struct{ rank, call int32 }

type findingKey struct {
	kind         Kind
	where, cause int32 // sites
}

type tally struct {
	findingKey
	Finding
	byRank, byCause sum[int]
	byOrigin        sum[culprit]
	deepest         Instance // of a build-up: the stay of the message at its peak
}

// A collector gathers losses into findings.
type collector struct {
	*analyze.Trace
	index   map[findingKey]*tally
	tallies []*tally
}

func (c *collector) site(ref callRef) int32 {
	if ref.call == analyze.None {
		return analyze.None
	}
	return c.Ranks[ref.rank].Calls[ref.call].Site
}

func (c *collector) add(kind Kind, where, cause callRef, start, lost time.Duration) *tally {
	key := findingKey{kind, c.site(where), c.site(cause)}
	t := c.index[key]
	if t == nil {
		t = &tally{findingKey: key, byRank: sum[int]{}, byCause: sum[int]{}, byOrigin: sum[culprit]{}}
		c.index[key], c.tallies = t, append(c.tallies, t)
	}
	t.byRank[int(where.rank)] += lost
	t.byCause[int(cause.rank)] += lost
	if t.Count++; t.Count == 1 || lost > t.Worst.Length {
		t.Worst = Instance{where.rank, cause.rank, start, lost}
	}
	t.Lost += lost
	return t
}

// least returns what a loss must cost some rank to be reported.
func (c *collector) least() time.Duration {
	if c.Modelled {
		return c.Duration / leastShare
	}
	return max(c.Duration/leastShare, leastLoss)
}

// findings returns those that matter, the costliest first.
func (c *collector) findings() []Finding {
	findings := []Finding{}
	for _, t := range c.tallies {
		f := t.Finding
		f.Kind, f.Where, f.Cause = t.kind, Party{siteOf(c.Trace, t.where), rankingOf(t.byRank)}, Party{siteOf(c.Trace, t.cause), rankingOf(t.byCause)}
		if f.Kind == BuildUp {
			f.Worst = t.deepest
		}
		if f.Where.ChiefLost >= c.least() || f.Kind == BuildUp {
			f.describe()
			c.nameOrigin(&f, t.byOrigin)
			findings = append(findings, f)
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.Lost, a.Lost) })
	return findings
}

// nameOrigin says where the waits of a finding began, if that is mostly in one place that it does not name yet.
func (c *collector) nameOrigin(f *Finding, byOrigin sum[culprit]) {
	chief := byOrigin.largest(compareCulprits)
	if byOrigin[chief] <= f.Lost/2 || slices.Equal(f.Cause.Ranks, []int{int(chief.rank)}) {
		return
	}
	f.Origin = &Origin{c.siteOfActivity(chief.activity), chief.rank}
	f.Summary = append(f.Summary, fmt.Sprintf("%s of it began with rank %d, which %s",
		percent(byOrigin[chief], f.Lost), chief.rank, lateness(chief.doing, f.Origin.Site, false)))
}

func (f *Finding) describe() {
	say := func(where, cause string) {
		f.Summary = []string{fmt.Sprintf(where, f.Where.name(f.Lost), f.Where.Site), fmt.Sprintf(cause, f.Cause.name(f.Lost), f.Cause.Site)}
	}
	switch f.Kind {
	case LateSender:
		f.Title, f.Advice = "Late sender", "Send sooner, even out the work before the send, or receive with Irecv and compute meanwhile."
		say("%s waited in %s", "for %s to reach %s")
	case LateReceiver:
		f.Title, f.Advice = "Late receiver", "Post the receive sooner with Irecv, or send with Isend and wait later."
		say("%s waited in %s", "for %s to reach %s")
	case Imbalance:
		f.Title, f.Advice = "Imbalance at a collective", "Even out the work before the collective, or use its non-blocking form."
		say("%s waited in %s", "for %s to reach %s")
	case LateEpoch:
		f.Title, f.Advice = "Late Post or Complete", "Open and close the epoch sooner, or use locks, which need no call of the target."
		say("%s waited in %s", "for %s to reach %s")
	case BuildUp:
		f.Title = "Unexpected-queue build-up"
		f.Advice = "Each queued message takes memory and an extra copy. Post the receives first, or slow the sender with an occasional Ssend."
		say("%s had up to "+count(int64(f.Depth))+" messages queued for %s", "sent by %s with %s")
	case SlowNotice:
		f.Title = "Slow notice of completion"
		f.Advice = "Wait or test sooner. If the call was already waiting, the rank lacked a core."
		say("%s learnt of a completion late, in %s", "%s had started the request with %s")
	}
}
