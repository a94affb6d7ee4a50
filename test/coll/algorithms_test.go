package coll

import (
	"slices"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/mpi"
)

func catalogue() []coll.Choice { return coll.Choices(settings.Values{}, coll.Situation{}) }

// eachAlgorithm runs a parallel subtest with each algorithm forced, and one with none.
func eachAlgorithm(t *testing.T, test func(t *testing.T, operation string, forcing map[string]string)) {
	for _, choice := range catalogue() {
		for _, algorithm := range append(choice.Algorithms, "auto") {
			t.Run(choice.Operation+"/"+algorithm, func(t *testing.T) {
				t.Parallel()
				test(t, choice.Operation, map[string]string{choice.Setting.Name: algorithm})
			})
		}
	}
}

// variants is the number of ways to combine the options of a trial.
const variants = int(forms) * 8

func variant(c *mpi.Comm, i, count, root int) trial {
	return trial{
		Comm: c, count: count, root: root, form: form(i % int(forms)),
		inPlace: i&1 != 0, ordered: i&2 != 0, strided: i&4 != 0,
	}
}

func (t trial) try(operation string) error {
	for _, run := range operations[operation] {
		if err := run(t); err != nil {
			return err
		}
	}
	return nil
}

// sweep tries the counts, from every root if there is one, cycling through the variants.
func sweep(operation string, counts ...int) func(*mpi.Comm) error {
	return func(c *mpi.Comm) error {
		roots := 2
		if slices.Contains([]string{"bcast", "reduce", "gather", "scatter"}, operation) {
			roots = max(roots, c.Size())
		}
		i := 5 * c.Size()
		for root := 0; root < roots; root += stride {
			for _, count := range counts {
				if err := variant(c, i, count, root%c.Size()).try(operation); err != nil {
					return err
				}
				i++
			}
			i++
		}
		return nil
	}
}

func TestSettingsOfferTheCatalogue(t *testing.T) {
	for _, choice := range catalogue() {
		if want := "auto|" + strings.Join(choice.Algorithms, "|"); choice.Setting.Kind != want {
			t.Errorf("%s offers %s, want %s", choice.Setting.Name, choice.Setting.Kind, want)
		}
		if operations[choice.Operation] == nil {
			t.Errorf("%s has no model", choice.Operation)
		}
	}
}

func TestEachAlgorithmAtEachRankCount(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, operation string, forcing map[string]string) {
		for ranks := 1; ranks <= 17; ranks += stride + stride/2 {
			setup{blocks: oneProcess(ranks), settings: forcing}.run(t, sweep(operation, 0, 1, 23))
		}
	})
}

func TestEachAlgorithmInEachFormWithoutBuffering(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, operation string, forcing map[string]string) {
		forcing["eager-limit"] = "0"
		for _, ranks := range []int{1, 2, 6} {
			setup{blocks: oneHost(ranks), settings: forcing}.run(t, func(c *mpi.Comm) (err error) {
				for i := 0; i < variants && err == nil; i += stride + stride/6 {
					err = variant(c, i, 7, i%5%ranks).try(operation)
				}
				return err
			})
		}
	})
}

func TestEachAlgorithmByLevel(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, operation string, forcing map[string]string) {
		setup{blocks: threeSites, settings: forcing}.run(t, sweep(operation, 5, 0))
		setup{blocks: interleaved, settings: forcing, cores: 1}.run(t, sweep(operation, 5, 2))
	})
}

func TestLevelsCanBeTurnedOff(t *testing.T) {
	for operation := range operations {
		setup{blocks: interleaved, settings: map[string]string{"collective-levels": "false"}}.run(t, sweep(operation, 3))
	}
}

func TestMoreRanksThanAWindowOrAStar(t *testing.T) {
	for operation := range operations {
		ranks := 133
		if strings.HasPrefix(operation, "alltoall") {
			ranks = 37
		}
		setup{blocks: oneProcess(ranks)}.run(t, func(c *mpi.Comm) error { return variant(c, 1, 1, 35).try(operation) })
	}
}

func TestLongBuffersGoInSegments(t *testing.T) {
	for _, c := range []struct {
		operation, algorithm string
		count                int
	}{
		{"bcast", "pipeline", 140_001}, {"bcast", "ring", 40_001}, {"scan", "pipeline", 100_001},
		{"allreduce", "ring", 900_007}, {"allreduce", "halving", 40_001}, {"reduce", "ring", 400_003},
		{"reduce-scatter", "auto", 9001}, {"gather", "auto", 9001}, {"scatter", "auto", 9001}, {"alltoall", "auto", 9001},
	} {
		t.Run(c.operation+"/"+c.algorithm, func(t *testing.T) {
			t.Parallel()
			forcing := map[string]string{c.operation + "-algorithm": c.algorithm}
			setup{blocks: oneHost(3), settings: forcing}.run(t, func(world *mpi.Comm) error {
				if err := variant(world, 0, c.count, 1).try(c.operation); err != nil {
					return err
				}
				return variant(world, 13, c.count, 2).try(c.operation)
			})
		})
	}
}
