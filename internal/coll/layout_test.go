package coll

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
)

// peersOf lists each subgroup of a rank, as its level and the ranks that act in it.
func peersOf(l *layout, rank int) string {
	var all []string
	for _, g := range l.subgroupsOf(rank) {
		var ranks []int
		for i := range g.size {
			ranks = append(ranks, g.rank(i))
		}
		all = append(all, fmt.Sprint(g.level, ranks))
	}
	return fmt.Sprint(all)
}

func TestSubgroupsFollowProcessesHostsAndSites(t *testing.T) {
	l := newLayout(group.World(1, 10), scattered)
	for position, want := range []int{0, 1, 5, 6, 7, 4, 2, 3, 8, 9} {
		if rank := l.order.at(position); rank != want {
			t.Errorf("position %d has rank %d, want %d", position, rank, want)
		}
	}
	for rank, want := range map[int]string{
		6: "[in a process [5 6 7] in a host [0 5] in a site [0 4] across sites [0 2]]",
		4: "[in a site [0 4] across sites [0 2]]",
		9: "[in a host [8 9] in a site [2 8] across sites [0 2]]",
	} {
		if got := peersOf(l, rank); got != want {
			t.Errorf("rank %d is in %s, want %s", rank, got, want)
		}
	}
	if got, want := peersOf(l.flattened(), 6), "[across sites [0 1 2 3 4 5 6 7 8 9]]"; got != want {
		t.Errorf("without levels, rank 6 is in %s, want %s", got, want)
	}
}

func TestRanksOfSeveralJobsFormOneSubgroup(t *testing.T) {
	l := newLayout(group.Concat(group.World(1, 2), group.World(2, 2)), scattered)
	if got, want := peersOf(l, 1), "[in a site [0 1 2 3]]"; got != want {
		t.Errorf("rank 1 is in %s, want %s", got, want)
	}
}

func TestALayoutAllocatesByHostsAndNotByRanks(t *testing.T) {
	const hosts = 100
	allocated := func(perHost int, dealt bool, members group.Run) uint64 {
		var blocks []placement.Block
		for i := range hosts {
			blocks = append(blocks, placement.Block{Processes: perHost, RanksPerProcess: 1, Host: i})
		}
		for i := 0; dealt && i < hosts*perHost; i++ {
			blocks = append(blocks[:i], placement.Block{Processes: 1, RanksPerProcess: 1, Host: i % hosts})
		}
		var b group.Builder
		members.Count *= perHost
		b.AddRun(members)
		where, g := mapOf(0, blocks...), b.Group()
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		l := newLayout(g, where)
		subgroups := l.subgroupsOf(g.Size() - 1)
		runtime.ReadMemStats(&after)
		if len(subgroups) != 2 || subgroups[0].size*subgroups[1].size != g.Size() {
			t.Errorf("the last of %+v is in %+v", members, subgroups)
		}
		return after.TotalAlloc - before.TotalAlloc
	}
	for _, dealt := range []bool{false, true} {
		for _, members := range []group.Run{{First: placement.Job(1).Endpoint(0), Stride: 1, Count: hosts}, {First: placement.Job(1).Endpoint(1), Stride: 2, Count: hosts / 2}} {
			if bytes := allocated(1280, dealt, members); bytes > 400*hosts {
				t.Errorf("the layout of %+v on 128,000 ranks, dealt %v, allocates %d bytes", members, dealt, bytes)
			}
		}
	}
}

func TestASeriesHoldsWhatWasAdded(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 500 {
		var s series
		var want []int
		for next := 0; len(want) < 20; next += random.IntN(2) {
			stride, count := 1+random.IntN(3), 1+random.IntN(4)
			s.add(next, stride, count)
			for range count {
				want, next = append(want, next), next+stride
			}
		}
		for i, x := range want {
			if s.at(i) != x || s.index(x) != i || s.floor(x) != i || i > 0 && s.floor(x-1) != i-1 {
				t.Fatalf("%+v differs from %v at %d", s, want, i)
			}
		}
	}
}

func TestRanksShareAClusterExactlyIfTheyShareItsPlace(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 200 {
		var b group.Builder
		worldRanks := random.Perm(scattered.Ranks())[:1+random.IntN(scattered.Ranks())]
		for _, rank := range worldRanks {
			b.Add(group.World(1, scattered.Ranks()).Endpoint(rank))
		}
		l := newLayout(b.Group(), scattered)
		placeOf := func(rank int) [levels]int {
			process := scattered.ProcessOf(worldRanks[rank])
			return [...]int{int(process.Index), scattered.BlockOf(process).Host, scattered.BlockOf(process).Site, 0}
		}
		for level := range levels {
			for one := range worldRanks {
				from, to := l.clusterAt(level, l.positionOf(one))
				for other := range worldRanks {
					at := l.positionOf(other)
					if l.order.at(at) != other || (from <= at && at < to) != (placeOf(one)[level] == placeOf(other)[level]) {
						t.Fatalf("among the world ranks %v, %d and %d are wrongly placed %v: %+v", worldRanks, one, other, level, l)
					}
				}
			}
		}
	}
}
