package rma

import (
	"os"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"
	"time"
	"unsafe"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func TestExclusiveLocksExcludeAllOthers(t *testing.T) {
	const rounds = 12
	everywhere(t, all(2), func(t testing.TB, r *rig[int64]) {
		at, seen := r.starts[0], make([]int64, 2)
		for round := range rounds {
			must(t, r.Lock(mpi.LockExclusive, 0), r.Get(seen[:1], 0, at), r.Flush(0))
			next := []int64{seen[0] + 1}
			must(t, r.Put(next, 0, at), r.Flush(0), r.Put(next, 0, at+1), r.Unlock(0))
			if round%2 == 0 {
				must(t, r.Lock(mpi.LockShared, 0), r.Get(seen, 0, at), r.Unlock(0))
			} else {
				must(t, r.LockAll(), r.Get(seen, 0, at), r.UnlockAll())
			}
			if seen[0] != seen[1] {
				t.Errorf("a reader saw half of an update: %v", seen)
			}
		}
		if must(t, r.world.Barrier()); r.world.Rank() == 0 && r.mine[0] != 4*rounds {
			t.Errorf("counted %d, want %d", r.mine[0], 4*rounds)
		}
	})
}

func TestSharedLocksAreHeldTogether(t *testing.T) {
	everywhere(t, all(1), func(t testing.TB, r *rig[byte]) {
		must(t, r.Lock(mpi.LockShared, 2), r.world.Barrier(), r.Unlock(2))
	})
}

func TestReadersCannotStarveAWriter(t *testing.T) {
	everywhere(t, all(1), func(t testing.TB, r *rig[int32]) {
		flag := []int32{1}
		if r.world.Rank() == 3 {
			must(t, r.Lock(mpi.LockExclusive, 0), r.Put(flag, 0, r.starts[0]), r.Unlock(0))
			return
		}
		for flag[0] = 0; flag[0] == 0; {
			must(t, r.Lock(mpi.LockShared, 0), r.Get(flag, 0, r.starts[0]), r.Unlock(0))
		}
	})
}

func TestPassiveTargetMakesNoCall(t *testing.T) {
	for name, options := range jobs() {
		t.Run(name, func(t *testing.T) {
			finished := make(chan struct{})
			mpitest.Run(t, 4, func(t testing.TB, world *mpi.Comm) error {
				r := newRig[int64](t, world, created, 1<<16)
				if world.Rank() > 0 {
					<-finished
					return r.Free()
				}
				out, in := slices.Repeat([]int64{5}, 1<<16), make([]int64, 1<<16)
				must(t, r.Lock(mpi.LockExclusive, 3), r.Put(out, 3, 0), r.Flush(3), r.Get(in, 3, 0), r.Unlock(3))
				if close(finished); !slices.Equal(in, out) {
					t.Error("got back other values")
				}
				return r.Free()
			}, options...)
		})
	}
}

func TestTestEndsAnExposureOnlyAfterComplete(t *testing.T) {
	everywhere(t, all(1), func(t testing.TB, r *rig[int]) {
		switch r.world.Rank() {
		case 0:
			must(t, r.Post(groupOf(t, r.world, 3), mpi.ModeNoCheck))
			done, err := r.Test()
			if must(t, err, r.world.Barrier()); done {
				t.Error("done before the origin began")
			}
			for !done {
				done, err = r.Test()
				must(t, err)
			}
			if r.mine[0] != 9 {
				t.Errorf("got %d, want 9", r.mine[0])
			}
		case 3:
			must(t, r.world.Barrier(), r.Start(groupOf(t, r.world, 0), mpi.ModeNoCheck), r.Put([]int{9}, 0, r.starts[0]), r.Complete())
		default:
			must(t, r.world.Barrier())
		}
	})
}

func TestRequestsFreeTheirBuffers(t *testing.T) {
	const length = 30000
	everywhere(t, all(length), func(t testing.TB, r *rig[int32]) {
		target := (r.world.Rank() + 2) % 4
		at, buf := r.starts[target], slices.Repeat([]int32{4}, length)
		must(t, r.LockAll(), mpi.Waitall(r.Rput(buf, target, at)), r.Flush(target), mpi.Waitall(r.Raccumulate(buf, target, at, mpi.Sum)))
		clear(buf)
		must(t, r.Flush(target))
		<-r.Rget(buf, target, at).Done()
		if slices.Min(buf) != 8 || slices.Max(buf) != 8 {
			t.Errorf("got values from %d to %d, want 8", slices.Min(buf), slices.Max(buf))
		}
		must(t, r.UnlockAll())
	})
}

func TestSharedWindowsAreLoadedAndStored(t *testing.T) {
	options := []mpitest.Option{mpitest.Delays(2), pairs}
	if runtime.GOOS != "linux" {
		options = nil
	}
	mpitest.Run(t, 4, func(t testing.TB, world *mpi.Comm) error {
		r := newRig[int64](t, world, shared, world.Rank())
		must(t, r.LockAll())
		first, err := r.SharedQuery(mpi.ProcNull)
		must(t, err)
		whole := unsafe.Slice(&first[0], 1+2+3)
		for i := range r.mine {
			r.mine[i] = int64(world.Rank())
		}
		must(t, r.Sync(), world.Barrier(), r.Sync())
		if want := []int64{1, 2, 2, 3, 3, 3}; len(first) != 1 || !slices.Equal(whole, want) {
			t.Errorf("got %v, want %v", whole, want)
		}
		must(t, world.Barrier())
		for range 100 { // the program's own atomic instructions mix with accumulations
			atomic.AddInt64(&first[0], 1)
			_, err := r.FetchAndOp(1, 1, 0, mpi.Sum)
			must(t, err)
		}
		if must(t, r.UnlockAll(), world.Barrier()); first[0] != 801 {
			t.Errorf("counted %d, want 801", first[0])
		}
		return r.Free()
	}, options...)
}

func TestHintsPlaceMemoryAndAreReported(t *testing.T) {
	for name, options := range jobs() {
		mpitest.Run(t, 4, func(t testing.TB, world *mpi.Comm) error {
			w, err := world.WinAllocate[byte](3, mpi.Info{"mpi_minimum_memory_alignment": "8192", "no_locks": "true", "other": "x"})
			must(t, err, w.SetInfo(mpi.Info{"accumulate_ordering": "rar,waw", "accumulate_ops": "nonsense"}), w.SetName("halo "))
			if at := uintptr(unsafe.Pointer(&w.Local()[0])); at%8192 != 0 {
				t.Errorf("%s: the memory is at %#x", name, at)
			}
			hints := w.Info()
			if got := []string{hints["no_locks"], hints["accumulate_ordering"], hints["accumulate_ops"], hints["other"], w.Name()}; !slices.Equal(got,
				[]string{"true", "rar,waw", "same_op_no_op", "", "halo"}) {
				t.Errorf("%s: got %q", name, got)
			}
			wantError(t, w.LockAll(), mpi.ErrRMASync, "no_locks")
			return w.Free()
		}, options...)
	}
}

func TestFetchAndOpOnADirectTargetAllocatesNothing(t *testing.T) {
	mpitest.Run(t, 1, func(t testing.TB, world *mpi.Comm) error {
		r, buf := newRig[int64](t, world, allocated, 8), make([]int64, 8)
		must(t, r.LockAll())
		if n := testing.AllocsPerRun(100, func() {
			_, _ = r.FetchAndOp(1, 0, 0, mpi.Sum)
			_ = r.Get(buf, 0, 0)
			_ = r.Put(buf, 0, 0)
			_ = r.Flush(0)
		}); n != 0 || buf[0] != 101 {
			t.Errorf("%v allocations, and a count of %d", n, buf[0])
		}
		return r.UnlockAll()
	}, mpitest.Unchecked())
}

func TestStateOfARankDoesNotGrowWithTheJob(t *testing.T) {
	ranks := 2048
	if os.Getenv("NAVETTE_TEST_LARGE") != "" {
		ranks = 1 << 20
	}
	var before, after runtime.MemStats
	measure := func(t testing.TB, world *mpi.Comm, into *runtime.MemStats) {
		if must(t, world.Barrier()); world.Rank() == 0 {
			runtime.GC()
			runtime.ReadMemStats(into)
		}
		must(t, world.Barrier())
	}
	mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) error {
		measure(t, world, &before)
		w, err := world.WinAllocateShared[int](1 + world.Rank()%3)
		must(t, err, w.LockAll(), w.Accumulate([]int{1}, 0, 0, mpi.Sum), w.Accumulate([]int{0}, (world.Rank()+1)%ranks, 0, mpi.Sum), w.UnlockAll())
		if measure(t, world, &after); world.Rank() == 0 && w.Local()[0] != ranks {
			t.Errorf("counted %d of %d ranks", w.Local()[0], ranks)
		}
		return w.Free()
	}, mpitest.TimeLimit(10*time.Minute))
	// One word for each rank would take 16 KiB.
	perRank := (float64(after.HeapAlloc) - float64(before.HeapAlloc)) / float64(ranks)
	if t.Logf("%.0f bytes per rank", perRank); perRank > 8<<10 {
		t.Error("that is too much")
	}
}
