package report

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
)

// listed is the most that the text shows of any list.
const listed = 8

// WriteText writes a summary.
func (r *Report) WriteText(out io.Writer) error {
	var b bytes.Buffer
	fmt.Fprintf(&b, "%s: %s\n", cmp.Or(r.Program, "trace"), r.headline())
	for _, note := range r.notes() {
		fmt.Fprintln(&b, note)
	}
	if r.trace.Empty() {
		_, err := fmt.Fprintf(out, "%s\n%s\n", b.Bytes(), r.noFindings())
		return err
	}
	r.writeShares(&b)
	r.Comparison.write(&b)
	r.writeCauses(&b)
	r.writeFindings(&b)
	r.writeCriticalPath(&b)
	writeLines(&b, "Call", r.Calls, true)
	writeLines(&b, "Region", r.Regions, false)
	r.writeMessages(&b)
	r.writeReplays(&b)
	_, err := b.WriteTo(out)
	return err
}

func (r *Report) headline() string {
	length := duration(r.Duration)
	if r.Modelled {
		length += " of modelled time"
	}
	return fmt.Sprintf("%s on %s, %s, %s",
		plural(int64(len(r.Ranks)), "rank"), plural(int64(len(r.Hosts)), "host"), length, plural(r.Events, "event"))
}

// notes returns what a reader must know before trusting the figures.
func (r *Report) notes() []string {
	notes := []string{}
	if r.Modelled {
		notes = append(notes, "All times are modelled, not measured.")
	}
	notes = append(notes, r.Warnings...)
	for _, u := range r.Unfinished[:min(len(r.Unfinished), listed)] {
		notes = append(notes, fmt.Sprintf("The trace of %s ends inside %s.", analyze.NameRanks(u.Ranks), u.Site))
	}
	if more := len(r.Unfinished) - listed; more > 0 {
		notes = append(notes, fmt.Sprintf("Traces end inside %s more.", plural(int64(more), "call")))
	}
	if note := r.oversubscription(); note != "" {
		notes = append(notes, note)
	}
	if r.ClockCorrection >= 10*time.Microsecond {
		notes = append(notes, fmt.Sprintf("Clocks were moved by up to %s so that no message arrives before it left.", duration(r.ClockCorrection)))
	}
	return notes
}

// oversubscription names a host whose ranks take turns at its cores.
func (r *Report) oversubscription() string {
	ranks := make([]int64, len(r.trace.HostCores))
	for _, rank := range r.trace.Ranks {
		if uint(rank.Host) < uint(len(ranks)) {
			ranks[rank.Host]++
		}
	}
	for host, cores := range r.trace.HostCores {
		if !r.Modelled && cores > 0 && ranks[host] > int64(cores) {
			return fmt.Sprintf("%s shared %s on %s, so a rank may be late for want of a core.",
				plural(ranks[host], "rank"), plural(int64(cores), "core"), r.Hosts[host])
		}
	}
	return ""
}

// total sums the times of all ranks.
func (r *Report) total() (sum Rank) {
	for _, rank := range r.Ranks {
		sum.Traced, sum.InCalls, sum.Waiting = sum.Traced+rank.Traced, sum.InCalls+rank.InCalls, sum.Waiting+rank.Waiting
	}
	return sum
}

func byComputing(a, b Rank) int { return cmp.Compare(a.Traced-a.InCalls, b.Traced-b.InCalls) }

func (r *Report) writeShares(b *bytes.Buffer) {
	sum := r.total()
	fmt.Fprintf(b, "\nRanks spent %s of their time computing, %s waiting for one another and %s otherwise in MPI.\n",
		percent(sum.Traced-sum.InCalls, sum.Traced), percent(sum.Waiting, sum.Traced), percent(sum.InCalls-sum.Waiting, sum.Traced))
	traced := slices.DeleteFunc(slices.Clone(r.Ranks), func(rank Rank) bool { return rank.Traced == 0 || r.trace.Ranks[rank.Rank].Incomplete })
	if len(traced) > 1 {
		most, least := slices.MaxFunc(traced, byComputing), slices.MinFunc(traced, byComputing)
		if most.Rank != least.Rank {
			fmt.Fprintf(b, "Rank %d computed longest, %s, and rank %d least, %s.\n",
				most.Rank, duration(most.Traced-most.InCalls), least.Rank, duration(least.Traced-least.InCalls))
		}
	}
}

func (r *Report) writeCauses(b *bytes.Buffer) {
	const mostCauses = 3
	shown := 0
	for shown < min(len(r.Causes), mostCauses) && r.Causes[shown].Lost >= r.Causes[0].Lost/leastPart {
		shown++
	}
	if shown > 0 {
		fmt.Fprint(b, "\nCauses of the waiting, by time lost over all ranks:\n")
	}
	for i, c := range r.Causes[:shown] {
		fmt.Fprintf(b, "\n%d. %s: %s lost (%s)\n", i+1, c.Title, duration(c.Lost), percent(c.Lost, r.total().Traced))
		for _, line := range c.Summary {
			fmt.Fprintln(b, "  ", line)
		}
	}
	writeRest(b, len(r.Causes)-shown)
}

func (r *Report) writeCriticalPath(b *bytes.Buffer) {
	steps := slices.DeleteFunc(slices.Clone(r.CriticalPath), func(a Activity) bool { return a.OnPath < r.Duration/leastShare })
	if len(steps) == 0 {
		return
	}
	w := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	const row = "%s\t%s\t%10s%8s%16s\t%s\n"
	fmt.Fprintf(w, "\n"+row, "Critical path", "Line", "Time", "Share", "Mean of ranks", "On")
	for _, a := range steps[:min(len(steps), listed)] {
		fmt.Fprintf(w, row, shorten(a.What), a.shortPlace(), duration(a.OnPath), percent(a.OnPath, r.Duration), duration(a.Mean), a.On)
	}
	w.Flush()
	writeRest(b, len(steps)-listed)
}

