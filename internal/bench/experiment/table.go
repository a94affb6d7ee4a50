package experiment

import (
	"fmt"
	"io"
	"slices"
	"text/tabwriter"
)

// WriteTable prints a line for each point: its median, and its least and greatest sample.
func (r Result) WriteTable(w io.Writer) error {
	how := "measured"
	if r.Model != "" {
		how = "modelled on " + r.Model
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "%s, %d ranks, %s\n", r.Experiment, r.Ranks, how)
	for _, s := range r.Series {
		fmt.Fprintf(table, "\n%s\n%s\tmedian %s\tleast\tgreatest\t\n", s.Label, s.Axis, s.Unit)
		for _, p := range s.Points {
			fmt.Fprintf(table, "%d\t%.3f\t%.3f\t%.3f\t\n", p.X, p.Median(), slices.Min(p.Samples), slices.Max(p.Samples))
		}
	}
	return table.Flush()
}
