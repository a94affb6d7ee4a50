package coll

import (
	"cmp"
	"fmt"
	"math"
	"os"
	"runtime"
	"testing"

	"github.com/navette-mpi/navette/mpi"
)

func TestSmallCollectivesAllocateNothing(t *testing.T) {
	const ranks, runs = 4, 200
	for name, call := range map[string]func(c *mpi.Comm, a, b []float64, root int) error{
		"Barrier":   func(c *mpi.Comm, _, _ []float64, _ int) error { return c.Barrier() },
		"Bcast":     func(c *mpi.Comm, a, _ []float64, root int) error { return cmp.Or(c.Bcast(a, root), c.Barrier()) },
		"Reduce":    func(c *mpi.Comm, a, b []float64, root int) error { return c.Reduce(a, b, mpi.Max, root) },
		"Allreduce": func(c *mpi.Comm, a, b []float64, _ int) error { return c.Allreduce(a, b, mpi.Sum) },
		"Gather":    func(c *mpi.Comm, a, b []float64, root int) error { return c.Gather(a[:len(a)/ranks], b, root) },
		"Scatter":   func(c *mpi.Comm, a, b []float64, root int) error { return c.Scatter(a, b[:len(b)/ranks], root) },
		"Allgather": func(c *mpi.Comm, a, b []float64, _ int) error { return c.Allgather(a[:len(a)/ranks], b) },
		"Alltoall":  func(c *mpi.Comm, a, b []float64, _ int) error { return c.Alltoall(a, b) },
		"Scan":      func(c *mpi.Comm, a, b []float64, _ int) error { return cmp.Or(c.Scan(a, b, mpi.Sum), c.Barrier()) },
		"Scattered": func(c *mpi.Comm, a, b []float64, _ int) error {
			return c.ReduceScatterBlock(a, b[:len(b)/ranks], mpi.Sum)
		},
		"One": func(c *mpi.Comm, a, _ []float64, _ int) (err error) {
			a[0], err = c.AllreduceOne(a[0], mpi.Sum)
			return err
		},
	} {
		setup{blocks: oneProcess(ranks)}.run(t, func(c *mpi.Comm) (err error) {
			memory, turn := make([]float64, 200), 0
			step := func() { // buffers, lengths and roots all vary
				turn++
				length := ranks * (1 + turn%3)
				err = cmp.Or(err, call(c, memory[turn%7:][:length], memory[100+turn%5:][:length], turn%ranks))
			}
			for range runs {
				step()
			}
			if c.Rank() > 0 {
				for range runs + 1 {
					step()
				}
			} else if allocations := testing.AllocsPerRun(runs, step); allocations > 0 {
				return fmt.Errorf("%s allocates %v times on %d ranks", name, allocations, ranks)
			}
			return err
		})
	}
}

func TestMemoryPerRankGrowsSlowly(t *testing.T) {
	perRank := func(ranks int) (bytes uint64) {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		forcing := map[string]string{"allreduce-algorithm": "ring"}
		setup{blocks: oneProcess(ranks), settings: forcing}.run(t, func(c *mpi.Comm) error {
			cell := []int{1}
			_, err := c.AllreduceInit(cell, cell, mpi.Sum)
			return cmp.Or(err, c.Barrier(), c.Bcast(cell, 5), c.Reduce([]int{1}, cell, mpi.Sum, 3))
		})
		runtime.ReadMemStats(&after)
		return (after.TotalAlloc - before.TotalAlloc) / uint64(ranks)
	}
	if few, many := perRank(64), perRank(2048); many > few*3/2 {
		t.Errorf("a rank allocates %d bytes among 64, but %d among 2048", few, many)
	}
}

// The buffers take about 7 GiB.
func TestGatherPast4GiB(t *testing.T) {
	if os.Getenv("NAVETTE_TEST_LARGE") == "" || math.MaxInt == math.MaxInt32 {
		t.Skip("set NAVETTE_TEST_LARGE=1 on a 64-bit machine with 7 GiB free")
	}
	const count = 1<<28 + 1
	value := func(rank, i int) uint64 { return uint64(rank)<<40 + uint64(i) }
	for _, transport := range transports {
		runtime.GC()
		setup{blocks: oneHost(2), settings: map[string]string{"transport": transport}}.run(t, func(c *mpi.Comm) error {
			all := make([]uint64, count*(2-c.Rank()))
			for i := range count {
				all[i] = value(c.Rank(), i)
			}
			if err := c.Gather(all[:count], all, 0); err != nil || c.Rank() > 0 {
				return err
			}
			for i, got := range all {
				if want := value(i/count, i%count); got != want {
					return fmt.Errorf("over %s, element %d is %#x, want %#x", transport, i, got, want)
				}
			}
			return nil
		})
	}
}
