package rma

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func TestAccessOutsideTheWindowTouchesNothing(t *testing.T) {
	const length = 20000
	everywhere(t, func(rank int) int { return length + rank }, func(t testing.TB, r *rig[int64]) {
		must(t, r.LockAll())
		for turn := range 4 {
			// The checker would take two ranks' accesses beyond one dynamic window for a conflict.
			must(t, r.world.Barrier())
			target := (r.world.Rank() + turn) % 4
			end, ones := r.starts[target]+length+target, slices.Repeat([]int64{1}, length)
			fetched := slices.Clone(ones)
			for _, access := range []func() error{
				func() error { return r.Put(ones[:2], target, end-1) },
				func() error { return r.Put(ones, target, end-length+1) },
				func() error { return r.Put(ones[:2], target, end-2, mpi.Datatype[int64]{}, mpi.Vector[int64](2, 1, 2)) },
				func() error { return r.Put(ones[:1], target, math.MaxInt) },
				func() error { return r.Get(fetched, target, end-1) },
				func() error { return r.Accumulate(ones, target, end-length+1, mpi.Sum) },
				func() error { return mpi.Waitall(r.Rget(fetched[:1], target, end)) },
				func() error { return second(r.FetchAndOp(1, target, end, mpi.Sum)) },
				func() error { return second(r.CompareAndSwap(0, 1, target, end)) },
			} {
				// Only its target knows what a dynamic window holds, so the error may come from the flush.
				refused, late := access(), r.Flush(target)
				if wantError(t, cmp.Or(refused, late), mpi.ErrRMARange, "rank"); refused != nil && late != nil {
					t.Errorf("reported twice: %v", late)
				}
			}
			if wantError(t, cmp.Or(r.Put(ones[:1], target, -1), r.Flush(target)), mpi.ErrDisp, "negative"); !slices.Equal(fetched, ones) {
				t.Error("a refused Get changed its buffer")
			}
		}
		if must(t, r.UnlockAll(), r.world.Barrier()); slices.Max(r.mine) != 0 {
			t.Error("a refused access changed the window")
		}
	})
}

func second[T any](_ T, err error) error { return err }

func TestCallsOutsideTheirEpochAreRefused(t *testing.T) {
	run(t, func(t testing.TB, world *mpi.Comm) {
		r, one := newRig[int](t, world, created, 1), []int{1}
		self := groupOf(t, world, world.Rank())
		refused := func(words string, errs ...error) {
			t.Helper()
			for _, err := range errs {
				wantError(t, err, mpi.ErrRMASync, words)
			}
		}
		noEpoch := func() {
			t.Helper()
			refused("no epoch is open", r.Put(one, 0, 0), r.Get(one, 3, 0), second(r.FetchAndOp(1, 0, 0, mpi.Sum)))
		}
		noEpoch()
		refused("", r.Unlock(0), r.UnlockAll(), r.Flush(0), r.FlushLocalAll(), r.Complete(), r.Wait(), second(r.Test()))

		must(t, r.Lock(mpi.LockShared, 1))
		refused("rank 2 is not locked", r.Put(one, 2, 0), r.Flush(2))
		refused("locked already", r.Lock(mpi.LockShared, 1))
		refused("call Unlock first", r.LockAll(), r.Fence(), r.Start(self), r.Free())
		must(t, r.Unlock(1), r.LockAll(), r.Get(make([]int, 1), 0, 0))
		refused("call UnlockAll first", r.Lock(mpi.LockShared, 1), r.LockAll())
		must(t, r.UnlockAll())
		noEpoch()

		must(t, r.Post(self), r.Start(self))
		refused("not in the group", r.Put(one, 3-world.Rank(), 0))
		refused("call Wait first", r.Post(self), r.Fence())
		must(t, r.Complete(), r.Wait(), r.Fence(), r.Get(make([]int, 1), 3, 0))
		refused("call Fence first", r.Lock(mpi.LockShared, 1), r.Post(self), r.Free())
		must(t, r.Fence(mpi.ModeNoSucceed))
		if noEpoch(); r.mine[0] != 0 {
			t.Error("a refused access changed the window")
		}
		must(t, r.Free())
		for _, err := range []error{r.Free(), r.Fence(), r.Put(one, 0, 0), r.LockAll(), r.Sync(), r.Flush(0), r.Wait()} {
			wantError(t, err, mpi.ErrWin, "freed")
		}
	})
}

func TestTargetRefusesAnOriginThatItHasNotLetIn(t *testing.T) {
	run(t, func(t testing.TB, world *mpi.Comm) {
		r := newRig[int](t, world, created, 1)
		if world.Rank() == 3 {
			must(t, r.Start(groupOf(t, world, 0), mpi.ModeNoCheck), r.Put([]int{1}, 0, 0))
			wantError(t, r.Complete(), mpi.ErrRMASync, "rank 0 has not opened its window to rank 3")
		}
		if must(t, world.Barrier(), r.Free()); r.mine[0] != 0 {
			t.Error("the put changed the window")
		}
	})
}

