// Package experiment holds the experiments that characterize a machine, after
// the study of MPI on Blue Gene/P. They are ordinary MPI programs, for a real
// machine or a modelled one, and check the data that they move.
package experiment

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/version"
	"github.com/navette-mpi/navette/internal/bench/results"
	"github.com/navette-mpi/navette/mpi"
)

// Series is one curve.
type Series = results.Series

// An Experiment is one named measurement.
type Experiment struct {
	Name    string
	Summary string

	minRanks int
	subject  subject

	// measure is called by all ranks. Only the series of rank 0 count.
	measure func(world *mpi.Comm, o Options) ([]Series, error)
}

type subject int

const (
	network subject = iota
	software
)

// All lists the experiments of the study in its order, and then those of its companion.
var All = []Experiment{
	{"point-to-point", "Latency and bandwidth within a node, between nodes and between sites", 2, network, pointToPoint},
	{"hops", "Latency and bandwidth by distance", 2, network, hops},
	{"flow-through", "Bandwidth at a node that other traffic crosses", 4, network, flowThrough},
	{"congestion", "Two flows that share a link, among four nodes in a line", 4, network, congestion},
	{"multi-stream", "One to four pairs of cores between two nodes", 2, network, multiStream},
	{"hot-spot", "One rank in a latency test with all the others", 2, network, hotSpot},
	{"fan", "One node that receives from its neighbours, or sends to them", 2, network, fan},
	{"collectives", "Barrier, broadcast, allreduce and allgather by the number of ranks", 2, network, collectives},
	{"communicators", "Barrier and broadcast on world, a duplicate, and world less one rank", 3, network, communicators},
	{"concurrent", "Collectives on one to four communicators at once", 4, network, concurrent},
	{"halo", "An ocean model's 2-D exchange, under each mapping of ranks to the machine", 2, network, halo},
	{"reorder", "The halo as launched, and with its grid reordered", 2, network, reorder},
	{"requests", "Blocking, non-blocking and persistent calls", 2, software, requestKinds},
	{"queue-depth", "Latency behind receives or messages that do not match", 2, software, queueDepth},
	{"waitany", "Time per request to complete many", 2, software, waitany},
	{"datatypes", "Contiguous and strided messages", 2, software, datatypes},
	{"alignment", "Buffers that start past a page boundary", 2, software, alignment},
	{"threads", "Message rate of many goroutines on one rank", 2, software, threads},
}

// Options adjust a run. The zero value has the defaults.
type Options struct {
	Samples int   // of each point: 5, or on a model 1, since all would be equal
	Sizes   []int // in place of the experiment's own: bytes, or for the halo points a side

	// Sampled, if any, is called after each sample that this rank takes. Rank 0 takes all.
	Sampled func()
}

// Limits on Options.
const (
	maxSize    = 4 << 20
	maxSamples = 10000
)

// Check refuses options that no experiment can run with.
func (o Options) Check() error {
	if o.Samples < 0 || o.Samples > maxSamples {
		return fmt.Errorf("--samples is %d, but must be from 1 to %d", o.Samples, maxSamples)
	}
	if slices.ContainsFunc(o.Sizes, func(size int) bool { return size < 0 || size > maxSize }) {
		return fmt.Errorf("--sizes has %v, but each must be from 0 to %d", o.Sizes, maxSize)
	}
	return nil
}

func (o Options) sizes(own ...int) []int {
	if len(o.Sizes) > 0 {
		return slices.Compact(slices.Sorted(slices.Values(o.Sizes)))
	}
	return own
}

func timesBy(axis, label string) Series {
	return Series{Label: label, Axis: axis, Unit: results.Microseconds}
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

// Describe returns a run of the caller's job, with no experiments yet.
func Describe(world *mpi.Comm) (*results.Run, error) {
	r := &results.Run{Format: results.Format, Navette: version.Release, Ranks: world.Size(), Model: world.Model(), Experiments: []results.Experiment{}}
	hosts := map[string]bool{}
	for _, node := range nodeMapOf(world, 1).nodes {
		where, _ := world.Location(node[0]) // in range
		hosts[where.Host], r.Sites = true, max(r.Sites, where.Site+1)
	}
	r.Hosts = len(hosts)
	for _, ranks := range growing(2, 2, world.Size()) { // asking for all would open a link to each
		path, err := world.Path(ranks - 1)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(r.Paths, path) {
			r.Paths = append(r.Paths, path)
		}
	}
	return r, nil
}

// growing returns first, its multiples by the powers of a factor, and last.
func growing(first, factor, last int) (counts []int) {
	for n := first; n < last; n *= factor {
		counts = append(counts, n)
	}
	return append(counts, last)
}

// A skipReason keeps an experiment from running in this job. All ranks meet it alike.
type skipReason string

func (o skipReason) Error() string { return string(o) }

// Run is called by all ranks, with the same options. Only rank 0's series count.
// The result says so if the job is not one that e can run in.
func (e Experiment) Run(world *mpi.Comm, o Options) (results.Experiment, error) {
	result := results.Experiment{Name: e.Name, Summary: e.Summary}
	if o.Samples == 0 {
		o.Samples = effort(world, 5, 1)
	}
	err := o.Check()
	switch {
	case err != nil:
	case world.Size() < e.minRanks:
		err = skipReason(fmt.Sprintf("it needs %d ranks or more: navette run -n %[1]d navette bench %s", e.minRanks, e.Name))
	case e.subject == software && modelled(world):
		err = skipReason("it times the library's own work, which takes no modelled time")
	default:
		result.Series, err = e.measure(world, o)
	}
	if skip, ok := errors.AsType[skipReason](err); ok {
		result.Series, result.Skipped = nil, string(skip)
		return result, nil
	}
	if err == nil {
		err = world.Barrier()
	}
	if err != nil {
		return result, fmt.Errorf("%s: %w", e.Name, err)
	}
	return result, nil
}

// afford refuses buffers of so many bytes for each of so many ranks, in one process.
func afford(bytes, ranks int) error {
	const most = 4 << 30
	if total := int64(bytes) * int64(ranks); total > most {
		return skipReason(fmt.Sprintf("its buffers would take %d MiB in one process, and the limit is %d: give smaller --sizes", total>>20, int64(most>>20)))
	}
	return nil
}
