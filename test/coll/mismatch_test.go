package coll

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/mpi"
)

func errorOf[T any](_ T, err error) error { return err }

// callsOn has a call of each kind of collective, on so many elements a block.
func callsOn[T mpi.Real](c *mpi.Comm, count int, op mpi.Op[T]) map[string]func() error {
	one, other, all, more := make([]T, count), make([]T, count), make([]T, count*c.Size()), make([]T, count*c.Size())
	parts := mpi.Parts[T]{Data: all, Counts: slices.Repeat([]int{count}, c.Size())}
	return map[string]func() error{
		"Bcast":              func() error { return c.Bcast(one, 0) },
		"Ibcast":             func() error { return mpi.Waitall(c.Ibcast(one, 0)) },
		"Gather":             func() error { return c.Gather(one, all, 0) },
		"Gatherv":            func() error { return c.Gatherv(one, parts, 0) },
		"Scatter":            func() error { return c.Scatter(all, one, 0) },
		"Scatterv":           func() error { return c.Scatterv(parts, one, 0) },
		"Allgather":          func() error { return c.Allgather(one, all) },
		"Allgatherv":         func() error { return c.Allgatherv(one, parts) },
		"Alltoall":           func() error { return c.Alltoall(more, all) },
		"Alltoallv in place": func() error { return c.Alltoallv(parts, parts) },
		"SparseExchange":     func() error { return errorOf(c.SparseExchange(map[int][]T{0: one})) },
		"Reduce":             func() error { return c.Reduce(one, other, op, 0) },
		"Allreduce":          func() error { return c.Allreduce(one, other, op) },
		"Iallreduce":         func() error { return mpi.Waitall(c.Iallreduce(one, other, op)) },
		"ReduceScatterBlock": func() error { return c.ReduceScatterBlock(all, one, op) },
		"Scan":               func() error { return c.Scan(one, other, op) },
		"Exscan":             func() error { return c.Exscan(one, other, op) },
	}
}

// someRankSays runs a call on each rank, and fails unless one's error has the class and matches want.
func someRankSays(t *testing.T, s setup, class error, want string, call func(*mpi.Comm) error) {
	t.Helper()
	var mu sync.Mutex
	var said []error
	s.run(t, func(c *mpi.Comm) error {
		err := call(c)
		mu.Lock()
		defer mu.Unlock()
		said = append(said, err)
		return nil
	})
	if !slices.ContainsFunc(said, func(err error) bool {
		return errors.Is(err, class) && regexp.MustCompile(want).MatchString(err.Error())
	}) {
		t.Errorf("with %v, the ranks said\n%v\nwant %v: %s", s.blocks, errors.Join(said...), class, want)
	}
}

func TestOneRankOfAnotherTypeOrOperatorIsNamed(t *testing.T) {
	var names []string
	setup{blocks: oneProcess(1)}.run(t, func(c *mpi.Comm) error {
		for name := range callsOn[int](c, 1, nil) {
			names = append(names, name)
		}
		return nil
	})
	for _, name := range names {
		t.Run(name, func(t *testing.T) {
			for _, s := range []setup{{blocks: oneProcess(3)}, {blocks: oneHost(4)}, {blocks: interleaved}} {
				for _, count := range []int{1, 5000} {
					someRankSays(t, s, mpi.ErrType, `int\b.* float64|float64.* int\b`, func(c *mpi.Comm) error {
						if c.Rank() == 1 {
							return callsOn[float64](c, count, mpi.Sum)[name]()
						}
						return callsOn[int](c, count, mpi.Sum)[name]()
					})
					if !regexp.MustCompile(`(?i)reduce|scan`).MatchString(name) {
						continue
					}
					someRankSays(t, s, mpi.ErrNotSame, `on the operator: .*(Sum.*Max|Max.*Sum)`, func(c *mpi.Comm) error {
						if c.Rank() == 1 {
							return callsOn[int](c, count, mpi.Max)[name]()
						}
						return callsOn[int](c, count, mpi.Sum)[name]()
					})
				}
			}
		})
	}
}

func TestNoRankGetsASumOfUnlikeOperands(t *testing.T) {
	for _, s := range []setup{{blocks: oneHost(2)}, {blocks: threeSites}, {blocks: oneProcess(512)}} {
		s.run(t, func(c *mpi.Comm) error {
			var errs [3]error
			if c.Rank() == c.Size()-1 {
				errs = [...]error{errorOf(c.AllreduceOne(1.0, mpi.Sum)), errorOf(c.AllreduceOne(1, mpi.Max)), c.Allreduce(make([]byte, 8), make([]byte, 8), mpi.Sum)}
			} else {
				errs = [...]error{errorOf(c.AllreduceOne(1, mpi.Sum)), errorOf(c.AllreduceOne(1, mpi.Sum)), errorOf(c.AllreduceOne(1, mpi.Sum))}
			}
			if i := slices.Index(errs[:], nil); i >= 0 {
				return fmt.Errorf("rank %d has a result of call %d", c.Rank(), i)
			}
			return c.Barrier()
		})
	}
}

