package main

import (
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func TestCountsWithFewerOrMoreWorkersThanTasks(t *testing.T) {
	for below, want := range map[int]result{0: {}, 100: {25, 97}, 100_000: {9592, 99991}} {
		for _, ranks := range []int{1, 2, 5} {
			mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) error {
				got, err := countPrimes(world, below, func() {})
				if world.Rank() == manager && got != want {
					t.Errorf("below %d on %d ranks: got %v, want %v", below, ranks, got, want)
				}
				return err
			}, mpitest.Delays(1), mpitest.Setting("eager-limit", "0"))
		}
	}
}

func TestDeadWorkersTasksAreHandedOn(t *testing.T) {
	for _, ranks := range []int{3, 5} { // with 3 the manager is left alone
		mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) error {
			got, err := countPrimes(world, 100_000, func() {
				if world.Rank() <= 2 {
					mpitest.Kill(t, world.Rank())
				}
			})
			if want := (result{9592, 99991}); world.Rank() == manager && got != want {
				t.Errorf("on %d ranks: got %v, want %v", ranks, got, want)
			}
			return err
		}, mpitest.Survive(), mpitest.Delays(1))
	}
}