func (r *Report) noFindings() string {
	switch {
	case r.trace.Empty():
		return "There is nothing to report."
	case r.trace.Incomplete:
		return "No findings in what is left of the trace."
	}
	return "No findings."
}

func (r *Report) writeFindings(b *bytes.Buffer) {
	if len(r.Findings) == 0 {
		fmt.Fprintf(b, "\n%s\n", r.noFindings())
		return
	}
	fmt.Fprint(b, "\nFindings, by time lost over all ranks:\n")
	advised, traced := map[Kind]bool{}, r.total().Traced
	for i, f := range r.Findings[:min(len(r.Findings), listed)] {
		fmt.Fprintf(b, "\n%d. %s: %s lost (%s), %s\n", i+1, f.Title, duration(f.Lost), percent(f.Lost, traced), plural(f.Count, "time"))
		for _, line := range f.Summary {
			fmt.Fprintln(b, "  ", line)
		}
		if !advised[f.Kind] {
			advised[f.Kind] = true
			fmt.Fprintln(b, "  ", f.Advice)
		}
	}
	writeRest(b, len(r.Findings)-listed)
}

func writeRest(b *bytes.Buffer, more int) {
	if more > 0 {
		fmt.Fprintf(b, "... and %d more; see --html or --json\n", more)
	}
}

func writeLines(b *bytes.Buffer, heading string, lines []Line, waits bool) {
	if len(lines) == 0 {
		return
	}
	w := tabwriter.NewWriter(b, 0, 0, 2, ' ', 0)
	row := func(name, place, count, total, longest, waiting string) {
		fmt.Fprintf(w, "%s\t%s\t%10s%10s%10s", name, place, count, total, longest)
		if waits {
			fmt.Fprintf(w, "%10s", waiting)
		}
		fmt.Fprintln(w)
	}
	fmt.Fprintln(w)
	row(heading, "Line", "Count", "Total", "Longest", "Waiting")
	for _, l := range lines[:min(len(lines), listed)] {
		row(shorten(l.Name), l.shortPlace(), count(l.Count), duration(l.Total), duration(l.Longest), duration(l.Waiting))
	}
	w.Flush()
	writeRest(b, len(lines)-listed)
}

// shortPlace leaves out the library of a function that stands for a line.
func (s Site) shortPlace() string {
	if s.Line <= 0 && s.Function != "" {
		return shorten(s.Function)
	}
	return shorten(s.Place)
}

// shorten keeps a long name from widening a whole column.
func shorten(name string) string {
	const half = 20
	if runes := []rune(name); len(runes) > 2*half+3 {
		return string(runes[:half]) + "..." + string(runes[len(runes)-half:])
	}
	return name
}

func (r *Report) writeMessages(b *bytes.Buffer) {
	m := r.Messages
	fmt.Fprintf(b, "\nThe program sent %s, %s in all", plural(m.Count, "message"), size(m.Bytes))
	if m.InternalCount > 0 {
		fmt.Fprintf(b, "; for collectives, windows and files the library sent %s, %s", plural(m.InternalCount, "message"), size(m.InternalBytes))
	}
	fmt.Fprintln(b, ".")
	if m.Count == 0 {
		return
	}
	usual := slices.MaxFunc(r.Sizes, func(a, b Size) int { return cmp.Compare(a.Count, b.Count) })
	heaviest := slices.MaxFunc(r.Matrix, func(a, b Pair) int { return cmp.Or(cmp.Compare(a.Bytes, b.Bytes), cmp.Compare(a.Count, b.Count)) })
	fmt.Fprintf(b, "The commonest size is up to %s. The heaviest flow is %s, from rank %d to rank %d.\n",
		size(int64(usual.UpTo)), size(heaviest.Bytes), heaviest.From, heaviest.To)
	deepest := slices.MaxFunc(r.Ranks, func(a, b Rank) int { return cmp.Compare(a.MostUnexpected, b.MostUnexpected) })
	if deepest.MostUnexpected > 0 {
		fmt.Fprintf(b, "The deepest unexpected queue held %s, at rank %d.\n", plural(deepest.MostUnexpected, "message"), deepest.Rank)
	}
}

// scaled spells a quantity with three digits, in the unit that suits it.
func scaled(value, step float64, units ...string) string {
	unit := 0
	for ; value >= step-0.5 && unit < len(units)-1; unit++ {
		value /= step
	}
	if value >= 999.5 {
		return fmt.Sprintf("%.0f %s", value, units[unit])
	}
	return fmt.Sprintf("%.3g %s", value, units[unit])
}

func duration(d time.Duration) string {
	if d == 0 {
		return "0 s"
	}
	return scaled(float64(d), 1000, "ns", "µs", "ms", "s")
}

func size(n int64) string { return scaled(float64(n), 1024, "B", "KiB", "MiB", "GiB", "TiB") }

func percent(part, whole time.Duration) string {
	return fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))
}

func count(n int64) string {
	digits := strconv.FormatInt(n, 10)
	var groups []string
	for ; len(digits) > 3; digits = digits[:len(digits)-3] {
		groups = append(groups, digits[len(digits)-3:])
	}
	groups = append(groups, digits)
	slices.Reverse(groups)
	return strings.Join(groups, ",")
}

func plural(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return count(n) + " " + noun
}
