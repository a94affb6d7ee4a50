package comm_test

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/object/info"
)

// runPlaced calls body on every rank of a job on up to three hosts.
func runPlaced(t testing.TB, blocks []placement.Block, settings map[string]string, body func(world *comm.Comm) error) {
	t.Helper()
	m, err := placement.New(9, blocks, []placement.Host{{Name: "a"}, {Name: "b"}, {Name: "c"}})
	if err != nil {
		t.Fatal(err)
	}
	local, err := job.StartLocal(job.LocalConfig{Map: m, Settings: settings})
	if err != nil {
		t.Fatal(err)
	}
	defer time.AfterFunc(time.Minute, func() { local.Fail(errors.New("the job is stuck")) }).Stop()
	var ranks sync.WaitGroup
	var first sync.Once
	for i, r := range local.Ranks {
		ranks.Go(func() {
			if err := body(comm.World(r)); err != nil {
				first.Do(func() { t.Errorf("rank %d: %v", i, err) })
				local.Fail(err)
			}
		})
	}
	ranks.Wait()
	if err := local.Close(); err != nil && !t.Failed() {
		t.Error(err)
	}
}

func processesOf(processes, ranksEach int) []placement.Block {
	return []placement.Block{{Processes: processes, RanksPerProcess: ranksEach}}
}

// checkMembers asks every peer for its world rank, through c itself.
func checkMembers(c *comm.Comm, want []int) error {
	if c == nil || want == nil {
		if c != nil || want != nil {
			return fmt.Errorf("got a communicator: %t, want the ranks %v", c != nil, want)
		}
		return nil
	}
	got := make([]int, c.Peers().Size())
	send, _ := datatype.Slice([]int{c.Engine().Endpoint().Rank()})
	recv, _ := datatype.Slice(got)
	if err := c.Allgather(send, recv); err != nil {
		return err
	}
	if !slices.Equal(got, want) {
		return fmt.Errorf("the members are %v, want %v", got, want)
	}
	return nil
}

type colorKey struct{ color, key int64 }

func randomChoices(size int, seed uint64) []colorKey {
	random := rand.New(rand.NewPCG(seed, 1))
	colors, keys := []int64{1, 3, int64(size)}[seed%3], []int64{math.MaxInt, 3}[seed/3%2]
	colorKeys := make([]colorKey, size)
	for i := range colorKeys {
		colorKeys[i] = colorKey{random.Int64N(colors), random.Int64N(keys) - keys/2}
		if random.IntN(10) == 0 {
			colorKeys[i].color = group.Undefined
		}
	}
	return colorKeys
}

// chosen returns the ranks from first up to end that have a color, in order of key.
func chosen(colorKeys []colorKey, color int64, first, end int) (ranks []int) {
	for rank := first; rank < end; rank++ {
		if colorKeys[rank].color == color && color != group.Undefined {
			ranks = append(ranks, rank)
		}
	}
	slices.SortStableFunc(ranks, func(a, b int) int { return cmp.Compare(colorKeys[a].key, colorKeys[b].key) })
	return ranks
}

func onSplitPlacements(t *testing.T, body func(world *comm.Comm) error) {
	for name, blocks := range map[string][]placement.Block{
		"two":                processesOf(2, 1),
		"seven":              processesOf(7, 1),
		"largest small":      processesOf(2, comm.SmallSplit/2),
		"large, one process": processesOf(1, comm.SmallSplit+1),
		"large, uneven":      {{Processes: 3, RanksPerProcess: 1}, {Processes: 2, RanksPerProcess: 40, Host: 1}},
	} {
		t.Run(name, func(t *testing.T) { runPlaced(t, blocks, nil, body) })
	}
	t.Run("large, unbuffered", func(t *testing.T) {
		runPlaced(t, processesOf(3, 23), map[string]string{"eager-limit": "0"}, body)
	})
}

func TestSplitAgreesWithASequentialModel(t *testing.T) {
	onSplitPlacements(t, func(world *comm.Comm) error {
		for seed := range uint64(6) {
			colorKeys := randomChoices(world.Size(), seed)
			mine := colorKeys[world.Rank()]
			part, err := world.Split(int(mine.color), int(mine.key))
			if err := cmp.Or(err, checkMembers(part, chosen(colorKeys, mine.color, 0, len(colorKeys)))); err != nil {
				return fmt.Errorf("seed %d: %w", seed, err)
			}
		}
		return nil
	})
}

func TestSplitOfAnIntercommunicatorPairsColors(t *testing.T) {
	onSplitPlacements(t, func(world *comm.Comm) error {
		cut := (world.Size() + 2) / 3
		side, first, end := 0, cut, world.Size() // of the remote group
		if world.Rank() >= cut {
			side, first, end = 1, 0, cut
		}
		local, err := world.Split(side, 0)
		if err != nil {
			return err
		}
		inter, err := local.CreateIntercomm(local.Size()-1, world, end-1, 5)
		if err != nil {
			return err
		}
		for seed := uint64(3); seed < 6; seed++ {
			colorKeys := randomChoices(world.Size(), seed)
			mine := colorKeys[world.Rank()]
			part, err := inter.Split(int(mine.color), int(mine.key))
			if err := cmp.Or(err, checkMembers(part, chosen(colorKeys, mine.color, first, end))); err != nil {
				return fmt.Errorf("seed %d: %w", seed, err)
			}
		}
		return nil
	})
}

