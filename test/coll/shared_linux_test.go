package coll

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/coll/area"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/mpi"
)

var overShm = map[string]string{"transport": "shm"}

func inner(c *mpi.Comm) *comm.Comm {
	inner, _ := comm.Unwrap(c)
	return inner
}

func areaOf(c *mpi.Comm) *area.Area {
	a, _ := inner(c).Area()
	return a
}

// warm makes enough calls for the ranks of each host to set up their area.
func warm(c *mpi.Comm) (err error) {
	for i := 0; i < 16 && err == nil; i++ {
		err = c.Barrier()
	}
	return err
}

// inArea runs body once the ranks, which are all on one host, have an area.
func inArea(body func(*mpi.Comm) error) func(*mpi.Comm) error {
	return func(c *mpi.Comm) error {
		if err := warm(c); err != nil || areaOf(c) == nil {
			return errors.Join(errors.New("there is no area"), err)
		}
		return body(c)
	}
}

// sharedSetups has hosts with cores to spare, with too few, and with NUMA nodes whose ranks alternate.
func sharedSetups() []setup {
	return []setup{
		{blocks: oneHost(2), settings: overShm},
		{blocks: oneHost(3), settings: overShm, cores: 1},
		{blocks: oneHost(6), settings: overShm},
		{blocks: oneHost(11), settings: overShm, numa: placement.OnNodes(0, 1, 2)},
	}
}

func TestEachOperationInAnArea(t *testing.T) {
	for operation := range operations {
		t.Run(operation, func(t *testing.T) {
			for _, s := range sharedSetups() {
				s.run(t, inArea(func(c *mpi.Comm) (err error) {
					counts := []int{0, 1, 13, 700, 4000}
					if c.Size() <= 3 {
						counts = append(counts, 40_001)
					}
					for i := 0; i < 8*len(counts) && err == nil; i += stride {
						call := variant(c, i%8, counts[i/8], i%c.Size())
						call.form = blocking
						err = call.try(operation)
					}
					return err
				}))
			}
		})
	}
}

func TestAreasServeTheHostsOfALargerJob(t *testing.T) {
	blocks := []placement.Block{
		{Processes: 2, RanksPerProcess: 1, Host: 0}, {Processes: 3, RanksPerProcess: 1, Host: 1},
		{Processes: 1, RanksPerProcess: 1, Host: 0}, {Processes: 2, RanksPerProcess: 2, Host: 2},
	}
	setup{blocks: blocks, settings: map[string]string{"transport": "auto"}}.run(t, func(c *mpi.Comm) error {
		err := warm(c)
		for _, choice := range catalogue() {
			err = errors.Join(err, sweep(choice.Operation, 0, 3, 600)(c), variant(c, 0, 20_001, 3).try(choice.Operation))
		}
		return err
	})
}

// Sums of numbers of very different sizes show the order in which they were added.
func TestAnAreaGivesTheBitsOfMessages(t *testing.T) {
	setups := append(sharedSetups(), setup{blocks: oneHost(7), settings: overShm, cores: 2}, setup{blocks: oneHost(19), settings: overShm})
	for _, s := range setups {
		s.run(t, inArea(func(c *mpi.Comm) error {
			random := rand.New(rand.NewPCG(uint64(c.Rank()), 1))
			for i, count := range []int{5, 120, 3000, 70_000} {
				send, root := make([]float64, count), 3*i%c.Size()
				for i := range send {
					send[i] = random.NormFloat64() * math.Pow(10, float64(random.IntN(12)))
				}
				var got [4][]float64
				for i := range got {
					got[i] = make([]float64, count)
				}
				err := errors.Join(c.Allreduce(send, got[0], mpi.Sum), mpi.Waitall(c.Iallreduce(send, got[1], mpi.Sum)),
					c.Reduce(send, got[2], mpi.Sum, root), mpi.Waitall(c.Ireduce(send, got[3], mpi.Sum, root)))
				if err != nil || !slices.Equal(got[0], got[1]) || c.Rank() == root && (!slices.Equal(got[0], got[2]) || !slices.Equal(got[0], got[3])) {
					return errors.Join(fmt.Errorf("the sums of %d numbers differ", count), err)
				}
			}
			return nil
		}))
	}
}

