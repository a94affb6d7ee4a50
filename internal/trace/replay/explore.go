package replay

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/sim/advice"
	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/internal/trace/analyze"
	"github.com/navette-mpi/navette/internal/trace/format"
)

// Options say what to explore.
type Options struct {
	Machine   *machine.Machine // with the ranks placed; nil for one estimated from the trace
	Estimated bool             // the machine is from Estimate
	WhatIfs   []WhatIf         // nil for the usual ones
	Progress  analyze.Progress // in replays; may be nil
}

// An Outlook is what replays say of a trace. All its times but the measured ones are modelled.
type Outlook struct {
	Machine    string        `json:"machine"`
	Estimated  bool          `json:"estimated"` // the model is from the trace's own messages
	Measured   time.Duration `json:"measuredNs"`
	Predicted  time.Duration `json:"predictedNs"`
	Calls      []CallTimes   `json:"calls"`
	Scenarios  []Scenario    `json:"scenarios"`
	Advice     *Advice       `json:"advice"` // nil if no faster placement was found
	Nodes      int           `json:"nodes"`  // that have ranks
	Unmodelled []string      `json:"unmodelled"`
}

// CallTimes is the time that a rank spends in the calls of one line, on average.
type CallTimes struct {
	Name      string        `json:"name"`
	Place     string        `json:"place"`
	Measured  time.Duration `json:"measuredNs"`
	Predicted time.Duration `json:"predictedNs"`
}

// A Scenario is the run with something changed.
type Scenario struct {
	Name      string        `json:"name"`
	Predicted time.Duration `json:"predictedNs"`
}

// Advice is a faster placement on the same nodes.
type Advice struct {
	Predicted time.Duration `json:"predictedNs"`
	Before    advice.Load   `json:"bytesBefore"`
	After     advice.Load   `json:"bytesAfter"`
	Mapping   string        `json:"mapping,omitempty"` // if it is an order of the axes
	Hosts     []int         `json:"hosts"`             // by rank, as numbered in a rank file
}

// A WhatIf multiplies the network's bandwidth, its latency and the time of computing. Zero changes nothing.
type WhatIf struct{ Bandwidth, Latency, Computing float64 }

// ParseWhatIf reads factors as in "bandwidth=4,latency=0.5".
func ParseWhatIf(text string) (w WhatIf, err error) {
	const least, most = 1e-3, 1e3
	for item := range strings.SplitSeq(text, ",") {
		name, value, _ := strings.Cut(strings.ToLower(item), "=")
		factor := map[string]*float64{"bandwidth": &w.Bandwidth, "latency": &w.Latency, "computing": &w.Computing}[strings.TrimSpace(name)]
		if factor == nil {
			return w, fmt.Errorf("%q is none of bandwidth, latency and computing, each with a factor, as in bandwidth=4,latency=0.5", name)
		}
		if *factor, err = strconv.ParseFloat(strings.Trim(value, " x"), 64); err != nil || !(*factor >= least && *factor <= most) {
			return w, fmt.Errorf("%s needs a factor from %g to %g, without a unit, and has %q", strings.TrimSpace(name), least, most, value)
		}
	}
	return w, nil
}

func (w WhatIf) String() string {
	var changes []string
	for i, factor := range []float64{w.Bandwidth, w.Latency, w.Computing} {
		if factor != 0 {
			changes = append(changes, fmt.Sprintf("%s x %g", [...]string{"network bandwidth", "network latency", "computing time"}[i], factor))
		}
	}
	return strings.Join(changes, ", ")
}

func (s *Script) playIf(m *machine.Machine, w WhatIf) (*Prediction, error) {
	changed, err := m.With(m.Faster(cmp.Or(w.Bandwidth, 1), 1/cmp.Or(w.Latency, 1)))
	if err != nil {
		return nil, err
	}
	return s.Play(changed, cmp.Or(w.Computing, 1))
}

