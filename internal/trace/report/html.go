package report

import (
	"bytes"
	"embed"
	"encoding/json"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
	"github.com/navette-mpi/navette/internal/trace/replay"
)

//go:embed page
var assets embed.FS

// The page holds at most this much, whatever the size of the trace.
const (
	mostRanks  = 2048
	mostTracks = 4 // of calls, and of regions, per rank
	mostSpans  = 250_000
	mostArrows = 40_000
	mostLegs   = 20_000
	mostCells  = 70_000
	mostListed = 200 // findings, calls, regions and ranks
	queueBins  = 4000
)

// page is what the page's script gets. Its long lists are flat, with a fixed number of values per item.
type page struct {
	Program      string        `json:"program"`
	Headline     string        `json:"headline"`
	Modelled     bool          `json:"modelled"`
	Empty        bool          `json:"empty"`
	NoFindings   string        `json:"no_findings"`
	Notes        []string      `json:"notes"`
	Duration     time.Duration `json:"duration"`
	Size         int           `json:"size"`
	Total        Rank          `json:"total"`
	Busiest      []Rank        `json:"busiest"`
	Messages     Traffic       `json:"messages"`
	Causes       []Cause       `json:"causes"`
	CriticalPath []Activity    `json:"critical_path"`
	Path         []int64       `json:"path"` // of each leg: rank, start, end
	Efficiency   []factor      `json:"efficiency"`
	WhatIf       *whatIf       `json:"what_if"`
	Comparison   *Comparison   `json:"comparison"`
	Findings     []Finding     `json:"findings"`
	Calls        []Line        `json:"calls"`
	Regions      []Line        `json:"regions"`
	Sizes        []Size        `json:"sizes"`
	Sites        []pageSite    `json:"sites"`
	Rows         []row         `json:"rows"`
	Omitted      []string      `json:"omitted"` // from the timeline
	Arrows       []int64       `json:"arrows"`  // sender, time, receiver, time
	Group        int32         `json:"group"`   // ranks per side of a cell
	Cells        []int64       `json:"cells"`   // from, to, then Traffic

	Queues [analyze.Queues][]int64 `json:"queues"` // per bin: the greatest depth, and whose it is
}

// A whatIf is an outlook as rows and sentences.
type whatIf struct {
	Measured  time.Duration `json:"measured"`
	Scenarios []scenario    `json:"scenarios"` // the first changes nothing
	Notes     []string      `json:"notes"`
}

type scenario struct {
	Name      string        `json:"name"`
	Predicted time.Duration `json:"predicted"`
	Change    string        `json:"change"`
}

func whatIfOf(o *replay.Outlook) *whatIf {
	if o == nil {
		return nil
	}
	w := &whatIf{Measured: o.Measured, Scenarios: []scenario{{"nothing changed", o.Predicted, ""}}}
	add := func(name string, predicted time.Duration) {
		w.Scenarios = append(w.Scenarios, scenario{name, predicted, change(o.Predicted, predicted)})
	}
	for _, s := range o.Scenarios {
		add(s.Name, s.Predicted)
	}
	if o.Advice != nil {
		add("the advised placement", o.Advice.Predicted)
	}
	var advice bytes.Buffer
	writeAdvice(&advice, o)
	w.Notes = []string{machineOf(o), strings.TrimSpace(advice.String())}
	for _, sentence := range o.Unmodelled {
		w.Notes = append(w.Notes, "Not modelled: "+sentence)
	}
	return w
}

type pageSite struct {
	Name   string `json:"name"`
	Place  string `json:"place"`
	Family string `json:"family"`
}

// A row is a track of the timeline.
type row struct {
	Rank   int              `json:"rank"`
	Region bool             `json:"region"`
	Track  int              `json:"track"`
	Traced [2]time.Duration `json:"traced"` // the rank's start and end
	Spans  []int64          `json:"spans"`  // gap since the last, length, site, calls, time in them, time waiting
}

