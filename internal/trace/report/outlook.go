package report

import (
	"bytes"
	"fmt"
	"io"
	"text/tabwriter"
	"time"

	"github.com/navette-mpi/navette/internal/trace/replay"
)

// WriteOutlook prints what replays predict, beside what was measured.
func WriteOutlook(w io.Writer, o *replay.Outlook) error {
	var b bytes.Buffer
	fmt.Fprintln(&b, machineOf(o))
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintf(table, "\nMEASURED\tMODELLED\tCHANGE\t\n%s\t%s\t%s\t  the whole run\n", duration(o.Measured), duration(o.Predicted), change(o.Measured, o.Predicted))
	const mostCalls = 8
	for _, c := range o.Calls[:min(len(o.Calls), mostCalls)] {
		if 200*max(c.Measured, c.Predicted) >= max(o.Measured, o.Predicted) {
			fmt.Fprintf(table, "%s\t%s\t\t  a rank in %s at %s\n", duration(c.Measured), duration(c.Predicted), c.Name, c.Place)
		}
	}
	fmt.Fprintf(table, "\nMODELLED\tCHANGE\t  WITH\n")
	for _, s := range o.Scenarios {
		fmt.Fprintf(table, "%s\t%s\t  %s\n", duration(s.Predicted), change(o.Predicted, s.Predicted), s.Name)
	}
	if a := o.Advice; a != nil {
		fmt.Fprintf(table, "%s\t%s\t  the advised placement\n", duration(a.Predicted), change(o.Predicted, a.Predicted))
	}
	_ = table.Flush() // into a buffer
	writeAdvice(&b, o)
	if len(o.Unmodelled) > 0 {
		fmt.Fprintln(&b, "\nNot modelled:")
	}
	for _, sentence := range o.Unmodelled {
		fmt.Fprintln(&b, " ", sentence)
	}
	_, err := w.Write(b.Bytes())
	return err
}

func machineOf(o *replay.Outlook) string {
	if !o.Estimated {
		return "Replayed on " + o.Machine + "."
	}
	text := "Replayed on a rough model from the trace's own messages: " + o.Machine + "."
	if 4*(o.Predicted-o.Measured).Abs() > o.Measured {
		text += "\nIt misses the measured time widely. Unless you have moved ranks, it lacks what held the run up, such as busy cores."
	}
	return text
}

func change(from, to time.Duration) string {
	if to >= 2*from && from > 0 {
		return fmt.Sprintf("x %.1f", float64(to)/float64(from))
	}
	if 2000*(to-from).Abs() < from {
		return "0.0%"
	}
	return fmt.Sprintf("%+.1f%%", 100*float64(to-from)/float64(max(from, 1)))
}

func writeAdvice(b *bytes.Buffer, o *replay.Outlook) {
	a := o.Advice
	switch {
	case o.Nodes == 1 && !o.Estimated:
		fmt.Fprintln(b, "\nAll ranks fit on one node of the model. To spread them, give --rankfile, or --map with T last.")
		return
	case o.Nodes == 1:
		fmt.Fprintln(b, "\nAll ranks are on one node. For a run across a network, name a machine with --model.")
		return
	case a == nil:
		fmt.Fprintln(b, "\nNo faster placement was found.")
		return
	}
	fmt.Fprintln(b, "\nThe advised placement changes the traffic")
	for _, row := range []struct {
		where         string
		before, after float64
	}{
		{"between nodes", a.Before.BetweenNodes, a.After.BetweenNodes},
		{"on all links, hop by hop,", a.Before.OnLinks - a.Before.BetweenSites, a.After.OnLinks - a.After.BetweenSites},
		{"between sites", a.Before.BetweenSites, a.After.BetweenSites},
	} {
		if row.before != row.after {
			fmt.Fprintf(b, "  %s from %s to %s\n", row.where, size(int64(row.before)), size(int64(row.after)))
		}
	}
	if a.Mapping != "" {
		fmt.Fprintf(b, "On the model it is --map %s. ", a.Mapping)
	}
	fmt.Fprintln(b, "--advise FILE writes it for navette run --rankfile FILE.")
}
