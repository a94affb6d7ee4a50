package report

import (
	"bytes"
	"fmt"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/replay"
)

// Efficiency is the share of the run that the mean rank spends computing, as a product of three factors.
type Efficiency struct {
	Parallel float64 `json:"parallel"`

	// LoadBalance is the mean rank's computing over the longest. Serialization is that over the run on an
	// ideal network, which is modelled. Transfer is that over the run as it was.
	LoadBalance   float64       `json:"load_balance"`
	Serialization float64       `json:"serialization"`
	Transfer      float64       `json:"transfer"`
	Ideal         time.Duration `json:"ideal_ns"`
}

// Replay adds what replays of the trace say: the efficiency, and the outlook on the machine that
// options describe. After an error the rest of the report stands.
func (r *Report) Replay(options replay.Options) error {
	script, err := replay.Compile(r.trace)
	if err != nil {
		return err
	}
	ideal, err := script.Ideal()
	if err == nil {
		r.Efficiency = efficiencyOf(ideal, r.trace)
		r.Outlook, err = script.Explore(options)
	}
	return err
}

// efficiencyOf goes by the ranks whose trace is whole, if there are any. It returns nil for a run that computes nothing.
func efficiencyOf(p *replay.Prediction, t *analyze.Trace) *Efficiency {
	var whole, cut []time.Duration
	for i, rank := range t.Ranks {
		computing := max(p.Computing[i]-rank.Start, 0) // a replay spends a late start so too
		if rank.Incomplete || rank.Host == analyze.None {
			cut = append(cut, computing)
		} else {
			whole = append(whole, computing)
		}
	}
	if len(whole) == 0 {
		whole = cut
	}
	mean, measured := 0.0, t.Duration
	for _, computing := range whole {
		mean += float64(computing) / float64(len(whole))
	}
	if mean <= 0 || measured <= 0 {
		return nil
	}
	longest := min(slices.Max(whole), measured)
	ideal, mean := min(max(p.Duration, longest), measured), min(mean, float64(longest))
	return &Efficiency{
		Parallel: mean / float64(measured), LoadBalance: mean / float64(longest),
		Serialization: float64(longest) / float64(ideal), Transfer: float64(ideal) / float64(measured), Ideal: ideal,
	}
}

// A factor is a row of the efficiency's table.
type factor struct {
	Name    string  `json:"name"`
	Value   float64 `json:"value"`
	Meaning string  `json:"meaning"`
}

func (e *Efficiency) factors() []factor {
	if e == nil {
		return nil
	}
	return []factor{
		{"Efficiency", e.Parallel, "of the run, the mean rank computes; the product of the next three"},
		{"Load balance", e.LoadBalance, "the rest is lost to uneven work"},
		{"Serialization", e.Serialization, "the rest is lost to waiting in turn, even on an ideal network (modelled: " + duration(e.Ideal) + ")"},
		{"Transfer", e.Transfer, "the rest is lost to moving data"},
	}
}

func (r *Report) writeReplays(b *bytes.Buffer) {
	for i, f := range r.Efficiency.factors() {
		indent := "  "
		if i == 0 {
			indent = ""
			fmt.Fprintln(b)
		}
		fmt.Fprintf(b, "%-15s %5.1f%%  %s\n", indent+f.Name, 100*f.Value, f.Meaning)
	}
	if r.Outlook != nil {
		fmt.Fprint(b, "\nWhat if? ")
		_ = WriteOutlook(b, r.Outlook) // into a buffer
	}
}