func TestAnAreaCopiesEachByteInOnce(t *testing.T) {
	const n, m = 4, 1 << 20
	setup{blocks: oneHost(n), settings: overShm}.run(t, inArea(func(c *mpi.Comm) error {
		a, send, recv := areaOf(c), make([]byte, m), make([]byte, m)
		atRoot := func(root, other int) int { return map[bool]int{true: root, false: other}[c.Rank() == 1] }
		for name, test := range []struct {
			call    func() error
			in, out int
		}{
			{func() error { return c.Bcast(recv, 1) }, atRoot(m, 0), atRoot(0, m)},
			{func() error { return c.Allreduce(send, recv, mpi.Sum) }, m, m/n*(n-1) + m},
			{func() error { return c.Allgather(send[:m/n], recv) }, m / n, m / n * (n - 1)},
			{func() error { return c.Alltoall(send[:n*4096], recv[:n*4096]) }, 4096 * (n - 1), 4096 * (n - 1)},
		} {
			a.Copied.In, a.Copied.Out = 0, 0
			if err := test.call(); err != nil || a.Copied.In != test.in || a.Copied.Out != test.out {
				return errors.Join(fmt.Errorf("in call %d rank %d copies %+v, want %d and %d", name, c.Rank(), a.Copied, test.in, test.out), err)
			}
		}
		return nil
	}))
}

func TestOnlyLeadersReadAcrossNUMANodes(t *testing.T) {
	const n, m = 12, 100_000
	var relayed, readers atomic.Int64
	setup{blocks: oneHost(n), settings: overShm, numa: placement.OnNodes(0, 0, 1, 1, 2, 2)}.run(t, inArea(func(c *mpi.Comm) error {
		a := areaOf(c)
		err := c.Bcast(make([]byte, m), 3)
		relayed.Add(int64(a.Copied.In))
		a.Copied.Out = 0
		if err = errors.Join(err, errorOf(c.AllreduceOne(1.0, mpi.Sum))); a.Copied.Out > 8 {
			readers.Add(1)
		}
		return err
	}))
	if relayed.Load() != 3*m || readers.Load() != 3 {
		t.Errorf("on 3 nodes, a broadcast of %d bytes posts %d, and %d ranks read all operands of a sum", m, relayed.Load(), readers.Load())
	}
}

func TestARootRunsAheadOfSleepersAndWaitsForRoom(t *testing.T) {
	for _, cores := range []int{3, 1} {
		rootRunsAhead(t, setup{blocks: oneHost(3), settings: overShm, cores: cores})
	}
}

func rootRunsAhead(t *testing.T, s setup) {
	s.run(t, inArea(func(c *mpi.Comm) error {
		random := rand.New(rand.NewPCG(1, 2))
		for i := range 400 {
			root, length := i/50%3, []int{1, 1, 50, 5000}[random.IntN(4)]
			if random.IntN(40) == c.Rank() {
				time.Sleep(time.Millisecond)
			}
			values := make([]int, length)
			if c.Rank() == root {
				values[length-1] = i
			}
			if err := c.Bcast(values, root); err != nil || values[length-1] != i {
				return errors.Join(fmt.Errorf("broadcast %d brings %d", i, values[length-1]), err)
			}
		}
		return nil
	}))
}

func TestMismatchesInAnAreaAreErrors(t *testing.T) {
	s := setup{blocks: oneHost(4), settings: overShm}
	for _, name := range []string{"Bcast", "Gather", "Scatter", "Allgather", "Alltoall", "Reduce", "Allreduce"} {
		someRankSays(t, s, mpi.ErrType, `int\b.* float64|float64.* int\b`, inArea(func(c *mpi.Comm) error {
			if c.Rank() == 1 {
				return callsOn[float64](c, 3, mpi.Sum)[name]()
			}
			return callsOn[int](c, 3, mpi.Sum)[name]()
		}))
		someRankSays(t, s, mpi.ErrTruncate, `sent 900 elements where 2 were expected`, inArea(func(c *mpi.Comm) error {
			longer := c.Rank() == 0 == (name == "Bcast" || name == "Scatter")
			err := callsOn[int](c, map[bool]int{true: 900, false: 2}[longer], mpi.Sum)[name]()
			if next := variant(c, 0, 10, 0).allreduce(); next != nil {
				t.Errorf("after a mismatch in %s: %v", name, next)
			}
			return err
		}))
	}
	someRankSays(t, s, mpi.ErrNotSame, `on the root`, inArea(func(c *mpi.Comm) error { return errorOf(c.BcastOne(1, c.Rank())) }))
	someRankSays(t, s, mpi.ErrNotSame, `has not done its part`, inArea(func(c *mpi.Comm) error { return errorOf(c.BcastOne(1, c.Rank()^1)) }))
	s.run(t, inArea(func(c *mpi.Comm) error {
		length := map[bool]int{true: 100_000, false: 3}[c.Rank() == 2]
		if c.Allreduce(make([]int, length), make([]int, length), mpi.Sum) == nil {
			return fmt.Errorf("rank %d has a sum of unlike lengths", c.Rank())
		}
		return c.Barrier()
	}))
}

