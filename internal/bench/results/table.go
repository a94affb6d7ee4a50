package results

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"text/tabwriter"
)

func newTable(w io.Writer) *tabwriter.Writer {
	return tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
}

// figure has four significant digits or more, and no exponent.
func figure(value float64) string {
	decimals := 0
	if value > 0 {
		decimals = min(max(3-int(math.Floor(math.Log10(value))), 0), 9)
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

// WriteTable prints a line for each point of an experiment: its median, and its least and greatest sample.
func (r *Run) WriteTable(w io.Writer, e Experiment) error {
	table := newTable(w)
	if e.Skipped != "" {
		fmt.Fprintf(table, "== %s: skipped, since %s\n\n", e.Name, e.Skipped)
	} else {
		fmt.Fprintf(table, "== %s: %s\n\n", e.Name, r.Origin())
	}
	for _, s := range e.Series {
		fmt.Fprintf(table, "%s\n%s\tmedian %s\tleast\tgreatest\t\n", s.Label, s.Axis, s.Unit)
		for _, p := range s.Points {
			fmt.Fprintf(table, "%d\t%s\t%s\t%s\t\n", p.X, figure(p.Median), figure(p.Least), figure(p.Greatest))
		}
		fmt.Fprintln(table)
	}
	return table.Flush()
}

// A pointKey finds the same point in another run.
type pointKey struct {
	experiment, label, axis, unit string
	x                             int
}

func (r *Run) points() map[pointKey]Point {
	points := map[pointKey]Point{}
	for _, e := range r.Experiments {
		for _, s := range e.Series {
			for _, p := range s.Points {
				points[pointKey{e.Name, s.Label, s.Axis, s.Unit, p.X}] = p
			}
		}
	}
	return points
}

// Compare prints the points that two runs share, with the ratio of their medians.
func Compare(w io.Writer, a, b *Run) error {
	ours, theirs := a.points(), b.points()
	table, shared, verdicts := newTable(w), 0, map[string]int{}
	fmt.Fprintf(table, "A is %s: %s\nB is %s: %s\n", a.Name, a.Origin(), b.Name, b.Origin())
	for _, e := range a.Experiments {
		for _, s := range e.Series {
			heading := fmt.Sprintf("\n%s: %s\n%s\tA %s\tB %[4]s\tB/A\t\n", e.Name, s.Label, s.Axis, s.Unit)
			for _, p := range s.Points {
				key := pointKey{e.Name, s.Label, s.Axis, s.Unit, p.X}
				q, found := theirs[key]
				if !found {
					continue
				}
				delete(ours, key)
				delete(theirs, key)
				verdict := judge(p, q, s.Unit, a.Model != "" && b.Model != "")
				fmt.Fprintf(table, "%s%d\t%s\t%s\t%s\t%s\n", heading, p.X, figure(p.Median), figure(q.Median), ratio(p, q), verdict)
				heading, shared = "", shared+1
				verdicts[verdict]++
			}
		}
	}
	if shared == 0 {
		return errors.New(a.Name + " and " + b.Name + " have no point in common: run the same experiments with the same --sizes")
	}
	fmt.Fprintf(table, "\nOf %s in both, B is better at %d and worse at %d. Only A has %d, and only B %d.\n",
		count(shared, "point"), verdicts[better], verdicts[worse], len(ours), len(theirs))
	return table.Flush()
}

func ratio(a, b Point) string {
	if a.Median == 0 {
		return "-"
	}
	return fmt.Sprintf("%.2f", b.Median/a.Median)
}

const better, worse = "  better", "  worse"

// judge is silent unless the medians differ by 2% and the spreads do not overlap.
// One sample has no spread, so it is judged only if it is exact.
func judge(a, b Point, unit string, exact bool) string {
	medians := []float64{a.Median, b.Median}
	switch {
	case !exact && min(len(a.Samples), len(b.Samples)) < 2,
		a.Least <= b.Greatest && b.Least <= a.Greatest,
		slices.Max(medians) < 1.02*slices.Min(medians):
		return ""
	case b.Median < a.Median == (unit == Microseconds):
		return better
	}
	return worse
}
