// Package experiment holds the experiments that characterize a machine, after
// the study of MPI on Blue Gene/P. They are ordinary MPI programs, for a real
// machine or a modelled one, and check the data that they move.
package experiment

import (
	"fmt"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/mpi"
)

// An Experiment is one named measurement.
type Experiment struct {
	Name     string
	Summary  string
	MinRanks int

	// measure is called by all ranks. Only the series of rank 0 count.
	measure func(world *mpi.Comm, o Options) ([]Series, error)
}

// All lists the experiments, in the order of the study.
var All = []Experiment{
	{"point-to-point", "Latency and bandwidth between nodes and within one", 2, pointToPoint},
	{"hops", "Latency and bandwidth by distance", 2, hops},
	{"flow-through", "Bandwidth at a node that other traffic crosses", 4, flowThrough},
	{"congestion", "Two flows that share a link, among four nodes in a line", 4, congestion},
	{"multi-stream", "One to four pairs of cores between two nodes", 2, multiStream},
	{"hot-spot", "One rank in a latency test with all the others", 2, hotSpot},
	{"fan", "One node that receives from its neighbours, or sends to them", 2, fan},
	{"halo", "An ocean model's 2-D exchange", 2, halo},
	{"reorder", "The halo without and with reordering of its grid", 2, reorder},
}

// Options adjust a run. The zero value has the defaults.
type Options struct {
	Samples int   // of each point: 5, or on a model 1, since all would be equal
	Sizes   []int // in place of the experiment's own: bytes, or for the halo points a side
}

// MaxSize bounds Options.Sizes.
const MaxSize = 4 << 20

// Check refuses options that no experiment can run with.
func (o Options) Check() error {
	if o.Samples < 0 {
		return fmt.Errorf("%d samples: there must be at least one", o.Samples)
	}
	if slices.ContainsFunc(o.Sizes, func(size int) bool { return size < 0 || size > MaxSize }) {
		return fmt.Errorf("the sizes %v are not all from 0 to %d", o.Sizes, MaxSize)
	}
	return nil
}

func (o Options) sizes(own ...int) []int {
	if len(o.Sizes) > 0 {
		return o.Sizes
	}
	return own
}

// A Result is what an experiment has found.
type Result struct {
	Experiment string
	Ranks      int
	Model      string // empty if the figures are measured
	Series     []Series
}

// A Series is one curve.
type Series struct {
	Label  string
	Axis   string // what X counts
	Unit   string // of the samples
	Points []Point
}

// The units of samples.
const (
	Microseconds      = "µs"
	GigabitsPerSecond = "Gb/s"
)

// A Point is the samples taken at one X.
type Point struct {
	X       int
	Samples []float64
}

// Median returns the middle sample.
func (p Point) Median() float64 {
	sorted := slices.Sorted(slices.Values(p.Samples))
	return (sorted[len(sorted)/2] + sorted[(len(sorted)-1)/2]) / 2
}

// add appends a point whose samples are a function of some times.
func (s *Series) add(x int, seconds []float64, sample func(seconds float64) float64) {
	point := Point{X: x}
	for _, t := range seconds {
		point.Samples = append(point.Samples, sample(t))
	}
	s.Points = append(s.Points, point)
}

func microseconds(seconds float64) float64 { return seconds * 1e6 }

func rateOf(bytes int) func(seconds float64) float64 {
	return func(seconds float64) float64 { return 8e-9 * float64(bytes) / seconds }
}

// Find returns the experiment of a name.
func Find(name string) (Experiment, error) {
	var names []string
	for _, e := range All {
		if names = append(names, e.Name); e.Name == name {
			return e, nil
		}
	}
	return Experiment{}, fmt.Errorf("there is no experiment %q; the experiments are %s", name, strings.Join(names, ", "))
}

// Run is called by all ranks, with the same options. Rank 0 gets the result.
func (e Experiment) Run(world *mpi.Comm, o Options) (Result, error) {
	if err := o.Check(); err != nil {
		return Result{}, err
	}
	if world.Size() < e.MinRanks {
		return Result{}, fmt.Errorf("%s needs %d ranks or more: navette run -n %[2]d navette bench %[1]s", e.Name, e.MinRanks)
	}
	if o.Samples == 0 {
		o.Samples = effort(world, 5, 1)
	}
	series, err := e.measure(world, o)
	if err == nil {
		err = world.Barrier()
	}
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", e.Name, err)
	}
	if world.Rank() != 0 {
		return Result{}, nil
	}
	return Result{e.Name, world.Size(), world.Model(), series}, nil
}