// WriteHTML writes one page that needs no network. The program's names reach it
// only as JSON, in which "<" is escaped, and the script sets them as text.
func (r *Report) WriteHTML(out io.Writer) error {
	p := &page{
		Program: r.Program, Headline: r.headline(), Modelled: r.Modelled, Notes: r.notes(), Duration: max(r.Duration, 1),
		Empty: r.trace.Empty(), NoFindings: r.noFindings(), Size: len(r.Ranks), Total: r.total(), Messages: r.Messages, Sizes: r.Sizes,
		Causes: first(r.Causes), CriticalPath: first(r.CriticalPath), Comparison: r.Comparison,
		Efficiency: r.Efficiency.factors(), WhatIf: whatIfOf(r.Outlook),
		Findings: first(r.Findings), Calls: first(r.Calls), Regions: first(r.Regions),
		Sites: []pageSite{}, Omitted: []string{}, Arrows: []int64{},
	}
	p.Busiest = first(slices.SortedStableFunc(slices.Values(r.Ranks), func(a, b Rank) int { return byComputing(b, a) }))
	for _, s := range r.trace.Sites {
		p.Sites = append(p.Sites, pageSite{s.Name, s.Place(), family(s.Class)})
	}
	shown := p.chooseRanks()
	p.addRows(r, shown)
	p.addArrows(r.trace, shown)
	p.addPath(r.path, shown)
	p.addCells(r.Matrix)
	p.addQueues(r.trace)
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	_, err = strings.NewReplacer(
		"/*style*/", asset("style.css"),
		"/*data*/", string(data),
		"/*script*/", asset("common.js")+asset("timeline.js")+asset("matrix.js")+asset("summary.js"),
	).WriteString(out, asset("index.html"))
	return err
}

