// Package yardstick times, through the public API, the cases by which Navette is compared with other libraries.
package yardstick

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/navette-mpi/navette/mpi"
)

const (
	batches      = 5
	batchSeconds = 0.02
	window       = 64
	maxBytes     = 64 << 20
	maxDepth     = 4096
)

// A yardstickCase is a round of work, which is repeated and timed.
type yardstickCase struct {
	name                 string
	round                func(y *yardstick, argument, round int)
	argument, operations int // operations in one round
}

var yardstickCases = []yardstickCase{
	{"pingpong-8B", (*yardstick).pingpong, 8, 2},
	{"pingpong-1KiB", (*yardstick).pingpong, 1 << 10, 2},
	{"pingpong-64KiB", (*yardstick).pingpong, 64 << 10, 2},
	{"pingpong-4MiB", (*yardstick).pingpong, 4 << 20, 2},
	{"stream-8B", (*yardstick).stream, 8, window},
	{"stream-1MiB", (*yardstick).stream, 1 << 20, window},
	{"posted-16", (*yardstick).posted, 16, 16},
	{"posted-4096", (*yardstick).posted, maxDepth, maxDepth},
	{"wildcard-4096", (*yardstick).wildcard, maxDepth, maxDepth},
	{"unexpected-4096", (*yardstick).unexpected, maxDepth, maxDepth},
	{"strided-1MiB", (*yardstick).strided, 1 << 20, 1},
	{"barrier", (*yardstick).barrier, 0, 1},
	{"bcast-1MiB", (*yardstick).bcast, 1 << 20, 1},
	{"allreduce-8B", (*yardstick).allreduce, 8, 1},
	{"allreduce-4MiB", (*yardstick).allreduce, 4 << 20, 1},
	{"alltoall-1KiB", (*yardstick).alltoall, 1 << 10, 1},
	{fetchAddCase, (*yardstick).fetchAdd, 0, 1},
	{"split", (*yardstick).split, 0, 1},
}

// Check returns an error if a prefix selects no case.
func Check(prefixes []string) error {
	var names []string
	for _, c := range yardstickCases {
		names = append(names, c.name)
	}
	for _, prefix := range prefixes {
		if !slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, prefix) }) {
			return fmt.Errorf("no case begins with %q; the cases are %s", prefix, strings.Join(names, ", "))
		}
	}
	return nil
}

// Run runs the cases whose names begin with one of the prefixes, or all.
// Rank 0 writes a line for each: the name, a tab, and the microseconds per
// operation in the median batch. It is the twin of the C program that measures
// other libraries, and does the same work and the same checks.
func Run(world *mpi.Comm, prefixes []string, out io.Writer) error {
	if world.Size() < 2 {
		return fmt.Errorf("the yardstick needs two ranks or more: navette run -n 2 navette bench yardstick")
	}
	y := newYardstick(world)
	for _, c := range yardstickCases {
		if len(prefixes) > 0 && !slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(c.name, p) }) {
			continue
		}
		microseconds := y.measure(c)
		if y.err != nil {
			return fmt.Errorf("%s: %w", c.name, y.err)
		}
		if world.Rank() == 0 {
			if _, err := fmt.Fprintf(out, "%s\t%.4f\n", c.name, microseconds); err != nil {
				return err
			}
		}
	}
	return nil
}

func (y *yardstick) measure(c yardstickCase) (microseconds float64) {
	if c.name == fetchAddCase {
		defer y.expose()()
	}
	y.thorough = true
	y.batch(c, 1)
	y.thorough = false
	rounds := 1
	// Twice, so that one stall does not end the calibration.
	short := func() bool { return y.batch(c, rounds) < batchSeconds/2 && y.err == nil }
	for short() || short() { //nolint:staticcheck // each call measures anew
		rounds *= 2
	}
	var seconds [batches]float64
	for i := range seconds {
		seconds[i] = y.batch(c, rounds)
	}
	slices.Sort(seconds[:])
	return seconds[batches/2] * 1e6 / float64(rounds*c.operations)
}

// batch returns the seconds that the slowest rank took. After an error it does nothing.
func (y *yardstick) batch(c yardstickCase, rounds int) float64 {
	if y.err != nil {
		return 0
	}
	y.check(y.world.Barrier())
	start := time.Now()
	for range rounds {
		y.rounds++
		if c.round(y, c.argument, y.rounds); y.err != nil {
			return 0
		}
	}
	slowest := []float64{time.Since(start).Seconds()}
	y.check(y.world.Allreduce(slowest, slowest, mpi.Max))
	return slowest[0]
}
