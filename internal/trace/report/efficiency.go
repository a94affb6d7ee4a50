package report

import (
	"bytes"
	"fmt"
	"slices"
	"time"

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
		r.Efficiency = efficiencyOf(ideal, r.Duration)
		r.Outlook, err = script.Explore(options)
	}
	return err
}

// efficiencyOf returns nil for a run that computes nothing.
func efficiencyOf(p *replay.Prediction, measured time.Duration) *Efficiency {
	var mean float64
	for _, computing := range p.Computing {
		mean += float64(computing) / float64(len(p.Computing))
	}
	if mean <= 0 || measured <= 0 {
		return nil
	}
	longest := min(slices.Max(p.Computing), measured)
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
		{"Efficiency", e.Parallel, "the mean rank's computing over the run; the product of"},
		{"Load balance", e.LoadBalance, "that computing over the busiest rank's"},
		{"Serialization", e.Serialization, "that over the run on an ideal network (modelled: " + duration(e.Ideal) + ")"},
		{"Transfer", e.Transfer, "that over the run as it was"},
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
