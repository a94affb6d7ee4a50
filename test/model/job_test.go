package model

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/bench/experiment"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/engine/modelled"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/internal/sim/modelfile"
	"github.com/navette-mpi/navette/mpi"
)

func preset(t testing.TB, name, mapping string, ranks int) *machine.Machine {
	t.Helper()
	d, err := modelfile.Load(name)
	return place(t, d, err, mapping, ranks)
}

// ring has round figures: a frame costs each end 1 µs, a hop 100 ns and a byte 1 ns.
const ring = `version = 1
node = {cores = 1, send-overhead = "1us", receive-overhead = "1us", eager-limit = 1000, latency = "0s", bandwidth = "1GB/s"}
injection = {latency = "0s", bandwidth = "1000TB/s"}
link = {latency = "100ns", bandwidth = "1GB/s"}
torus.shape = [16]
`

func ringOf(t testing.TB, ranks int) *machine.Machine {
	t.Helper()
	d, err := modelfile.Parse("test", strings.NewReader(ring))
	return place(t, d, err, "", ranks)
}

func place(t testing.TB, d machine.Description, err error, mapping string, ranks int) *machine.Machine {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	m, err := machine.New(d, mapping, ranks)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// try returns the modelled time, and the errors of the ranks and the simulation.
func try(m *machine.Machine, body func(world *mpi.Comm) error) (time.Duration, error) {
	var failures []error
	took, err := modelled.Run(m, func(r *engine.Rank) {
		if err := errors.Join(body(comm.Wrap(comm.World(r)).(*mpi.Comm)), r.Finalize()); err != nil {
			failures = append(failures, fmt.Errorf("rank %d: %w", r.Endpoint().Rank(), err))
		}
	})
	return took, errors.Join(append(failures, err)...)
}

func run(t testing.TB, m *machine.Machine, body func(world *mpi.Comm) error) time.Duration {
	t.Helper()
	took, err := try(m, body)
	if err != nil {
		t.Fatal(err)
	}
	return took
}

// curves holds the medians of an experiment, by label and X.
type curves map[string]map[int]float64

func measure(t testing.TB, m *machine.Machine, name string, sizes ...int) curves {
	t.Helper()
	e, err := experiment.Find(name)
	if err != nil {
		t.Fatal(err)
	}
	found := curves{}
	run(t, m, func(world *mpi.Comm) error {
		result, err := e.Run(world, experiment.Options{Sizes: sizes})
		if world.Rank() != 0 { // whose series alone count
			return err
		}
		for _, s := range result.Series {
			found[s.Label] = map[int]float64{}
			for _, p := range s.Points {
				found[s.Label][p.X] = p.Median
			}
		}
		return err
	})
	return found
}

func (c curves) expect(t *testing.T, label string, x int, want, tolerance float64) {
	t.Helper()
	if got := c[label][x]; math.Abs(got-want) > tolerance*want {
		t.Errorf("%s at %d is %.3f, want %.3f", label, x, got, want)
	}
}

func BenchmarkHalo(b *testing.B) {
	for b.Loop() {
		measure(b, preset(b, "bgp", "", 32768), "halo", 128)
	}
}