func TestCollectivesTakeEqualTypeSignatures(t *testing.T) {
	type record struct {
		ID   int32
		Mass float32
	}
	for _, s := range []setup{{blocks: oneHost(4)}, {blocks: interleaved}} {
		s.run(t, func(c *mpi.Comm) error {
			n := c.Size()
			switch c.Rank() % 3 {
			case 0:
				return errors.Join(c.Bcast(make([]record, 2), 1), c.Allgather(make([]record, 2), make([]record, 2*n)),
					errorOf(c.AllreduceOne(1, mpi.Sum)), errorOf(c.AllreduceOne(1, mpi.NewOp(func(a, b int) int { return a + b }))), errorOf(c.GatherParts([]int{1}, 0)))
			case 1:
				return errors.Join(c.Bcast(make([][2]record, 1), 1), c.Allgather(make([][2]record, 1), make([][2]record, n)),
					errorOf(c.AllreduceOne(int64(1), mpi.Sum)), errorOf(c.AllreduceOne(1, mpi.NewOp(func(a, b int) int { return b + a }))), errorOf(c.GatherParts([]int64{1}, 0)))
			}
			return errors.Join(c.Bcast(make([]byte, 16), 1), c.Allgather(make([]byte, 16), make([]byte, 16*n)),
				errorOf(c.AllreduceOne(1, mpi.Sum)), errorOf(c.AllreduceOne(1, mpi.NewOp(func(a, b int) int { return a + b }))), errorOf(c.GatherParts([]float64{}, 0)))
		})
	}
}

func TestAMessageForAnotherRootIsRefused(t *testing.T) {
	// Rank 0 takes itself for the root, and serves rank 1, which expects it to pass on rank 2's data.
	s := setup{blocks: oneHost(3), settings: map[string]string{"bcast-algorithm": "hub"}}
	someRankSays(t, s, mpi.ErrNotSame, `on the root: rank 0 names root 0, and this rank root 2`, func(c *mpi.Comm) error {
		return errorOf(c.BcastOne(1, c.Rank()%2*2))
	})
}

// When every rank takes itself for the root, all only send.
func TestRootsThatNeverReceiveFailTheJob(t *testing.T) {
	want := regexp.MustCompile(`result may be wrong: .* in collective 1, Bcast with root \d; the ranks disagree on its root`)
	for _, s := range []setup{{blocks: oneProcess(2)}, {blocks: oneHost(2)}, {blocks: oneHost(3), settings: map[string]string{"transport": "tcp"}}} {
		local, err := job.StartLocal(job.LocalConfig{Map: s.place(t), Settings: s.settings})
		if err != nil {
			t.Fatal(err)
		}
		for i, rank := range local.Ranks {
			if _, err := comm.Wrap(comm.World(rank)).(*mpi.Comm).BcastOne(i, i); err != nil {
				t.Error(err)
			}
		}
		if err := local.Close(); !errors.Is(err, mpi.ErrNotSame) || !want.MatchString(err.Error()) {
			t.Errorf("with %v the job ends with %v", s.blocks, err)
		}
	}
	someRankSays(t, setup{blocks: oneHost(2)}, mpi.ErrNotSame, want.String(), func(c *mpi.Comm) error {
		_, err := c.BcastOne(0, c.Rank())
		for i := 0; i < 100 && err == nil; i++ {
			err = c.Barrier()
		}
		return err
	})
}

func TestBlockingCollectivesOfTwoGoroutinesBothFail(t *testing.T) {
	for _, blocks := range [][]placement.Block{oneProcess(2), oneHost(2), oneProcess(512)} {
		refused := make(chan struct{})
		setup{blocks: blocks}.run(t, func(c *mpi.Comm) error {
			if c.Rank() != 0 {
				<-refused
				return errorOf(c.AllreduceOne(1.0, mpi.Sum))
			}
			outcomes := make(chan error)
			for _, operand := range []float64{0.5, 1000} {
				go func() { outcomes <- errorOf(c.AllreduceOne(operand, mpi.Sum)) }()
			}
			first := <-outcomes
			close(refused)
			for _, err := range []error{first, <-outcomes} {
				if !errors.Is(err, mpi.ErrComm) || !strings.Contains(err.Error(), "two goroutines") {
					return fmt.Errorf("a call returned %w", err)
				}
			}
			return nil
		})
	}
}
