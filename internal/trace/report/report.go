// Package report says where the time of a traced run went: as text, as JSON and as a web page.
package report

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
	"github.com/navette-mpi/navette/internal/trace/replay"
)

// Format is the version of the JSON. Fields may be added without raising it.
const Format = 1

// A Report is the summary of a run. docs/reference/formats.md describes its JSON.
type Report struct {
	Format          int             `json:"format"`
	Program         string          `json:"program"`
	Modelled        bool            `json:"modelled"`
	Hosts           []string        `json:"hosts"`
	Events          int64           `json:"events"`
	Duration        time.Duration   `json:"duration_ns"`
	ClockCorrection time.Duration   `json:"clock_correction_ns"`
	Warnings        []string        `json:"warnings"`
	Causes          []Cause         `json:"causes"`
	Findings        []Finding       `json:"findings"`
	CriticalPath    []Activity      `json:"critical_path"`
	Efficiency      *Efficiency     `json:"efficiency,omitempty"`
	Outlook         *replay.Outlook `json:"outlook,omitempty"`
	Comparison      *Comparison     `json:"comparison,omitempty"`
	Unfinished      []Unfinished    `json:"unfinished"`
	Calls           []Line          `json:"calls"`
	Regions         []Line          `json:"regions"`
	Messages        Traffic         `json:"messages"`
	Sizes           []Size          `json:"sizes"`
	Ranks           []Rank          `json:"ranks"`
	Matrix          []Pair          `json:"matrix"`

	trace      *analyze.Trace
	lost       [][]time.Duration // by rank and call: how long it waited for another rank
	activities []Activity        // all of them
	path       []leg             // the critical path, from its end
}

// A Site is a call or a region at a line of the program.
type Site struct {
	Name     string `json:"name"`
	File     string `json:"file"`
	Line     int    `json:"line"`
	Function string `json:"function"`
	Place    string `json:"place"` // the file's base name and the line
}

// A Line sums the calls of a site over all ranks.
type Line struct {
	Site
	Count   int64         `json:"count"`
	Total   time.Duration `json:"total_ns"`
	Longest time.Duration `json:"longest_ns"`
	Waiting time.Duration `json:"waiting_ns"`
}

// Unfinished names the ranks whose trace ends inside a call.
type Unfinished struct {
	Site
	Ranks []int `json:"ranks"`
}

// A Rank sums one rank. Time that several of its goroutines spent in calls at once counts once.
type Rank struct {
	Rank           int           `json:"rank"`
	Traced         time.Duration `json:"traced_ns"`
	InCalls        time.Duration `json:"in_calls_ns"`
	Waiting        time.Duration `json:"waiting_ns"`
	MostPosted     int64         `json:"most_posted"`
	MostUnexpected int64         `json:"most_unexpected"`
}

// Traffic counts what the program sent from rank to rank, and apart from that the library's messages: see [analyze.Trace.Flows].
type Traffic struct {
	Count         int64 `json:"count"`
	Bytes         int64 `json:"bytes"`
	InternalCount int64 `json:"internal_count"`
	InternalBytes int64 `json:"internal_bytes"`
}

func (t *Traffic) add(f analyze.Flow) {
	if f.Internal {
		t.InternalCount, t.InternalBytes = t.InternalCount+f.Count, t.InternalBytes+f.Count*f.Bytes
	} else {
		t.Count, t.Bytes = t.Count+f.Count, t.Bytes+f.Count*f.Bytes
	}
}

// A Size counts the messages of at most UpTo bytes, a power of two or 0, that no smaller Size counts.
type Size struct {
	UpTo uint64 `json:"up_to"`
	Traffic
}

// A Pair counts what one rank sent to another.
type Pair struct {
	From int32 `json:"from"`
	To   int32 `json:"to"`
	Traffic
}

