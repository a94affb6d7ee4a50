package coll

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/mpi"
)

func wantClass(what string, err, class error) error {
	if !errors.Is(err, class) {
		return fmt.Errorf("%s: got %v, want class %q", what, err, class.Error()) //nolint:errorlint // err may be nil
	}
	return nil
}

func second[T any](_ T, err error) error { return err }

func TestBadArgumentsAreRefusedAndWriteNothing(t *testing.T) {
	setup{blocks: oneProcess(3)}.run(t, func(c *mpi.Comm) (err error) {
		memory := blank(40)
		a, b := memory[:6], memory[10:16]
		parts := func(counts []int, offsets ...int) mpi.Parts[uint64] {
			return mpi.Parts[uint64]{Data: b, Counts: counts, Offsets: offsets}
		}
		twos, column := []int{2, 2, 2}, mpi.Vector[uint64](2, 1, 3)
		columns := []mpi.Datatype[uint64]{column, column.At(1), column.At(2)}
		for _, test := range []struct {
			what       string
			err, class error
		}{
			{"negative root", c.Bcast(a, -1), mpi.ErrRoot},
			{"root past the end", c.Reduce(a, b, mpi.Sum, 3), mpi.ErrRoot},
			{"Root within a group", c.Gather(a[:2], b, mpi.Root), mpi.ErrRoot},
			{"started with a bad root", second(c.Iscatter(a, b[:2], 9).Wait()), mpi.ErrRoot},
			{"planned with a bad root", second(c.BcastInit(a, 3)), mpi.ErrRoot},
			{"no operator", c.Allreduce(a, b, nil), mpi.ErrOp},
			{"pointers", c.Bcast([]*int{nil}, 0), mpi.ErrType},
			{"pointers in a sparse exchange", second(c.SparseExchange(map[int][]string{})), mpi.ErrType},
			{"unequal operands", c.Allreduce(a, b[:5], mpi.Sum), mpi.ErrCount},
			{"shifted operands", c.Allreduce(a, memory[1:7], mpi.Sum), mpi.ErrBuffer},
			{"indivisible buffer", c.Allgather(a[:2], b[:5]), mpi.ErrCount},
			{"short blocks", c.Allgather(a[:3], b), mpi.ErrTruncate},
			{"long blocks", c.Alltoall(a[:3], b), mpi.ErrCount},
			{"another rank's block", c.Allgather(b[(c.Rank()+1)%3*2:][:2], b), mpi.ErrBuffer},
			{"one layout for two buffers", c.Alltoall(a, b, column), mpi.ErrArg},
			{"layout past the end", c.Alltoall(a, b, column, column), mpi.ErrBuffer},
			{"too few counts", c.Allgatherv(a[:2], parts(twos[:2])), mpi.ErrCount},
			{"no counts", c.Allgatherv(a[:2], parts(nil)), mpi.ErrCount},
			{"too few offsets", c.Allgatherv(a[:2], parts(twos, 0, 2)), mpi.ErrArg},
			{"negative count", c.Allgatherv(a[:2], parts([]int{2, -1, 2})), mpi.ErrCount},
			{"huge count", c.Allgatherv(a[:2], parts([]int{2, math.MaxInt, 2})), mpi.ErrBuffer},
			{"huge offset", c.Allgatherv(a[:2], parts(twos, 0, math.MaxInt, 4)), mpi.ErrBuffer},
			{"negative offset", c.Allgatherv(a[:2], parts(twos, -2, 2, 4)), mpi.ErrBuffer},
			{"overlapping blocks", c.Allgatherv(a[:2], parts(twos, 3, 0, 4)), mpi.ErrBuffer},
			{"too few datatypes", c.Alltoallw(a, b, columns, columns[:2]), mpi.ErrArg},
			{"one column twice", c.Alltoallw(a, b, columns, append(columns[:2:2], column)), mpi.ErrBuffer},
			{"indivisible operand", c.ReduceScatterBlock(a[:5], b[:1], mpi.Sum), mpi.ErrCount},
			{"long result", c.ReduceScatter(a, b, twos, mpi.Sum), mpi.ErrCount},
			{"bad parts", second(c.AlltoallParts(parts([]int{2, -2, 2}))), mpi.ErrCount},
			{"no such destination", second(c.SparseExchange(map[int][]uint64{3: a})), mpi.ErrRank},
			{"no topology", c.NeighborAlltoall(a, b), mpi.ErrTopology},
			{"value that cannot travel", second(c.BcastValue(make(chan int), 1)), mpi.ErrType},
		} {
			err = errors.Join(err, wantClass(test.what, test.err, test.class))
		}
		if !slices.Equal(memory, blank(40)) {
			return errors.Join(err, errors.New("a refused call wrote to memory"))
		}
		return errors.Join(err, variant(c, 0, 3, 0).allreduce())
	})
}

func TestDisagreeingLengthsFailEveryRankThatDependsOnThem(t *testing.T) {
	eachAlgorithm(t, func(t *testing.T, operation string, forcing map[string]string) {
		if operation != "allreduce" {
			return
		}
		for _, odd := range []int{0, 9, 11} {
			setup{blocks: oneHost(6), settings: forcing}.run(t, func(c *mpi.Comm) error {
				memory, length := blank(12), 10
				if c.Rank() == 3 {
					length = odd
				}
				err := c.Allreduce(data(0, 0, length), memory[:length], mpi.Sum)
				told := errors.Is(err, mpi.ErrTruncate) || errors.Is(err, mpi.ErrNotSame)
				if length > 0 && !told || memory[length] != untouched {
					return errors.Join(fmt.Errorf("with length %d, rank %d has %x", odd, c.Rank(), memory), err)
				}
				return variant(c, 0, 10, 0).allreduce()
			})
		}
	})
}

func TestCallRefusedAtTheRootAloneDoesNotSpoilTheNext(t *testing.T) {
	setup{blocks: oneProcess(3)}.run(t, func(c *mpi.Comm) error {
		err := c.Gather(blank(2), blank(5), 0)
		if c.Rank() == 0 {
			err = wantClass("short buffer", err, mpi.ErrCount)
		}
		return errors.Join(err, variant(c, 0, 2, 0).gather())
	})
}
