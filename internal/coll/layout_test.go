package coll

import (
	"fmt"
	"math/rand/v2"
	"slices"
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
	if want := []int32{0, 1, 5, 6, 7, 4, 2, 3, 8, 9}; !slices.Equal(l.order, want) {
		t.Errorf("the order is %v, want %v", l.order, want)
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

func TestASortedGroupNeedsNoTableByRank(t *testing.T) {
	where := mapOf(0, placement.Block{Processes: 2, RanksPerProcess: 500}, placement.Block{Processes: 2, RanksPerProcess: 500, Host: 1})
	l := newLayout(group.World(1, 2000), where)
	if words := len(l.order) + len(l.position) + len(slices.Concat(l.starts[:]...)); words > 10 {
		t.Errorf("four processes take %d words", words)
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
					if rankAt(l.order, at) != other || (from <= at && at < to) != (placeOf(one)[level] == placeOf(other)[level]) {
						t.Fatalf("among the world ranks %v, %d and %d are wrongly placed %v: %+v", worldRanks, one, other, level, l)
					}
				}
			}
		}
	}
}
