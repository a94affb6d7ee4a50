package report

import (
	"cmp"
	"fmt"
	"maps"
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
	Ranks []int `json:"ranks"`
	// Chief is the rank with the largest part in the loss.
	Chief     int           `json:"chief_rank"`
	ChiefLost time.Duration `json:"chief_ns"`
}

// An Instance is a single loss.
type Instance struct {
	Rank      int32         `json:"rank"`
	CauseRank int32         `json:"cause_rank"`
	Start     time.Duration `json:"start_ns"`
	Length    time.Duration `json:"length_ns"`
}

// An Origin is the call whose lateness reached the worst instance through other ranks.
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
	byRank, byCause map[int]time.Duration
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
		t = &tally{findingKey: key, byRank: map[int]time.Duration{}, byCause: map[int]time.Duration{}}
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

func (c *collector) party(site int32, byRank map[int]time.Duration) Party {
	p := Party{Site: siteOf(c.Trace, site), Ranks: slices.Sorted(maps.Keys(byRank))}
	p.Chief = slices.MaxFunc(p.Ranks, func(a, b int) int { return cmp.Compare(byRank[a], byRank[b]) })
	p.ChiefLost = byRank[p.Chief]
	return p
}

// findings returns those that matter, the costliest first.
func (c *collector) findings() []Finding {
	least := c.Duration / leastShare
	if !c.Modelled {
		least = max(least, leastLoss)
	}
	findings := []Finding{}
	for _, t := range c.tallies {
		f := t.Finding
		f.Kind, f.Where, f.Cause = t.kind, c.party(t.where, t.byRank), c.party(t.cause, t.byCause)
		if f.Kind == BuildUp {
			f.Worst = t.deepest
		}
		if f.Where.ChiefLost >= least || f.Kind == BuildUp {
			f.describe()
			findings = append(findings, f)
		}
	}
	slices.SortStableFunc(findings, func(a, b Finding) int { return cmp.Compare(b.Lost, a.Lost) })
	return findings
}

func (f *Finding) describe() {
	say := func(where, cause string) {
		f.Summary = []string{fmt.Sprintf(where, f.name(f.Where), f.Where.Site), fmt.Sprintf(cause, f.name(f.Cause), f.Cause.Site)}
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

// name also points to the chief rank, if it stands out.
func (f *Finding) name(p Party) string {
	name := analyze.NameRanks(p.Ranks)
	if share := float64(p.ChiefLost) / float64(max(f.Lost, 1)); len(p.Ranks) > 1 && share >= min(0.65, 4/float64(len(p.Ranks))) {
		name += fmt.Sprintf(" (%s of it rank %d)", percent(p.ChiefLost, f.Lost), p.Chief)
	}
	return name
}