// Explore replays s on a machine as it is, with each what-if, on an ideal network, and with a better placement.
func (s *Script) Explore(options Options) (_ *Outlook, err error) {
	t, m := s.trace, options.Machine
	if m == nil {
		if m, err = Estimate(t); err != nil {
			return nil, err
		}
	}
	o := &Outlook{
		Machine: m.String(), Estimated: options.Estimated || options.Machine == nil, Measured: t.Duration, Unmodelled: s.Unmodelled,
		Nodes: len(slices.Compact(slices.Sorted(slices.Values(m.Placement())))),
	}
	whatIfs := options.WhatIfs
	if whatIfs == nil && o.Nodes > 1 {
		whatIfs = []WhatIf{{Bandwidth: 2}, {Bandwidth: 10}, {Latency: 0.1}, {Computing: 0.5}}
	} else if whatIfs == nil {
		whatIfs = []WhatIf{{Computing: 0.5}}
	}
	stages := []func() error{func() error { return o.predict(s, m) }}
	for _, w := range whatIfs {
		stages = append(stages, o.scenario(w.String(), func() (*Prediction, error) { return s.playIf(m, w) }))
	}
	stages = append(stages, o.scenario("an ideal network", s.Ideal), func() error { return o.advise(s, m) })
	for i, stage := range stages {
		if options.Progress != nil {
			options.Progress(int64(i), int64(len(stages)))
		}
		if err := stage(); err != nil {
			return nil, err
		}
	}
	return o, nil
}

func (o *Outlook) scenario(name string, play func() (*Prediction, error)) func() error {
	return func() error {
		p, err := play()
		if err == nil {
			o.Scenarios = append(o.Scenarios, Scenario{name, p.Duration})
		}
		return err
	}
}

func (o *Outlook) predict(s *Script, m *machine.Machine) error {
	p, err := s.Play(m, 1)
	if err != nil {
		return err
	}
	t, ranks := s.trace, time.Duration(len(s.ranks))
	measured := make([]time.Duration, len(t.Sites))
	for _, r := range t.Ranks {
		for _, call := range r.Calls {
			measured[call.Site] += call.End - call.Start
		}
	}
	for i, site := range t.Sites {
		if site.Class != format.Region {
			o.Calls = append(o.Calls, CallTimes{site.Name, site.Place(), measured[i] / ranks, p.InCalls[i] / ranks})
		}
	}
	slices.SortStableFunc(o.Calls, func(a, b CallTimes) int {
		return cmp.Compare(max(b.Measured, b.Predicted), max(a.Measured, a.Predicted))
	})
	o.Predicted = p.Duration
	return nil
}

// advise keeps a placement only if a replay finds it faster.
func (o *Outlook) advise(s *Script, m *machine.Machine) error {
	const worthwhile = 0.995
	if o.Nodes == 1 {
		return nil
	}
	traffic := trafficOf(s)
	better := advice.Place(m, traffic)
	if better == m {
		return nil
	}
	p, err := s.Play(better, 1)
	if err == nil && float64(p.Duration) < worthwhile*float64(o.Predicted) {
		o.Advice = &Advice{p.Duration, traffic.LoadOn(m), traffic.LoadOn(better), better.Mapping, better.Placement()}
	}
	return err
}

// trafficOf adds to the program's flows a ring for each other collective of a part of the job, which draws its members together.
func trafficOf(s *Script) advice.Traffic {
	t, traffic := s.trace, advice.Traffic{}
	t.Flows(func(f analyze.Flow) {
		if !f.Internal && f.To != none {
			traffic.Add(f.From, f.To, f.Count, f.Bytes)
		}
	})
	for i := range t.Parts {
		p := &t.Parts[i]
		switch ranks := t.Communicators[p.Communicator].Ranks; t.Collectives[p.Collective].Kind {
		case format.Barrier, format.Bcast, format.Reduce, format.Allreduce, format.Allgather, format.Allgatherv, format.ReduceScatter, format.Scan, format.Exscan:
			if len(ranks) > 0 && len(ranks) < len(t.Ranks) && ranks[int(p.Member+1)%len(ranks)] != none {
				traffic.Add(p.Rank, ranks[int(p.Member+1)%len(ranks)], 1, p.SendBytes)
			}
		}
	}
	return traffic
}