func TestBadArgumentsAreNamed(t *testing.T) {
	run(t, func(t testing.TB, world *mpi.Comm) {
		r, two := newRig[int](t, world, created, 4), []int{1, 2}
		wantError(t, r.Fence(mpi.ModeNoCheck), mpi.ErrAssert, "Fence does not take")
		wantError(t, r.Lock(0, 0), mpi.ErrLockType, "neither")
		wantError(t, r.Lock(mpi.LockShared, 4), mpi.ErrRank, "no rank 4")
		wantError(t, second(r.Attach(two)), mpi.ErrRMAFlavor, "dynamic")
		must(t, r.LockAll(), r.Put(two, mpi.ProcNull, 99), r.Put(nil, 3, 99))
		wantError(t, r.Put(two, -1, 0), mpi.ErrRank, "no rank -1")
		wantError(t, r.Put(two, 3, 0, mpi.Contiguous[int](2)), mpi.ErrArg, "give none, or 2")
		wantError(t, r.Put(two, 3, 0, mpi.Datatype[int]{}, mpi.Contiguous[int](1)), mpi.ErrTruncate, "room for 1")
		wantError(t, r.Put(two, 3, 0, mpi.Datatype[int]{}, mpi.IndexedBlock[int](1, []int{1, 1})), mpi.ErrType, "")
		wantError(t, r.GetAccumulate(two, make([]int, 1), 3, 0, mpi.Sum), mpi.ErrTruncate, "result")
		wantError(t, r.Accumulate(two, 3, 0, mpi.NoOp), mpi.ErrOp, "calls that fetch")
		wantError(t, r.Accumulate(two, 3, 0, mpi.NewOp(func(a, b int) int { return a - b })), mpi.ErrOp, "predefined")
		wantError(t, second(r.FetchAndOp(1, 0, 0, nil)), mpi.ErrOp, "predefined")
		must(t, r.UnlockAll(), r.Free())
	})
}

func TestDetachedMemoryIsOutOfReach(t *testing.T) {
	run(t, func(t testing.TB, world *mpi.Comm) {
		r := newRig[int](t, world, dynamic, 2)
		must(t, r.Detach(r.starts[world.Rank()]), second(r.Attach(make([]int, 2))), r.Fence())
		wantError(t, r.Detach(r.starts[world.Rank()]), mpi.ErrRMAAttach, "no attached memory")
		wantError(t, second(r.SharedQuery(0)), mpi.ErrRMAFlavor, "dynamic")
		wantError(t, cmp.Or(r.Put([]int{1}, 0, r.starts[0]), r.Fence()), mpi.ErrRMARange, "has not attached")
		must(t, r.Free())
	})
}

func TestCreationFailsOnAllRanksOrNone(t *testing.T) {
	for name, options := range jobs() {
		mpitest.Run(t, 4, func(t testing.TB, world *mpi.Comm) error {
			wantError(t, second(world.WinAllocate[int](world.Rank()-1)), mpi.ErrSize, "")
			wantError(t, second(world.WinAllocate[byte](world.Rank()/3*math.MaxInt)), mpi.ErrNoMem, "")
			wantError(t, second(world.WinCreate([]*int{nil})), mpi.ErrType, "pointers")
			wantError(t, second(world.WinAllocate[int](1, mpi.Info{"mpi_minimum_memory_alignment": "3"})), mpi.ErrInfoValue, "power of two")
			if name == "gateways" {
				wantError(t, second(world.WinAllocateShared[int](1)), mpi.ErrRMAShared, "several hosts")
			}
			if world.Rank() == 0 {
				wantError(t, second(world.WinAllocate[float64](1)), mpi.ErrNotSame, "element types")
			} else {
				wantError(t, second(world.WinAllocate[int64](1)), mpi.ErrNotSame, "element types")
			}
			return newRig[int](t, world, allocated, 0).Free()
		}, options...)
	}
}

// verdict is a test that notes how Run ends.
type verdict struct {
	testing.TB
	text string
}

func (v *verdict) Error(args ...any) { v.text += fmt.Sprint(args...) }
func (v *verdict) Fatal(args ...any) { v.text += fmt.Sprint(args...) }

func TestDeadlockOnLocksAndEpochsIsReported(t *testing.T) {
	t.Parallel()
	v := &verdict{TB: t}
	mpitest.Run(v, 4, func(t testing.TB, world *mpi.Comm) error {
		r, rank := newRig[int](t, world, created, 1), world.Rank()
		if rank == 1 || rank == 2 {
			return cmp.Or(world.Barrier(), r.Start(groupOf(t, world, 3-rank)))
		}
		return cmp.Or(r.Lock(mpi.LockExclusive, rank), world.Barrier(), r.Lock(mpi.LockExclusive, 3-rank))
	}, overTCP...)
	for _, want := range []string{"deadlock", "a window's lock", "wait in Start", "cycle: rank 1 -> 2"} {
		if !strings.Contains(v.text, want) {
			t.Errorf("%q is not in:\n%s", want, v.text)
		}
	}
}
