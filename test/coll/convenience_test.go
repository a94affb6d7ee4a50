package coll

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/navette-mpi/navette/mpi"
)

// is returns a check of a call's results.
func is[T any](what string, want T) func(T, error) error {
	return func(got T, err error) error {
		if err == nil && !reflect.DeepEqual(got, want) {
			return fmt.Errorf("%s gave %v, want %v", what, got, want)
		}
		return err
	}
}

// onlyIf returns the zero value unless a condition holds.
func onlyIf[T any](condition bool, value T) (result T) {
	if condition {
		result = value
	}
	return result
}

func TestFormsForOneValue(t *testing.T) {
	setup{blocks: oneProcess(4)}.run(t, func(c *mpi.Comm) error {
		me := c.Rank()
		return errors.Join(
			is("BcastOne", 12)(c.BcastOne(10+me, 2)),
			is("ReduceOne", onlyIf(me == 1, 10))(c.ReduceOne(me+1, mpi.Sum, 1)),
			is("AllreduceOne", 3.0)(c.AllreduceOne(float64(me), mpi.Max)),
			is("AllreduceOne of a long value", [40]int{3})(c.AllreduceOne([40]int{me}, mpi.NewOp(func(_, b [40]int) [40]int { return b }))),
			is("ScanOne", []int{1, 2, 6, 24}[me])(c.ScanOne(me+1, mpi.Prod)),
			is("ExscanOne", 5*me)(c.ExscanOne(5, mpi.Sum)),
			is("GatherOne", onlyIf(me == 3, []int{0, -1, -2, -3}))(c.GatherOne(-me, 3)),
			is("AllgatherOne", []bool{true, false, true, false})(c.AllgatherOne(me%2 == 0)),
		)
	})
}

func TestFormsThatWorkOutCounts(t *testing.T) {
	setup{blocks: oneProcess(3)}.run(t, func(c *mpi.Comm) error {
		me := c.Rank()
		mine := slices.Repeat([]int{me}, me)
		all := mpi.Parts[int]{Data: []int{1, 2, 2}, Counts: []int{0, 1, 2}, Offsets: []int{0, 0, 1}}
		triple := mpi.Parts[int]{Data: slices.Repeat([]int{me}, 3*me), Counts: []int{me, me, me}}
		return errors.Join(
			is("GatherParts", onlyIf(me == 1, all))(c.GatherParts(mine, 1)),
			is("AllgatherParts", all)(c.AllgatherParts(mine)),
			is("ScatterParts", mine)(c.ScatterParts(onlyIf(me == 2, all), 2)),
			is("AlltoallParts", all)(c.AlltoallParts(triple)),
		)
	})
}

func TestFormsForWholeValues(t *testing.T) {
	setup{blocks: oneProcess(3)}.run(t, func(c *mpi.Comm) error {
		me, names := c.Rank(), []string{"", "one", "two"}
		return errors.Join(
			is("BcastValue", map[string]int{"one": 1})(c.BcastValue(map[string]int{names[me]: me}, 1)),
			is("GatherValue", onlyIf(me == 2, names))(c.GatherValue(names[me], 2)),
			is("AllgatherValue", names)(c.AllgatherValue(names[me])),
			is("ScatterValue", names[me])(c.ScatterValue(onlyIf(me == 0, names), 0)),
		)
	})
}

func TestSparseExchangeDeliversEachRoundApart(t *testing.T) {
	message := func(round, from, to int) ([]uint64, bool) {
		return data(from, to, (from+round)%4*(from+round)%4*1500), (from*7+to*3+round)%5 == 0
	}
	for _, s := range []setup{{blocks: oneProcess(1)}, {blocks: oneProcess(9)}, {blocks: interleaved, maxDelay: 50 * time.Microsecond}} {
		s.run(t, func(c *mpi.Comm) (err error) {
			for round := 0; round < 6 && err == nil; round++ {
				out, want := map[int][]uint64{}, map[int][]uint64{}
				for peer := range c.Size() {
					if values, sent := message(round, c.Rank(), peer); sent {
						out[peer] = values
					}
					if values, sent := message(round, peer, c.Rank()); sent {
						want[peer] = values
					}
				}
				err = is("SparseExchange", want)(c.SparseExchange(out))
			}
			return err
		})
	}
}
