package coll

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/mpi"
)

// wild returns numbers whose sum depends on the order of addition.
func wild(seed, count int) []float64 {
	random := rand.New(rand.NewPCG(1, uint64(seed)))
	values := make([]float64, count)
	for i := range values {
		values[i] = math.Ldexp(random.NormFloat64(), random.IntN(30))
	}
	return values
}

func TestSumsHaveTheSameBitsOnAllRanksAndRuns(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, operation string, forcing map[string]string) {
		if operation != "allreduce" && (operation != "reduce" || stride > 1) {
			return
		}
		for _, blocks := range [][]placement.Block{oneHost(7), interleaved} {
			var reference atomic.Pointer[[]float64]
			for run := range 3 {
				delay := time.Duration(run) * 50 * time.Microsecond
				setup{blocks: blocks, settings: forcing, maxDelay: delay}.run(t, func(c *mpi.Comm) (err error) {
					mine, sum := append(wild(c.Rank(), 100), math.Float64frombits(0x7ff8<<48|uint64(c.Rank()))), make([]float64, 101)
					if run == 1 {
						_, err = c.Iallreduce(mine, mine, mpi.Sum).Wait()
						sum = mine
					} else {
						err = c.Allreduce(mine, sum, mpi.Sum)
					}
					reference.CompareAndSwap(nil, &sum)
					if !slices.EqualFunc(sum, *reference.Load(), func(a, b float64) bool { return math.Float64bits(a) == math.Float64bits(b) }) {
						return cmp.Or(err, fmt.Errorf("run %d: rank %d has other bits", run, c.Rank()))
					}
					return err
				})
			}
		}
	})
}

// randomProgram is the same sequence of collectives on every rank and under every setup.
func randomProgram(c *mpi.Comm) error {
	random := rand.New(rand.NewPCG(2, 3))
	choices := catalogue()
	for range 10 + 30/stride {
		operation, count := choices[random.IntN(len(choices))].Operation, random.IntN(1<<random.IntN(12))
		if err := variant(c, random.IntN(variants), count, random.IntN(c.Size())).try(operation); err != nil {
			return err
		}
	}
	var mine, want mpi.ExactSum
	for i, value := range wild(0, 300) {
		if want.Add(value); i%c.Size() == c.Rank() {
			mine.Add(value)
		}
	}
	got, err := c.AllreduceOne(mine, mpi.Sum)
	if err == nil && got.Float64() != want.Float64() {
		return fmt.Errorf("the exact sum is %v, want %v", got.Float64(), want.Float64())
	}
	return err
}

func TestRandomProgramUnderEveryTransportAndSetting(t *testing.T) {
	random := rand.New(rand.NewPCG(4, 5))
	for _, transport := range transports {
		for i, blocks := range [][]placement.Block{oneHost(2), oneHost(5), {{Processes: 3, RanksPerProcess: 2}}} {
			chosen := map[string]string{"transport": transport, "eager-limit": []string{"64KiB", "0", "100"}[i]}
			for _, choice := range catalogue() {
				chosen[choice.Setting.Name] = choice.Algorithms[random.IntN(len(choice.Algorithms))]
			}
			t.Run(fmt.Sprint(transport, i), func(t *testing.T) {
				t.Parallel()
				setup{blocks: blocks, settings: chosen}.run(t, randomProgram)
			})
		}
	}
	setup{blocks: threeSites, maxDelay: 20 * time.Microsecond}.run(t, randomProgram)
}

func TestBarrierHoldsEveryRank(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, operation string, forcing map[string]string) {
		if operation != "barrier" {
			return
		}
		for _, blocks := range [][]placement.Block{oneProcess(11), oneHost(5), interleaved} {
			var arrived atomic.Int64
			setup{blocks: blocks, settings: forcing}.run(t, func(c *mpi.Comm) error {
				for round := range c.Size() {
					if round == c.Rank() {
						time.Sleep(200 * time.Microsecond)
					}
					arrived.Add(1)
					if err := variant(c, round%2, 0, 0).barrier(); err != nil {
						return err
					}
					if got := int(arrived.Load()); got < (round+1)*c.Size() {
						return fmt.Errorf("rank %d left barrier %d after %d arrivals", c.Rank(), round, got)
					}
				}
				return nil
			})
		}
	})
}

func TestManyStartedCollectivesAtOnce(t *testing.T) {
	setup{blocks: oneHost(5), maxDelay: 50 * time.Microsecond}.run(t, func(c *mpi.Comm) error {
		var requests []mpi.Request
		sums := make([]int, 30)
		for i := range sums {
			requests = append(requests, c.Iallreduce([]int{i * c.Rank()}, sums[i:i+1], mpi.Sum))
		}
		err := errors.Join(c.Barrier(), mpi.Waitall(requests...))
		for i, sum := range sums {
			if sum != 10*i {
				return cmp.Or(err, fmt.Errorf("sum %d is %d", i, sum))
			}
		}
		return err
	})
}

func TestPersistentCollectivesStartInAnyOrderFromAnyGoroutine(t *testing.T) {
	setup{blocks: oneHost(4)}.run(t, func(c *mpi.Comm) error {
		var running sync.WaitGroup
		failures := make([]error, 6)
		for i := range failures {
			cell := []int{0}
			p, err := c.AllreduceInit(cell, cell, mpi.Sum)
			if err != nil {
				return err
			}
			running.Go(func() {
				for step := 0; step < 20 && failures[i] == nil; step++ {
					cell[0] = i + step
					started := p.Start()
					if _, err := p.Wait(); started != nil || err != nil || cell[0] != 4*(i+step) {
						failures[i] = fmt.Errorf("bucket %d, step %d: sum %d, errors %w, %w", i, step, cell[0], started, err)
					}
				}
			})
		}
		running.Wait()
		return errors.Join(failures...)
	})
}

func TestStartedCollectiveAdvancesWhileNobodyWaits(t *testing.T) {
	finished := make(chan struct{})
	setup{blocks: oneHost(4)}.run(t, func(c *mpi.Comm) error {
		values := make([]float64, 50_000)
		request := c.Iallreduce(values, values, mpi.Sum)
		if c.Rank() == 0 {
			defer close(finished)
		} else {
			<-finished
		}
		_, err := request.Wait()
		return err
	})
}