func TestAWaitInAnAreaIsReportedAndEndsOnRevocation(t *testing.T) {
	for _, cores := range []int{2, 1} {
		waitIsReported(t, setup{blocks: oneHost(2), settings: overShm, cores: cores})
	}
}

// The revoker fails its own call at once, before the others have heard.
func TestRevocationIsTheErrorOfAllInAnArea(t *testing.T) {
	for range 20 {
		setup{blocks: oneHost(3), settings: overShm, cores: 3}.run(t, inArea(func(c *mpi.Comm) error {
			if err := c.Barrier(); err != nil {
				return wantClass("the call before", err, mpi.ErrRevoked)
			}
			if c.Rank() == 1 {
				if err := c.Revoke(); err != nil {
					return err
				}
			}
			return wantClass("the barrier", c.Barrier(), mpi.ErrRevoked)
		}))
	}
}

func waitIsReported(t *testing.T, s setup) {
	var waiting atomic.Pointer[mpi.Comm]
	s.run(t, inArea(func(c *mpi.Comm) error {
		if c.Rank() == 0 {
			waiting.Store(c)
			return wantClass("the barrier", c.Barrier(), mpi.ErrRevoked)
		}
		for {
			time.Sleep(time.Millisecond)
			if other := waiting.Load(); other != nil {
				waits := inner(other).Engine().Process().Survey().Waits
				if len(waits) == 1 && waits[0].Ops[0].Peer == 1 && waits[0].Ops[0].Tag == 17<<5 {
					return errors.Join(c.Revoke(), wantClass("a later call", errorOf(c.BcastOne(1, 1)), mpi.ErrRevoked))
				}
			}
		}
	}))
}

func TestARankThatNapsInAnAreaStillServesMessages(t *testing.T) {
	setup{blocks: oneHost(2), settings: overShm, cores: 1}.run(t, inArea(func(c *mpi.Comm) error {
		data := make([]byte, 1<<20)
		if c.Rank() == 0 {
			request := c.Irecv(data, 1, 0)
			return errors.Join(c.Barrier(), mpi.Waitall(request))
		}
		time.Sleep(10 * time.Millisecond)
		return errors.Join(c.Send(data, 0, 0), c.Barrier())
	}))
}

func TestAContextEndsTheWaitsOfAllInAnArea(t *testing.T) {
	left := make(chan struct{})
	setup{blocks: oneHost(3), settings: overShm}.run(t, inArea(func(c *mpi.Comm) error {
		if c.Rank() == 0 {
			defer close(left)
			ctx, cancel := context.WithTimeout(t.Context(), 5*time.Millisecond)
			defer cancel()
			return wantClass("the rank with a context", c.WithContext(ctx).Barrier(), context.DeadlineExceeded)
		}
		<-left
		return wantClass("a rank without", errors.Join(c.Barrier(), c.Barrier()), context.DeadlineExceeded)
	}))
}

func mappedAreas(t *testing.T) int {
	maps, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Error(err)
	}
	return strings.Count(string(maps), "navette-coll")
}

func TestAreasAreBoundedAndFreed(t *testing.T) {
	setup{blocks: oneHost(2), settings: overShm}.run(t, func(world *mpi.Comm) error {
		var shared []*mpi.Comm
		for range 70 {
			c, err := world.Dup()
			if err != nil || areaOf(c) != nil {
				return errors.Join(errors.New("a new communicator has an area"), err)
			}
			if err := errors.Join(warm(c), variant(c, 0, 3, 0).allreduce()); err != nil {
				return err
			}
			if areaOf(c) != nil {
				shared = append(shared, c)
			}
		}
		before, err := mappedAreas(t), world.Barrier()
		for _, c := range shared {
			err = errors.Join(err, c.Free())
		}
		if err = errors.Join(err, world.Barrier()); len(shared) != 64 || mappedAreas(t) > before-2*64 {
			return errors.Join(fmt.Errorf("%d communicators have areas, and %d of %d mappings outlast them", len(shared), mappedAreas(t), before), err)
		}
		return err
	})
}

func TestSettingsKeepCollectivesOutOfSharedMemory(t *testing.T) {
	for _, chosen := range []map[string]string{
		{"transport": "tcp"}, {"transport": "shm", "shared-collectives": "false"}, {"transport": "shm", "bcast-algorithm": "ring"},
	} {
		setup{blocks: oneHost(2), settings: chosen}.run(t, func(c *mpi.Comm) error {
			if err := warm(c); err != nil || areaOf(c) != nil {
				return errors.Join(errors.New("there is an area"), err)
			}
			return nil
		})
	}
}
