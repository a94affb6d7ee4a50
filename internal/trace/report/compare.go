package report

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

// A Comparison sets a run against an earlier one, its baseline.
type Comparison struct {
	Baseline string   `json:"baseline"`
	Summary  []string `json:"summary"`
	Duration Pairing  `json:"duration"`
	Changes  []Change `json:"changes"` // the greatest first
}

// A Pairing is one time in both runs.
type Pairing struct {
	Before time.Duration `json:"before_ns"`
	After  time.Duration `json:"after_ns"`
}

func (p Pairing) gap() time.Duration { return (p.After - p.Before).Abs() }

func (p Pairing) String() string { return duration(p.Before) + " to " + duration(p.After) }

// A Change is one activity in both runs. Its site is that of the later run, if that has it.
type Change struct {
	Site
	What   string  `json:"what"`
	OnPath Pairing `json:"on_path"`
	Mean   Pairing `json:"mean"` // over all ranks, with waits
}

func (c Change) size() time.Duration { return max(c.OnPath.gap(), c.Mean.gap()) }

// Compare adds the comparison with a baseline, which has a name.
func (r *Report) Compare(baseline *Report, name string) {
	c := &Comparison{Baseline: name, Duration: Pairing{baseline.Duration, r.Duration}, Changes: []Change{}}
	type key struct {
		Site
		doing Doing
	}
	index, moved := map[key]int{}, movedSites(baseline.Calls, r.Calls)
	for _, a := range r.activities {
		index[key{a.Site, a.Doing}] = len(c.Changes)
		c.Changes = append(c.Changes, Change{a.Site, a.What, Pairing{After: a.OnPath}, Pairing{After: a.withWaits}})
	}
	for _, a := range baseline.activities {
		at, known := index[key{cmp.Or(moved[a.Site], a.Site), a.Doing}]
		if !known {
			at, c.Changes = len(c.Changes), append(c.Changes, Change{Site: a.Site, What: a.What})
		}
		c.Changes[at].OnPath.Before += a.OnPath
		c.Changes[at].Mean.Before += a.withWaits
	}
	least := max(max(r.Duration, baseline.Duration)/leastShare, 1)
	c.Changes = slices.DeleteFunc(c.Changes, func(c Change) bool { return c.size() < least })
	slices.SortStableFunc(c.Changes, func(a, b Change) int { return cmp.Compare(b.size(), a.size()) })
	c.summarise(baseline, r)
	r.Comparison = c
}

// movedSites follows calls that an edit has moved. If a function makes a call at as many lines as before, they pair
// up in order; otherwise only those do that have kept their line.
func movedSites(before, after []Line) map[Site]Site {
	byFunction := func(lines []Line) map[[2]string][]Site {
		sites := map[[2]string][]Site{}
		for _, l := range lines {
			key := [2]string{l.Name, functionOf(l.Site)}
			sites[key] = append(sites[key], l.Site)
		}
		for group := range maps.Values(sites) {
			slices.SortFunc(group, func(a, b Site) int {
				return cmp.Or(cmp.Compare(a.Line, b.Line), cmp.Compare(len(a.Function), len(b.Function)), cmp.Compare(a.Function, b.Function))
			})
		}
		return sites
	}
	moved, now := map[Site]Site{}, byFunction(after)
	for key, old := range byFunction(before) {
		for i, site := range old {
			if len(old) != len(now[key]) {
				i = slices.IndexFunc(now[key], func(s Site) bool { return s.Place == site.Place })
			}
			if i >= 0 {
				moved[site] = now[key][i]
			}
		}
	}
	return moved
}

// functionOf leaves out the offset that a function has for want of a line.
func functionOf(s Site) string {
	name, _, _ := strings.Cut(s.Function, "+0x")
	return name
}

func (c *Comparison) summarise(before, after *Report) {
	say := func(format string, args ...any) { c.Summary = append(c.Summary, fmt.Sprintf(format, args...)) }
	direction := "more"
	if after.Duration < before.Duration {
		direction = "less"
	}
	say("The run took %s against %s: %s %s.", duration(after.Duration), duration(before.Duration), percent(c.Duration.gap(), before.Duration), direction)
	mean := func(of func(Rank) time.Duration) Pairing {
		return Pairing{of(before.total()) / time.Duration(len(before.Ranks)), of(after.total()) / time.Duration(len(after.Ranks))}
	}
	say("A rank's computing went from %s, its waiting from %s, and its other time in MPI from %s.",
		mean(func(r Rank) time.Duration { return r.Traced - r.InCalls }), mean(func(r Rank) time.Duration { return r.Waiting }),
		mean(func(r Rank) time.Duration { return r.InCalls - r.Waiting }))
	if was, is := before.Messages, after.Messages; was.Count != is.Count || was.Bytes != is.Bytes {
		say("The program sent %s, %s, against %s, %s.", plural(is.Count, "message"), size(is.Bytes), count(was.Count), size(was.Bytes))
	}
	if before.Program != after.Program || len(before.Ranks) != len(after.Ranks) || before.Modelled != after.Modelled {
		say("The baseline is %s: %s.", cmp.Or(before.Program, "a trace"), before.headline())
	}
	for _, warning := range before.Warnings {
		say("In the baseline: %s", warning)
	}
}

func (c *Comparison) write(b *bytes.Buffer) {
	if c == nil {
		return
	}
	fmt.Fprintf(b, "\nCompared with %s:\n%s\n", c.Baseline, strings.Join(c.Summary, "\n"))
	if len(c.Changes) == 0 {
		fmt.Fprintln(b, "No line has changed by a hundredth of the run.")
		return
	}
	w := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	const row = "%s\t%s\t%s\t%s\n"
	fmt.Fprintf(w, "\n"+row, "Change", "Line", "Critical path", "Mean of ranks")
	for _, change := range c.Changes[:min(len(c.Changes), listed)] {
		fmt.Fprintf(w, row, shorten(change.What), change.shortPlace(), change.OnPath, change.Mean)
	}
	w.Flush()
	writeRest(b, len(c.Changes)-listed)
}
