package coll

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/bits"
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

// sharedSetups has hosts with cores to spare, with too few, and with NUMA nodes whose ranks alternate or are consecutive.
func sharedSetups() []setup {
	return []setup{
		{blocks: oneHost(2), settings: overShm},
		{blocks: oneHost(3), settings: overShm, cores: 1},
		{blocks: oneHost(6), settings: overShm},
		{blocks: oneHost(11), settings: overShm, numa: placement.OnNodes(0, 1, 2)},
		{blocks: oneHost(9), settings: overShm, numa: placement.OnNodes(0, 0, 0, 0, 1, 1, 1, 2, 2)},
	}
}

func TestEachOperationInAnArea(t *testing.T) {
	for operation := range operations {
		t.Run(operation, func(t *testing.T) {
			setups := sharedSetups()
			if !strings.Contains(operation, "reduce") { // only those heed consecutive ranks of a node
				setups = setups[:4]
			}
			for _, s := range setups {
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

// reductions has the blocking and the started form of each, on the same arguments.
func reductions(c *mpi.Comm, root int, counts []int) map[string][2]runReduction {
	wait := func(start startReduction) runReduction {
		return func(send, recv []uint64, op mpi.Op[uint64]) error { return mpi.Waitall(start(send, recv, op)) }
	}
	own := func(recv []uint64) []uint64 { return recv[:counts[c.Rank()]] }
	return map[string][2]runReduction{
		"Allreduce": {c.Allreduce[uint64], wait(c.Iallreduce)},
		"Scan":      {c.Scan[uint64], wait(c.Iscan)},
		"Exscan":    {c.Exscan[uint64], wait(c.Iexscan)},
		"Reduce": {
			func(send, recv []uint64, op mpi.Op[uint64]) error { return c.Reduce(send, recv, op, root) },
			wait(func(send, recv []uint64, op mpi.Op[uint64]) mpi.Request { return c.Ireduce(send, recv, op, root) }),
		},
		"ReduceScatter": {
			func(send, recv []uint64, op mpi.Op[uint64]) error {
				return c.ReduceScatter(send, own(recv), counts, op)
			},
			wait(func(send, recv []uint64, op mpi.Op[uint64]) mpi.Request {
				return c.IreduceScatter(send, own(recv), counts, op)
			}),
		},
	}
}

// grouping is neither associative nor commutative, so its result shows how the operands were grouped.
var grouping = mpi.NewCommutativeOp(func(a, b uint64) uint64 { return bits.RotateLeft64(a, 7)*3 + b })

func TestAnAreaGivesTheBitsOfMessages(t *testing.T) {
	setups := append(sharedSetups(), setup{blocks: oneHost(7), settings: overShm, cores: 2}, setup{blocks: oneHost(19), settings: overShm})
	for _, s := range setups {
		s.run(t, inArea(func(c *mpi.Comm) error {
			random := rand.New(rand.NewPCG(uint64(c.Size()), 1))
			for _, count := range []int{5, 120, 3000, 66_000} {
				send, root, counts := data(c.Rank(), 0, count), random.IntN(c.Size()), make([]int, c.Size())
				for left := count; left > 0; {
					some := 1 + random.IntN(left)
					counts[random.IntN(c.Size())] += some
					left -= some
				}
				forms, results := reductions(c, root, counts), map[string][]uint64{}
				for _, name := range slices.Sorted(maps.Keys(forms)) {
					shared, sent := blank(count), blank(count)
					if err := errors.Join(forms[name][0](send, shared, grouping), forms[name][1](send, sent, grouping)); err != nil || !slices.Equal(shared, sent) {
						return errors.Join(fmt.Errorf("the forms of %s differ for %d numbers on rank %d", name, count, c.Rank()), err)
					}
					results[name] = shared
				}
				all, own := mpi.Parts[uint64]{Data: results["Allreduce"], Counts: counts}, results["ReduceScatter"][:counts[c.Rank()]]
				if !slices.Equal(all.Block(c.Rank()), own) || c.Rank() == root && !slices.Equal(all.Data, results["Reduce"]) {
					return fmt.Errorf("the sums of %d numbers differ on rank %d", count, c.Rank())
				}
			}
			return nil
		}))
	}
}

func TestAnAreaCopiesEachByteInOnce(t *testing.T) {
	const n, m, block, entry = 4, 1 << 20, 50_000, 8
	setup{blocks: oneHost(n), settings: overShm}.run(t, inArea(func(c *mpi.Comm) error {
		a, send, recv := areaOf(c), make([]byte, n*m), make([]byte, n*m)
		at := func(rank, there, elsewhere int) int {
			return map[bool]int{true: there, false: elsewhere}[c.Rank() == rank]
		}
		parts := func(data []byte, count int) mpi.Parts[byte] {
			return mpi.Parts[byte]{Data: data, Counts: slices.Repeat([]int{count}, n)}
		}
		for _, test := range []struct {
			name    string
			call    func() error
			in, out int
		}{
			{"Bcast", func() error { return c.Bcast(recv[:m], 1) }, at(1, m, 0), at(1, 0, m)},
			{"Allreduce", func() error { return c.Allreduce(send[:m], recv[:m], mpi.Sum) }, m, m/n*(n-1) + m},
			{"Allgather", func() error { return c.Allgather(send[:m/n], recv[:m]) }, m / n, m / n * (n - 1)},
			{"Allgatherv", func() error { return c.Allgatherv(send[:block], parts(recv, block)) }, block, block * (n - 1)},
			{"Alltoall", func() error { return c.Alltoall(send[:n*block], recv[:n*block]) }, block * (n - 1), block * (n - 1)},
			{"Alltoallv", func() error { return c.Alltoallv(parts(send, block), parts(recv, block)) }, (entry + block) * (n - 1), block * (n - 1)},
			{"Gather", func() error { return c.Gather(send[:block], recv[:n*block], 1) }, at(1, 0, entry+block), at(1, block*(n-1), 0)},
			{"Gatherv", func() error { return c.Gatherv(send[:block], parts(recv, block), 1) }, at(1, 0, entry+block), at(1, block*(n-1), 0)},
			{"Scatterv", func() error { return c.Scatterv(parts(send, block), recv[:block], 1) }, at(1, (entry+block)*(n-1), 0), at(1, 0, block)},
			{"long Alltoallv", func() error { return c.Alltoallv(parts(send, m), parts(recv, m)) }, entry * (n - 1), 0},
			{"ReduceScatter", func() error { return c.ReduceScatterBlock(send[:m], recv[:m/n], mpi.Sum) }, m, m},
			{"short Scan", func() error { return c.Scan(send[:100], recv[:100], mpi.Sum) }, at(n-1, 0, 100), c.Rank() * 100},
			{"long Scan", func() error { return c.Scan(send[:m], recv[:m], mpi.Sum) }, at(n-1, 0, m), at(0, 0, m)},
		} {
			a.Copied.In, a.Copied.Out = 0, 0
			if err := test.call(); err != nil || a.Copied.In != test.in || a.Copied.Out != test.out {
				return errors.Join(fmt.Errorf("in %s rank %d copies %+v, want %d and %d", test.name, c.Rank(), a.Copied, test.in, test.out), err)
			}
		}
		return nil
	}))
}

func TestALargeSumCrossesBetweenNUMANodesOnce(t *testing.T) {
	const n, m = 12, 3 * area.MaxPost
	for _, test := range []struct {
		nodes             []int
		reduce, allreduce int64 // times m
	}{
		{[]int{0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1}, 1, 2},
		{[]int{0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3}, 3, 6},
		{[]int{0, 1}, n / 2, n/2 + 1}, // no two operands of a node are neighbours in the sum
	} {
		var far [3]atomic.Int64
		setup{blocks: oneHost(n), settings: overShm, numa: placement.OnNodes(test.nodes...)}.run(t, inArea(func(c *mpi.Comm) (err error) {
			a, send, recv := areaOf(c), make([]int32, m/4), make([]int32, m/4)
			counts := []int{m / 12, 0, 0, 0, m / 12, 0, 0, 0, 0, 0, m / 12, 0}
			for i, call := range []func() error{
				func() error { return c.Reduce(send, recv, mpi.Sum, 7) },
				func() error { return c.Allreduce(send, recv, mpi.Sum) },
				func() error { return c.ReduceScatter(send, recv[:counts[c.Rank()]], counts, mpi.Sum) },
			} {
				a.Copied.Far = 0
				err = errors.Join(err, call())
				far[i].Add(int64(a.Copied.Far))
			}
			return err
		}))
		got, want := [...]int64{far[0].Load(), far[1].Load(), far[2].Load()}, [...]int64{test.reduce * m, test.allreduce * m, test.reduce * m}
		if got != want {
			t.Errorf("on nodes %v, a reduce, an allreduce and a reduce-scatter of %d bytes move %d between them, want %d", test.nodes, m, got, want)
		}
	}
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
	for _, name := range []string{"Bcast", "Gather", "Scatter", "Allgather", "Alltoall", "Reduce", "Allreduce", "Gatherv", "Scatterv", "Alltoallv in place", "Scan", "Exscan"} {
		someRankSays(t, s, mpi.ErrType, `int\b.* float64|float64.* int\b`, inArea(func(c *mpi.Comm) error {
			if c.Rank() == 1 {
				return callsOn[float64](c, 3, mpi.Sum)[name]()
			}
			return callsOn[int](c, 3, mpi.Sum)[name]()
		}))
		someRankSays(t, s, mpi.ErrTruncate, `sent 900 elements where 2 were expected`, inArea(func(c *mpi.Comm) error {
			longer := c.Rank() == 0 == (name == "Bcast" || strings.HasPrefix(strings.ToLower(name), "sca") || name == "Exscan")
			err := callsOn[int](c, map[bool]int{true: 900, false: 2}[longer], mpi.Sum)[name]()
			if next := variant(c, 0, 10, 0).allreduce(); next != nil {
				t.Errorf("after a mismatch in %s: %v", name, next)
			}
			return err
		}))
	}
	someRankSays(t, s, mpi.ErrNotSame, `on the root`, inArea(func(c *mpi.Comm) error { return errorOf(c.BcastOne(1, c.Rank())) }))
	someRankSays(t, s, mpi.ErrNotSame, `on the counts`, inArea(func(c *mpi.Comm) error {
		counts := []int{1, 1, 1 + c.Rank()/3, 2 - c.Rank()/3}
		return c.ReduceScatter(make([]int, 5), make([]int, counts[c.Rank()]), counts, mpi.Sum)
	}))
	someRankSays(t, s, mpi.ErrNotSame, `has not done its part`, inArea(func(c *mpi.Comm) error { return errorOf(c.BcastOne(1, c.Rank()^1)) }))
	s.run(t, inArea(func(c *mpi.Comm) error {
		length := map[bool]int{true: 100_000, false: 3}[c.Rank() == 2]
		if c.Allreduce(make([]int, length), make([]int, length), mpi.Sum) == nil {
			return fmt.Errorf("rank %d has a sum of unlike lengths", c.Rank())
		}
		return c.Barrier()
	}))
}

func TestTwoRanksOfUnlikeLengthsBothReturn(t *testing.T) {
	for _, name := range []string{"Bcast", "Gather", "Scatter", "Allgather", "Alltoall", "Reduce", "Allreduce", "ReduceScatterBlock", "Scan", "Exscan"} {
		for _, lengths := range [][2]int{{2, 900}, {900, 2}, {900, 9000}, {9000, 900}, {2, 40_000}, {40_000, 2}} {
			var failures [2]error
			setup{blocks: oneHost(2), settings: overShm}.run(t, inArea(func(c *mpi.Comm) error {
				failures[c.Rank()] = callsOn[int](c, lengths[c.Rank()], mpi.Sum)[name]()
				return c.Barrier()
			}))
			if failures == [2]error{} {
				t.Errorf("%s of %v elements succeeds", name, lengths)
			}
		}
	}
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
	mappings, err := os.ReadFile("/proc/self/maps")
	if err != nil {
		t.Error(err)
	}
	return strings.Count(string(mappings), "navette-coll")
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
