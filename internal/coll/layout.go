package coll

import (
	"cmp"
	"slices"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
)

// Tier says what separates the members of a team.
type Tier uint8

// The tiers, from near to far.
const (
	InProcess Tier = iota
	InHost
	InSite
	AcrossSites
	tiers
)

func (t Tier) String() string {
	return [tiers]string{"in a process", "in a host", "in a site", "across sites"}[t]
}

// A layout sorts the ranks of a group so that each process, host and site is a
// run of consecutive positions. It is immutable, and shared within a process.
type layout struct {
	size     int
	order    []int32 // rank by position; nil if ranks are sorted already
	position []int32 // the inverse
	crowded  bool

	// Where each process, host and site starts, and the last one ends. A nil
	// table means that each holds one rank.
	starts [tiers - 1][]int32
}

// A stretch is a run of ranks in one process. Its process, host and site are
// numbered by first appearance, so that sorting moves as little as it can.
type stretch struct {
	first, count int
	cluster      [tiers - 1]int
}

func newLayout(g *group.Group, where *placement.Map) *layout {
	l := &layout{size: g.Size()}
	stretches, known := stretchesOf(g, where)
	if !known {
		// Ranks of several jobs hold different maps, and can agree on none of them.
		l.starts[InSite] = []int32{0, int32(l.size)}
		return l
	}
	l.crowded = where.Crowded()
	if !slices.IsSortedFunc(stretches, compareStretches) {
		slices.SortStableFunc(stretches, compareStretches)
		l.permute(stretches)
	}
	for tier := range l.starts {
		l.starts[tier] = l.startsOf(stretches, tier)
	}
	return l
}

func stretchesOf(g *group.Group, where *placement.Map) (stretches []stretch, known bool) {
	var numbers [tiers - 1]map[int]int
	for tier := range numbers {
		numbers[tier] = map[int]int{}
	}
	first, count := 0, 0 // the world ranks of the latest process
	for rank := range g.Size() {
		endpoint := g.Endpoint(rank)
		if endpoint.Job() != where.Job() {
			return nil, false
		}
		if world := endpoint.Rank(); world < first || world-first >= count {
			process := where.ProcessOf(world)
			first, count = where.RanksOf(process)
			block, next := where.BlockOf(process), stretch{first: rank}
			for tier, id := range [...]int{int(process.Index), block.Host, block.Site} {
				if _, seen := numbers[tier][id]; !seen {
					numbers[tier][id] = len(numbers[tier])
				}
				next.cluster[tier] = numbers[tier][id]
			}
			stretches = append(stretches, next)
		}
		stretches[len(stretches)-1].count++
	}
	return stretches, true
}

func compareStretches(a, b stretch) int {
	return cmp.Or(a.cluster[InSite]-b.cluster[InSite], a.cluster[InHost]-b.cluster[InHost],
		a.cluster[InProcess]-b.cluster[InProcess])
}

func (l *layout) permute(sorted []stretch) {
	l.order, l.position = make([]int32, 0, l.size), make([]int32, l.size)
	for _, s := range sorted {
		for rank := s.first; rank < s.first+s.count; rank++ {
			l.position[rank] = int32(len(l.order))
			l.order = append(l.order, int32(rank))
		}
	}
}

func (l *layout) startsOf(sorted []stretch, tier int) []int32 {
	var starts []int32
	position := 0
	for i, s := range sorted {
		if i == 0 || !slices.Equal(s.cluster[tier:], sorted[i-1].cluster[tier:]) {
			starts = append(starts, int32(position))
		}
		position += s.count
	}
	if len(starts) == l.size {
		return nil
	}
	return append(starts, int32(l.size))
}

// flattened returns a layout with one level, as far apart as any two of l's ranks.
func (l *layout) flattened() *layout {
	flat := &layout{size: l.size, crowded: l.crowded}
	for tier := l.widest(); tier < AcrossSites; tier++ {
		flat.starts[tier] = []int32{0, int32(l.size)}
	}
	return flat
}

func (l *layout) positionOf(rank int) int {
	if l.position == nil {
		return rank
	}
	return int(l.position[rank])
}

// clusterAt returns the positions that a team of the given tier stands for.
func (l *layout) clusterAt(tier Tier, position int) (from, to int) {
	if tier == AcrossSites {
		return 0, l.size
	}
	starts := l.starts[tier]
	if starts == nil {
		return position, position + 1
	}
	i := clusterOf(starts, position)
	return int(starts[i]), int(starts[i+1])
}

// teamsOf returns the teams in which a rank's clusters take part, from near to
// far. Teams of one are left out, unless the group has only one rank.
func (l *layout) teamsOf(rank int) []team {
	var teams []team
	for tier := range tiers {
		var t team
		if l.fillTeam(&t, tier, rank); t.size > 1 || l.size == 1 && tier == InProcess {
			teams = append(teams, t)
		}
	}
	return teams
}

// nearestTeam makes t the first of a rank's teams, unless the rank is alone.
func (l *layout) nearestTeam(t *team, rank int) bool {
	for tier := range tiers {
		if l.fillTeam(t, tier, rank); t.size > 1 {
			return true
		}
	}
	return false
}

func (l *layout) fillTeam(t *team, tier Tier, rank int) {
	position := l.positionOf(rank)
	from, to := l.clusterAt(tier, position)
	*t = team{tier: tier, size: to - from, me: position - from, first: from, order: l.order, rootRank: rankAt(l.order, from)}
	if tier > InProcess && l.starts[tier-1] != nil {
		all := l.starts[tier-1]
		t.starts = all[clusterOf(all, from) : clusterOf(all, to)+1]
		t.size, t.me = len(t.starts)-1, clusterOf(t.starts, position)
	}
}

// widest returns what separates the farthest ranks.
func (l *layout) widest() Tier {
	teams := l.teamsOf(0)
	return teams[len(teams)-1].tier
}