// New analyses a trace.
func New(t *analyze.Trace) *Report {
	r := &Report{
		Format: Format, Program: t.Program, Modelled: t.Modelled, Hosts: t.Hosts, Events: t.Events, Duration: t.Duration,
		ClockCorrection: t.ClockCorrection, Warnings: append([]string{}, t.Warnings...), trace: t,
		Unfinished: []Unfinished{}, Calls: []Line{}, Regions: []Line{}, Sizes: []Size{}, Matrix: []Pair{},
	}
	f := newFinder(t)
	r.lost, r.Causes = f.lost, f.causes()
	f.buildUp()
	f.slowNotice()
	r.Findings, r.path = f.findings(), f.criticalPath()
	r.sumActivities(f)
	r.sumSites()
	for i := range t.Ranks {
		r.Ranks = append(r.Ranks, r.sumRank(i))
	}
	r.sumMessages()
	return r
}

// WriteJSON writes the whole report.
func (r *Report) WriteJSON(out io.Writer) error {
	encoder := json.NewEncoder(out)
	encoder.SetIndent("", " ")
	return encoder.Encode(r)
}

func siteOf(t *analyze.Trace, id int32) Site {
	s := analyze.Site{Name: "no traced call"}
	if id != analyze.None {
		s = t.Sites[id]
	}
	return Site{s.Name, s.File, s.Line, s.Function, s.Place()}
}

func (s Site) String() string { return s.Name + " at " + s.Place }

func (r *Report) sumSites() {
	t := r.trace
	lines, unfinished := make([]Line, len(t.Sites)), make([][]int, len(t.Sites))
	add := func(c *analyze.Call, waiting time.Duration) {
		l := &lines[c.Site]
		l.Count, l.Total, l.Longest, l.Waiting = l.Count+1, l.Total+c.End-c.Start, max(l.Longest, c.End-c.Start), l.Waiting+waiting
	}
	for rank := range t.Ranks {
		for i := range t.Ranks[rank].Calls {
			c := &t.Ranks[rank].Calls[i]
			if add(c, r.lost[rank][i]); c.Unfinished {
				unfinished[c.Site] = append(unfinished[c.Site], rank)
			}
		}
		for i := range t.Ranks[rank].Regions {
			add(&t.Ranks[rank].Regions[i], 0)
		}
	}
	for id, line := range lines {
		line.Site = siteOf(t, int32(id))
		if t.Sites[id].Class == format.Region {
			r.Regions = append(r.Regions, line)
		} else {
			r.Calls = append(r.Calls, line)
		}
		if ranks := unfinished[id]; ranks != nil {
			r.Unfinished = append(r.Unfinished, Unfinished{line.Site, slices.Compact(ranks)})
		}
	}
	for _, list := range [][]Line{r.Calls, r.Regions} {
		slices.SortStableFunc(list, func(a, b Line) int { return cmp.Compare(b.Total, a.Total) })
	}
}

func (r *Report) sumRank(number int) Rank {
	rank := &r.trace.Ranks[number]
	var inCalls, waiting cover
	for i := range rank.Calls {
		c := &rank.Calls[i]
		inCalls.add(c.Start, c.End)
		waiting.add(c.Start, c.Start+r.lost[number][i])
	}
	var most [analyze.Queues]int64
	for _, step := range rank.Steps {
		if queue := step.Queue(); queue != analyze.None {
			most[queue] = max(most[queue], step.Value())
		}
	}
	return Rank{number, rank.End - rank.Start, inCalls.total, waiting.total, most[analyze.Posted], most[analyze.Unexpected]}
}

func (r *Report) sumMessages() {
	sizes, pairs := map[uint64]*Size{}, map[[2]int32]int{}
	r.trace.Flows(func(f analyze.Flow) {
		at, known := pairs[[2]int32{f.From, f.To}]
		if !known {
			at = len(r.Matrix)
			pairs[[2]int32{f.From, f.To}], r.Matrix = at, append(r.Matrix, Pair{From: f.From, To: f.To})
		}
		upTo := uint64(1) << bits.Len64(uint64(f.Bytes-1)) // 0 for an empty message
		if sizes[upTo] == nil {
			sizes[upTo] = &Size{UpTo: upTo}
		}
		r.Matrix[at].add(f)
		r.Messages.add(f)
		sizes[upTo].add(f)
	})
	slices.SortFunc(r.Matrix, func(a, b Pair) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	for _, upTo := range slices.Sorted(maps.Keys(sizes)) {
		r.Sizes = append(r.Sizes, *sizes[upTo])
	}
}
