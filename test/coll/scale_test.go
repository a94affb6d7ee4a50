package coll

import (
	"cmp"
	"math"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/mpi"
)

func manyRanks() int {
	if os.Getenv("NAVETTE_TEST_LARGE") != "" {
		return 1 << 16
	}
	return 1 << 11
}

func sumOn(c *mpi.Comm, err error) error {
	if err != nil || c == nil {
		return err
	}
	_, err = c.AllreduceOne(1, mpi.Sum)
	return cmp.Or(err, c.Free())
}

func dup(world *mpi.Comm) (*mpi.Comm, error) { return world.Dup() }

func lessOne(world *mpi.Comm) (*mpi.Comm, error) {
	members, err := world.Group().Excl(world.Size() / 2)
	if err != nil {
		return nil, err
	}
	return world.Create(members)
}

// startUp is steps, with the most messages that each may take for a rank.
var startUp = []struct {
	name     string
	messages int
	run      func(*mpi.Comm) error
}{
	{"barrier", 2, (*mpi.Comm).Barrier},
	{"broadcast", 1, func(c *mpi.Comm) error { return c.Bcast([]int{1}, c.Size()/3) }},
	{"dup and allreduce", 2, func(c *mpi.Comm) error { return sumOn(dup(c)) }},
	{"rows and allreduce", 4, func(c *mpi.Comm) error { return sumOn(c.Split(c.Rank()/256, 0)) }},
	{"reversal and allreduce", 4, func(c *mpi.Comm) error { return sumOn(c.Split(0, -c.Rank())) }},
	{"less one and allreduce", 2, func(c *mpi.Comm) error { return sumOn(lessOne(c)) }},
	{"grid and allreduce", 2, func(c *mpi.Comm) error { return sumOn(c.CartCreate([]int{c.Size() / 32, 32}, nil)) }},
}

// A tally counts sends by their step, which each rank notes for itself.
type tally struct {
	step  []int
	sends []atomic.Int64
}

func (c *tally) Observe(e *engine.Event) {
	if e.Kind == engine.RequestActivate && e.Send {
		c.sends[c.step[e.Rank.Endpoint().Rank()]].Add(1)
	}
}

func TestMessagesAtScaleAreFewForEachRank(t *testing.T) {
	ranks := manyRanks()
	for _, processes := range []int{1, 4} {
		count := &tally{make([]int, ranks), make([]atomic.Int64, len(startUp))}
		blocks := []placement.Block{{Processes: processes, RanksPerProcess: ranks / processes}}
		setup{blocks: blocks, observer: count}.run(t, func(c *mpi.Comm) (err error) {
			for i, step := range startUp {
				count.step[c.Rank()] = i
				err = cmp.Or(err, step.run(c))
			}
			return err
		})
		for i, step := range startUp {
			const betweenProcesses = 8
			if got := int(count.sends[i].Load()); got < ranks-1 || got > step.messages*ranks+betweenProcesses {
				t.Errorf("%s takes %d messages among %d ranks in %d processes, want %d for each", step.name, got, ranks, processes, step.messages)
			}
		}
	}
}

func liveHeap() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // for what pools hold
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}

// statePerRank returns the heap that a rank takes beyond a bare goroutine's, while
// it waits in a barrier after all the steps. Chance can only add to either heap: spare
// records, or an earlier job that a stopped timer still holds.
func statePerRank(t *testing.T, ranks int) int {
	bare, full := math.MaxInt, math.MaxInt
	for range 3 {
		b, f := bareAndFullHeap(t, ranks)
		bare, full = min(bare, b), min(full, f)
	}
	return (full - bare) / ranks
}

func bareAndFullHeap(t *testing.T, ranks int) (bare, full int) {
	var arrived, gone sync.WaitGroup
	release := make(chan struct{})
	arrived.Add(ranks)
	for range ranks {
		gone.Go(func() {
			arrived.Done()
			<-release
		})
	}
	arrived.Wait()
	bare = liveHeap()
	close(release)
	gone.Wait()

	arrived.Add(ranks)
	setup{blocks: oneProcess(ranks)}.run(t, func(c *mpi.Comm) (err error) {
		for _, step := range startUp {
			err = cmp.Or(err, step.run(c))
		}
		if arrived.Done(); c.Rank() == 0 {
			arrived.Wait()
			full = liveHeap()
		}
		return cmp.Or(err, c.Barrier())
	})
	return bare, full
}

func TestStateAtScaleIsSmallAndFlat(t *testing.T) {
	// Among fewer, the process's own memory weighs too much.
	const fewRanks = 1 << 11
	moreRanks := max(manyRanks(), 2*fewRanks)
	few, many := statePerRank(t, fewRanks), statePerRank(t, moreRanks)
	t.Logf("bytes for a rank: %d among %d, and %d among %d", few, fewRanks, many, moreRanks)
	if max(few, many) > 2<<10 || many > few*5/4 {
		t.Error("want 2 KiB at most, and no growth")
	}
}

// An operation is one allreduce among all the ranks.
func BenchmarkWorldLessOne(b *testing.B) {
	for name, makeComm := range map[string]func(*mpi.Comm) (*mpi.Comm, error){"world": dup, "less-one": lessOne} {
		b.Run(name, func(b *testing.B) {
			setup{blocks: oneProcess(manyRanks())}.run(b, func(world *mpi.Comm) error {
				c, err := makeComm(world)
				for i := -2; i < b.N && c != nil && err == nil; i++ {
					if i == 0 && c.Rank() == 0 {
						b.ResetTimer()
						defer b.StopTimer()
					}
					_, err = c.AllreduceOne(1, mpi.Sum)
				}
				return err
			})
		})
	}
}