func TestSplitTypeFollowsThePlacement(t *testing.T) {
	blocks := []placement.Block{
		{Processes: 2, RanksPerProcess: 1}, {Processes: 1, RanksPerProcess: 1, Host: 1},
		{Processes: 1, RanksPerProcess: 2}, {Processes: 1, RanksPerProcess: 1, Host: 2, Site: 1},
	}
	hosts := [][]int{{4, 3, 1, 0}, {2}, {5}}
	runPlaced(t, blocks, nil, func(world *comm.Comm) error {
		for _, c := range []struct {
			kind  comm.SplitKind
			hints map[string]string
			parts [][]int
		}{
			{comm.SplitShared, nil, hosts},
			{comm.SplitUnguided, nil, hosts},
			{comm.SplitGuided, map[string]string{comm.ResourceHint: "mpi_shared_memory"}, hosts},
			{comm.SplitGuided, map[string]string{comm.ResourceHint: comm.ResourceSite}, [][]int{{4, 3, 2, 1, 0}, {5}}},
			{comm.SplitResourceGuided, map[string]string{comm.ResourceHint: comm.ResourceProcess}, [][]int{{0}, {1}, {2}, {4, 3}, {5}}},
			{comm.SplitResourceGuided, map[string]string{comm.ProcessSetHint: "mpi://WORLD"}, [][]int{{5, 4, 3, 2, 1, 0}}},
			{comm.SplitGuided, map[string]string{comm.ResourceHint: "teapot"}, nil},
			{comm.SplitGuided, nil, nil},
			{group.Undefined, nil, nil},
		} {
			var want []int
			for _, part := range c.parts {
				if slices.Contains(part, world.Rank()) {
					want = part
				}
			}
			hints, _ := info.FromMap(c.hints)
			part, err := world.SplitType(c.kind, -world.Rank(), hints)
			if err := cmp.Or(err, checkMembers(part, want)); err != nil {
				return fmt.Errorf("kind %d, %v: %w", c.kind, c.hints, err)
			}
			if part != nil && c.kind == comm.SplitUnguided {
				if smaller, err := part.SplitType(comm.SplitUnguided, 0, nil); smaller != nil || err != nil {
					return fmt.Errorf("an unguided split of one host: %w, want no communicator", err)
				}
			}
		}
		if _, err := world.SplitType(7, 0, nil); !errors.Is(err, fault.Arg) {
			return fmt.Errorf("split of type 7: %w", err)
		}
		return nil
	})
}

func TestCommunicatorsFromGroupsNeedNoParent(t *testing.T) {
	runPlaced(t, processesOf(3, 2), nil, func(world *comm.Comm) error {
		self, ours, theirs := comm.Self(world.Engine()), []int{4, 0}, []int{1, 5, 3, 2}
		if !slices.Contains(ours, world.Rank()) {
			ours, theirs = theirs, ours
		}
		local, _ := world.Group().Incl(ours)
		remote, _ := world.Group().Incl(theirs)
		contexts := map[any]bool{}
		for range 2 {
			intra, err := self.CreateFromGroup(local, "org.example.tag", nil)
			if err := cmp.Or(err, checkMembers(intra, ours)); err != nil {
				return err
			}
			inter, err := self.CreateIntercommFromGroups(local, 1, remote, 1, "org.example.tag", nil)
			if err := cmp.Or(err, checkMembers(inter, theirs)); err != nil {
				return err
			}
			contexts[intra.PointContext()], contexts[inter.PointContext()] = true, true
		}
		if len(contexts) != 4 {
			return fmt.Errorf("4 communicators have %d contexts", len(contexts))
		}
		return nil
	})
}

// reshape makes the communicators that a large simulation does.
func reshape(world *comm.Comm) error {
	size, rank := world.Size(), world.Rank()
	lessOne, _ := world.Group().Excl([]int{size / 2})
	_, dup := world.Dup()
	_, rows := world.Split(rank/100, rank)
	reversed, reverse := world.Split(0, -rank)
	shuffled, shuffle := world.Split(0, int(uint32(rank)*uint32(rank)*2654435761>>1))
	_, create := world.Create(lessOne)
	_, createAmong := world.CreateGroup(lessOne, 0)
	if err := errors.Join(dup, rows, reverse, shuffle, create, createAmong); err != nil {
		return err
	}
	if reversed.Rank() != size-1-rank || shuffled.Group().Endpoint(shuffled.Rank()) != world.Engine().Endpoint() {
		return fmt.Errorf("reversed, the rank is %d; shuffled, %d", reversed.Rank(), shuffled.Rank())
	}
	return nil
}

func TestMemoryPerRankDoesNotGrowWithTheJob(t *testing.T) {
	perRank := func(ranks int) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		runPlaced(t, processesOf(2, ranks/2), nil, reshape)
		runtime.ReadMemStats(&after)
		return (after.TotalAlloc - before.TotalAlloc) / uint64(ranks)
	}
	if small, large := perRank(128), perRank(1024); large > small*3/2 {
		t.Errorf("a rank allocates %d bytes among 128, but %d among 1024", small, large)
	}
}

func BenchmarkReshape(b *testing.B) {
	for _, ranks := range []int{1 << 10, 1 << 13, 1 << 16} {
		b.Run(fmt.Sprint(ranks), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				runPlaced(b, processesOf(1, ranks), nil, reshape)
			}
		})
	}
}
