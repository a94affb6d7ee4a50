package main

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

func TestSortsAcrossRanks(t *testing.T) {
	for name, c := range map[string]struct {
		keys     func(rank int) int
		distinct int
		balanced bool
	}{
		"even":       {func(int) int { return 1000 }, 1 << 30, true},
		"uneven":     {func(rank int) int { return rank % 3 * 77 }, 1 << 30, false},
		"duplicates": {func(int) int { return 100 }, 2, false},
		"none":       {func(int) int { return 0 }, 1, false},
	} {
		for _, ranks := range []int{1, 2, 7} {
			inputs, outputs := make([][]float64, ranks), make([][]float64, ranks)
			random := rand.New(rand.NewPCG(1, 2))
			for rank := range inputs {
				for range c.keys(rank) {
					inputs[rank] = append(inputs[rank], float64(random.IntN(c.distinct)))
				}
			}
			want := slices.Sorted(slices.Values(slices.Concat(inputs...)))
			mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) error {
				mine, err := sampleSort(world, inputs[world.Rank()])
				if c.balanced && len(mine) > 2*len(want)/ranks {
					t.Errorf("%s: holds %d of %d keys", name, len(mine), len(want))
				}
				outputs[world.Rank()] = mine
				return err
			}, mpitest.RanksPerProcess(2))
			if !slices.Equal(slices.Concat(outputs...), want) {
				t.Errorf("%s on %d ranks: not the sorted input", name, ranks)
			}
		}
	}
}
