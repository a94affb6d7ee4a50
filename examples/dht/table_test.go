package main

import (
	"errors"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func TestCountsEveryKeyUntilItIsFull(t *testing.T) {
	const ranks, slots = 4, 8
	for _, transport := range []string{"", "tcp"} {
		mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) error {
			counts, err := newTable(world, slots)
			if err != nil {
				return err
			}
			for key := range uint64(ranks * slots) {
				if _, err := counts.add(key + 1); err != nil {
					return err
				}
			}
			if err := world.Barrier(); err != nil {
				return err
			}
			for key, want := range map[uint64]uint64{1: ranks, 17: ranks, ranks * slots: ranks, 99: 0} {
				if got, err := counts.count(key); got != want || err != nil {
					t.Errorf("key %d: got %d, %v; want %d", key, got, err, want)
				}
			}
			if _, err := counts.add(99); !errors.Is(err, errFull) {
				t.Errorf("got %v, want %v", err, errFull)
			}
			return counts.close()
		}, mpitest.RanksPerProcess(2), mpitest.Setting("transport", transport))
	}
}
