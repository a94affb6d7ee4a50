package mpi_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

// illConditioned returns values of many magnitudes whose true sum is total.
func illConditioned(total float64) []float64 {
	random := rand.New(rand.NewPCG(1, 2))
	values := []float64{total}
	for range 500 {
		x := math.Ldexp(random.NormFloat64(), random.IntN(60))
		values = append(values, x, -x)
	}
	random.Shuffle(len(values), func(i, j int) { values[i], values[j] = values[j], values[i] })
	return values
}

func TestExactSumIsTheSameOnAnyNumberOfRanks(t *testing.T) {
	values := illConditioned(math.Pi)
	for ranks := 1; ranks <= 17; ranks++ {
		mpitest.Run(t, ranks, func(t testing.TB, world *mpi.Comm) error {
			cut := func(rank int) int { return len(values) * rank * rank / (ranks * ranks) }
			var mine mpi.ExactSum
			mine.Add(values[cut(world.Rank()):cut(world.Rank()+1)]...)
			total, err := world.AllreduceOne(mine, mpi.Sum)
			if total.Float64() != math.Pi {
				t.Errorf("%d ranks: got %v", ranks, total)
			}
			return err
		}, mpitest.Delays(uint64(ranks)))
	}
}

func TestRoundedSumsAgreeBetweenRanksAndRuns(t *testing.T) {
	values := illConditioned(1)
	for _, ranks := range []int{3, 8, 13} {
		const runs = 2
		totals := make([][]float64, runs*ranks)
		for run := range runs {
			mpitest.Run(t, ranks, func(_ testing.TB, world *mpi.Comm) error {
				mine := slices.Clone(values[50*world.Rank():][:300])
				totals[run*ranks+world.Rank()] = mine
				return world.Allreduce(mine, mine, mpi.Sum)
			}, mpitest.Delays(uint64(run)), mpitest.RanksPerProcess(2))
		}
		if distinct := slices.CompactFunc(totals, slices.Equal); len(distinct) != 1 {
			t.Errorf("%d ranks: the sums differ", ranks)
		}
	}
}
