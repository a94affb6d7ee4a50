package metamorphic

import (
	"errors"
	"os"
	"runtime"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

type usage struct{ heap, descriptors, goroutines int }

func measure() usage {
	var memory runtime.MemStats
	runtime.GC()
	runtime.GC() // pools take two
	runtime.ReadMemStats(&memory)
	return usage{int(memory.HeapAlloc), len(descriptors()), runtime.NumGoroutine()}
}

// wantFlat allows for goroutines that are about to end, and for caches that fill late.
func wantFlat(t testing.TB, before usage) {
	const heapSlack = 512 << 10
	for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(20 * time.Millisecond) {
		now := measure()
		if now.heap <= before.heap+heapSlack && now.descriptors <= before.descriptors && now.goroutines <= before.goroutines {
			t.Logf("from %+v to %+v", before, now)
			return
		}
		if time.Now().After(deadline) {
			t.Errorf("usage grew from %+v to %+v", before, now)
			return
		}
	}
}

func large() bool { return os.Getenv("NAVETTE_TEST_LARGE") != "" }

const operationsPerRound = 10 // on each rank

func mixedRound(world *mpi.Comm, round int, out, in []int32) error {
	peer, n := 1-world.Rank(), 1<<(round%16)
	twin, err := world.Dup()
	if err != nil {
		return err
	}
	return errors.Join(
		mpi.Waitall(twin.Issend(out[:n], peer, round), twin.Isend(out[:1], peer, 0), twin.Irecv(in[:n], mpi.AnySource, round), twin.Irecv(in[n:][:1], peer, 0)),
		twin.Allreduce(out[:2], in[:2], mpi.Sum),
		mpi.Waitall(twin.Ibarrier(), twin.Ibcast(in[:4], round%2)),
		twin.Bcast(in[:8], 0),
		twin.Free(),
	)
}

func TestUsageStaysFlatOverManyOperations(t *testing.T) {
	const ranks, warmUp = 2, 200
	operations := 20_000
	if large() {
		operations = 1_000_000
	}
	for _, transport := range []string{"shm", "tcp"} {
		t.Run(transport, func(t *testing.T) {
			mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) error {
				var before usage
				out, in := make([]int32, 1<<16), make([]int32, 1<<16)
				for round := 1; round <= warmUp+operations/operationsPerRound/ranks; round++ {
					if err := mixedRound(world, round, out, in); err != nil {
						return err
					}
					if round == warmUp && world.Rank() == 0 {
						before = measure()
					}
				}
				if world.Rank() == 0 {
					wantFlat(t, before)
				}
				return errors.Join(world.Barrier(), mixedRound(world, 1, out, in))
			}, mpitest.RanksPerProcess(1), mpitest.Setting(settings.Transport.Name, transport), mpitest.TimeLimit(10*time.Minute), mpitest.Unchecked())
		})
	}
}

func TestUsageStaysFlatOverManyJobs(t *testing.T) {
	jobs := 9
	if large() {
		jobs = 200
	}
	run := func(jobs int) {
		for job := range jobs {
			transport := []string{"auto", "tcp", "auto"}[job%3]
			v := variant{settings: map[string]string{settings.Transport.Name: transport}, ranksPerProcess: 1, sites: 1 + job%3/2}
			v.outcomes(t, program{seed: uint64(job), ranks: 3, steps: 8})
		}
	}
	run(3)
	before := measure()
	run(jobs)
	wantFlat(t, before)
}
