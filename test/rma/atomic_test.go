package rma

import (
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/anishathalye/porcupine"

	"github.com/navette-mpi/navette/mpi"
)

// An event is an atomic access to one word, with the instants of its call and return.
type event struct {
	Verb, Operand, Expected, Old, Call, Return int64
}

const (
	add = iota
	addInArray
	swap
	compareAndSwap
	read
	verbs
)

var register = porcupine.Model{
	Init: func() any { return int64(0) },
	Step: func(state, input, _ any) (bool, any) {
		e, value := input.(event), state.(int64)
		switch {
		case e.Verb == add, e.Verb == addInArray:
			return e.Old == value, value + e.Operand
		case e.Verb == swap, e.Verb == compareAndSwap && e.Expected == value:
			return e.Old == value, e.Operand
		}
		return e.Old == value, value
	},
}

// instants orders the events of all ranks, which run inside the test.
var instants atomic.Int64

// perform does an event on the word at index 1. Within an array it takes the vector kernels.
func perform(t testing.TB, r *rig[int64], e *event) {
	var err error
	at := r.starts[0] + 1
	e.Call = instants.Add(1)
	switch e.Verb {
	case add:
		e.Old, err = r.FetchAndOp(e.Operand, 0, at, mpi.Sum)
	case addInArray:
		operands, old := make([]int64, len(r.mine)), make([]int64, len(r.mine))
		operands[1] = e.Operand
		_, err = r.RgetAccumulate(operands, old, 0, at-1, mpi.Sum).Wait()
		e.Old = old[1]
	case swap:
		e.Old, err = r.FetchAndOp(e.Operand, 0, at, mpi.Replace)
	case compareAndSwap:
		e.Old, err = r.CompareAndSwap(e.Expected, e.Operand, 0, at)
	case read:
		e.Old, err = r.FetchAndOp(0, 0, at, mpi.NoOp)
	}
	e.Return = instants.Add(1)
	must(t, err)
}

func linearizable(events []event) bool {
	history := make([]porcupine.Operation, len(events))
	for i, e := range events {
		history[i] = porcupine.Operation{Input: e, Call: e.Call, Return: e.Return}
	}
	return porcupine.CheckOperations(register, history)
}

func TestHistoriesOfLocalAndRemoteRanksAreLinearizable(t *testing.T) {
	const rounds, burst = 6, 8
	everywhere(t, all(64), func(t testing.TB, r *rig[int64]) {
		random := rand.New(rand.NewPCG(7, uint64(r.world.Rank())))
		mine, last := make([]event, rounds*burst), int64(0)
		must(t, r.LockAll())
		for i := range mine {
			if i%burst == 0 { // or else the near ranks would finish before the far ones began
				must(t, r.world.Barrier())
			}
			mine[i] = event{Verb: random.Int64N(verbs), Operand: 1 + random.Int64N(1<<20), Expected: last}
			perform(t, r, &mine[i])
			last = mine[i].Old
		}
		history := make([]event, 4*len(mine))
		must(t, r.UnlockAll(), r.world.Gather(mine, history, 0))
		if r.world.Rank() != 0 {
			return
		}
		if !linearizable(history) {
			t.Errorf("not linearizable: %v", history)
		}
		if history[len(mine)].Old = -1; linearizable(history) {
			t.Error("the check accepts a wrong history")
		}
	})
}

func TestNoUpdateIsLostWhileRemoteOnesArrive(t *testing.T) {
	const length, rounds = 512, 100
	everywhere(t, all(length), func(t testing.TB, r *rig[float64]) {
		ones, at, added := slices.Repeat([]float64{1}, length-1), r.starts[0], []float64{rounds}
		must(t, r.LockAll())
		if r.world.Rank() > 0 {
			for range rounds {
				must(t, r.Accumulate(ones, 0, at, mpi.Sum))
			}
			must(t, r.Accumulate(ones[:1], 0, at+length-1, mpi.Sum))
		} else {
			added[0] = 0
			for finished := 0.0; finished < 3; added[0]++ { // a loop that never waits in the engine
				_, err := r.FetchAndOp(1, 0, at, mpi.Sum)
				must(t, err)
				finished, err = r.FetchAndOp(0, 0, at+length-1, mpi.NoOp)
				must(t, err)
			}
		}
		must(t, r.UnlockAll(), r.world.Allreduce(added, added, mpi.Sum))
		if r.world.Rank() == 0 && (r.mine[0] != added[0] || r.mine[1] != 3*rounds) {
			t.Errorf("the sums are %v, want %v and %v", r.mine[:2], added[0], 3*rounds)
		}
	})
}

func TestAccumulationsOfOneOriginKeepTheirOrder(t *testing.T) {
	const length = 40000
	everywhere(t, all(length), func(t testing.TB, r *rig[int32]) {
		target := 3 - r.world.Rank()
		at, old := r.starts[target], make([]int32, 1)
		must(t, r.Lock(mpi.LockShared, target),
			r.Accumulate(slices.Repeat([]int32{7}, length), target, at, mpi.Replace),
			r.Accumulate([]int32{3}, target, at+length-1, mpi.Prod),
			r.GetAccumulate(nil, old, target, at+length-1, mpi.NoOp),
			r.Unlock(target))
		if old[0] != 21 {
			t.Errorf("got %d, want 21", old[0])
		}
	})
}

func TestGoroutinesShareAnEpoch(t *testing.T) {
	const goroutines, rounds = 3, 20
	everywhere(t, all(1), func(t testing.TB, r *rig[uint64]) {
		must(t, r.LockAll())
		var workers sync.WaitGroup
		for range goroutines {
			workers.Go(func() {
				for i := range rounds {
					if err := errors.Join(r.Accumulate([]uint64{1}, i%4, r.starts[i%4], mpi.Sum), r.Flush(i%4), r.FlushAll()); err != nil {
						t.Error(err)
					}
				}
			})
		}
		workers.Wait()
		if must(t, r.UnlockAll(), r.world.Barrier()); r.mine[0] != goroutines*rounds {
			t.Errorf("got %d, want %d", r.mine[0], goroutines*rounds)
		}
	})
}