func asset(name string) string {
	text, err := assets.ReadFile("page/" + name)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func first[T any](list []T) []T { return list[:min(len(list), mostListed)] }

func family(class format.Class) string {
	switch class {
	case format.Send, format.Receive, format.Start, format.Wait, format.Test:
		return "point"
	case format.Collective, format.CollectiveStart:
		return "collective"
	case format.Region:
		return "region"
	}
	return "other"
}

// chooseRanks returns the ranks of the timeline: all, or an even sample with those of the findings.
func (p *page) chooseRanks() []bool {
	shown, stride := make([]bool, p.Size), (p.Size+mostRanks-1)/mostRanks
	for rank := 0; rank < p.Size; rank += stride {
		shown[rank] = true
	}
	for _, f := range p.Findings {
		shown[f.Worst.Rank], shown[f.Worst.CauseRank], shown[f.Cause.Chief] = true, true, true
	}
	for _, c := range p.Causes {
		shown[c.Worst.Rank], shown[c.Worst.CauseRank] = true, true
	}
	if stride > 1 {
		p.Omitted = append(p.Omitted, "One rank in "+count(int64(stride))+" is shown, with those named in findings.")
	}
	return shown
}

// addRows takes the finest grain at which the timeline fits.
func (p *page) addRows(r *Report, shown []bool) {
	grain := time.Duration(0)
	for !p.tryRows(r, shown, grain) {
		grain = max(2*grain, p.Duration/mostSpans, 1)
	}
	if grain > 0 {
		p.Omitted = append(p.Omitted, "Calls shorter than "+duration(grain)+" are merged; an export has every one.")
	}
	if slices.ContainsFunc(p.Rows, func(r row) bool { return r.Track == mostTracks-1 }) {
		p.Omitted = append(p.Omitted, "A rank shows at most "+count(mostTracks)+" calls and as many regions at a time.")
	}
}

func (p *page) tryRows(r *Report, shown []bool, grain time.Duration) bool {
	p.Rows = nil
	room := mostSpans
	for rank := range r.trace.Ranks {
		if !shown[rank] {
			continue
		}
		traced := &r.trace.Ranks[rank]
		calls, regions := tracksOf(traced.Calls, r.lost[rank], grain, &room), tracksOf(traced.Regions, nil, grain, &room)
		if room < 0 {
			return false
		}
		for i, track := range append(calls, regions...) {
			if i == 0 || len(track.spans) > 0 {
				p.Rows = append(p.Rows, row{rank, i >= mostTracks, i % mostTracks, [2]time.Duration{traced.Start, traced.End}, append([]int64{}, track.spans...)})
			}
		}
	}
	return true
}

// A track joins short calls that start in the same grain of time into one span, named after the longest.
type track struct {
	spans      []int64
	start, end time.Duration // of the last span
	longest    time.Duration // call in it
	joinable   bool          // it holds only short calls
}

// tracksOf stops early once it has used up the room for spans.
func tracksOf(calls []analyze.Call, lost []time.Duration, grain time.Duration, room *int) []track {
	const width, length, site, number, busy, waiting = 6, 1, 2, 3, 4, 5
	tracks := make([]track, mostTracks)
	for i := 0; i < len(calls) && *room >= 0; i++ {
		c := &calls[i]
		if c.Track >= mostTracks {
			continue
		}
		l, took := &tracks[c.Track], c.End-c.Start
		if short := took < grain; !short || !l.joinable || c.Start/grain != l.start/grain {
			l.spans = append(l.spans, int64(c.Start-l.end), 0, 0, 0, 0, 0)
			l.start, l.longest, l.joinable = c.Start, 0, short
			*room--
		}
		span := l.spans[len(l.spans)-width:]
		if took >= l.longest {
			l.longest, span[site] = took, int64(c.Site)
		}
		l.end, span[length] = c.End, int64(c.End-l.start)
		span[number]++
		span[busy] += int64(took)
		if lost != nil {
			span[waiting] += int64(lost[i])
		}
	}
	return tracks
}

func (p *page) addArrows(t *analyze.Trace, shown []bool) {
	drawn := func(m *analyze.Message) bool {
		return m.Whole() && !m.Internal && shown[m.Send.Rank] && shown[m.Receive.Rank]
	}
	type moment struct {
		rank int32
		at   time.Duration
	}
	worst := map[moment]bool{}
	for _, f := range p.Findings {
		worst[moment{f.Worst.CauseRank, f.Worst.Start + f.Worst.Length}] = true
	}
	all, seen := 0, 0
	for i := range t.Messages {
		if drawn(&t.Messages[i]) {
			all++
		}
	}
	stride := max((all+mostArrows-1)/mostArrows, 1)
	for i := range t.Messages {
		if m := &t.Messages[i]; drawn(m) {
			if seen%stride == 0 || worst[moment{m.Send.Rank, m.Send.Start}] || worst[moment{m.Receive.Rank, m.Receive.Start}] {
				p.Arrows = append(p.Arrows, int64(m.Send.Rank), int64(m.Send.Start), int64(m.Receive.Rank), int64(m.Receive.Complete))
			}
			seen++
		}
	}
	if stride > 1 {
		p.Omitted = append(p.Omitted, "One message in "+count(int64(stride))+" has an arrow.")
	}
}

// addPath leaves out the legs that are too short to see, if there are too many.
func (p *page) addPath(path []leg, shown []bool) {
	p.Path = []int64{}
	for _, l := range slices.Backward(path) {
		if shown[l.rank] && (len(path) <= mostLegs || l.end-l.start >= p.Duration/mostLegs) {
			p.Path = append(p.Path, int64(l.rank), int64(l.start), int64(l.end))
		}
	}
	if len(path) > mostLegs {
		p.Omitted = append(p.Omitted, "The critical path is drawn where it stays on a rank for "+duration(p.Duration/mostLegs)+" or more.")
	}
}

// addCells sums the matrix over the smallest groups of ranks that fit.
func (p *page) addCells(matrix []Pair) {
	for p.Group = 1; ; p.Group *= 2 {
		index := map[[2]int32]int{}
		p.Cells = []int64{}
		for i := 0; i < len(matrix) && len(index) <= mostCells; i++ {
			pair := &matrix[i]
			key := [2]int32{pair.From / p.Group, pair.To / p.Group}
			at, known := index[key]
			if !known {
				at = len(p.Cells)
				index[key], p.Cells = at, append(p.Cells, int64(key[0]), int64(key[1]), 0, 0, 0, 0)
			}
			for j, value := range []int64{pair.Count, pair.Bytes, pair.InternalCount, pair.InternalBytes} {
				p.Cells[at+2+j] += value
			}
		}
		if len(index) <= mostCells {
			return
		}
	}
}

func (p *page) addQueues(t *analyze.Trace) {
	bin := func(at time.Duration) int { return min(int(float64(at)/float64(p.Duration)*queueBins), queueBins-1) }
	for queue := range p.Queues {
		bins := make([]int64, 2*queueBins)
		for rank := range t.Ranks {
			from, depth := 0, int64(0)
			holdUntil := func(to int) {
				for i := from; i <= to && depth > 0; i++ {
					if depth > bins[2*i] {
						bins[2*i], bins[2*i+1] = depth, int64(rank)
					}
				}
				from = to
			}
			for _, step := range t.Ranks[rank].Steps {
				if step.Queue() == queue {
					holdUntil(bin(step.Time))
					depth = step.Value()
				}
			}
			holdUntil(bin(t.Ranks[rank].End))
		}
		p.Queues[queue] = bins
	}
}
