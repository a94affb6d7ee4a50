package coll

import (
	"cmp"
	"slices"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
)

// Level says what separates the members of a subgroup.
type Level uint8

// The levels, from near to far.
const (
	InProcess Level = iota
	InHost
	InSite
	AcrossSites
	levels
)

func (t Level) String() string {
	return [levels]string{"in a process", "in a host", "in a site", "across sites"}[t]
}

// A layout sorts the ranks of a group so that each process, host and site is a
// run of consecutive positions. It is immutable, and shared within a process.
type layout struct {
	size           int
	order          []int32 // rank by position; nil if ranks are sorted already
	position       []int32 // the inverse
	oversubscribed bool

	// Where each process, host and site starts, and the last one ends. A nil
	// table means that each holds one rank.
	starts [levels - 1][]int32
}

// A rankRun is a run of ranks in one process. Its process, host and site are
// numbered by first appearance, so that sorting moves as little as it can.
type rankRun struct {
	first, count int
	cluster      [levels - 1]int
}

func newLayout(g *group.Group, where *placement.Map) *layout {
	l := &layout{size: g.Size()}
	runs, known := runsOf(g, where)
	if !known {
		// Ranks of several jobs hold different maps, and can agree on none of them.
		l.starts[InSite] = []int32{0, int32(l.size)}
		return l
	}
	l.oversubscribed = where.Oversubscribed()
	if !slices.IsSortedFunc(runs, compareRuns) {
		slices.SortStableFunc(runs, compareRuns)
		l.permute(runs)
	}
	for level := range l.starts {
		l.starts[level] = l.startsOf(runs, level)
	}
	return l
}

func runsOf(g *group.Group, where *placement.Map) (runs []rankRun, known bool) {
	var numbers [levels - 1]map[int]int
	for level := range numbers {
		numbers[level] = map[int]int{}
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
			block, next := where.BlockOf(process), rankRun{first: rank}
			for level, id := range [...]int{int(process.Index), block.Host, block.Site} {
				if _, seen := numbers[level][id]; !seen {
					numbers[level][id] = len(numbers[level])
				}
				next.cluster[level] = numbers[level][id]
			}
			runs = append(runs, next)
		}
		runs[len(runs)-1].count++
	}
	return runs, true
}

func compareRuns(a, b rankRun) int {
	return cmp.Or(a.cluster[InSite]-b.cluster[InSite], a.cluster[InHost]-b.cluster[InHost],
		a.cluster[InProcess]-b.cluster[InProcess])
}

func (l *layout) permute(sorted []rankRun) {
	l.order, l.position = make([]int32, 0, l.size), make([]int32, l.size)
	for _, s := range sorted {
		for rank := s.first; rank < s.first+s.count; rank++ {
			l.position[rank] = int32(len(l.order))
			l.order = append(l.order, int32(rank))
		}
	}
}

func (l *layout) startsOf(sorted []rankRun, level int) []int32 {
	var starts []int32
	position := 0
	for i, s := range sorted {
		if i == 0 || !slices.Equal(s.cluster[level:], sorted[i-1].cluster[level:]) {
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
	flat := &layout{size: l.size, oversubscribed: l.oversubscribed}
	for level := l.widest(); level < AcrossSites; level++ {
		flat.starts[level] = []int32{0, int32(l.size)}
	}
	return flat
}

func (l *layout) positionOf(rank int) int {
	if l.position == nil {
		return rank
	}
	return int(l.position[rank])
}

// clusterAt returns the positions that a subgroup of the given level stands for.
func (l *layout) clusterAt(level Level, position int) (from, to int) {
	if level == AcrossSites {
		return 0, l.size
	}
	starts := l.starts[level]
	if starts == nil {
		return position, position + 1
	}
	i := clusterOf(starts, position)
	return int(starts[i]), int(starts[i+1])
}

// subgroupsOf returns the subgroups in which a rank's clusters take part, from near to
// far. Subgroups of one are left out, unless the group has only one rank.
func (l *layout) subgroupsOf(rank int) []subgroup {
	var subgroups []subgroup
	for level := range levels {
		var t subgroup
		if l.fillSubgroup(&t, level, rank); t.size > 1 || l.size == 1 && level == InProcess {
			subgroups = append(subgroups, t)
		}
	}
	return subgroups
}

// nearestSubgroup makes t the first of a rank's subgroups, unless the rank is alone.
func (l *layout) nearestSubgroup(t *subgroup, rank int) bool {
	for level := range levels {
		if l.fillSubgroup(t, level, rank); t.size > 1 {
			return true
		}
	}
	return false
}

func (l *layout) fillSubgroup(t *subgroup, level Level, rank int) {
	position := l.positionOf(rank)
	from, to := l.clusterAt(level, position)
	*t = subgroup{level: level, size: to - from, me: position - from, first: from, order: l.order, rootRank: rankAt(l.order, from)}
	if level > InProcess && l.starts[level-1] != nil {
		all := l.starts[level-1]
		t.starts = all[clusterOf(all, from) : clusterOf(all, to)+1]
		t.size, t.me = len(t.starts)-1, clusterOf(t.starts, position)
	}
}

// widest returns what separates the farthest ranks.
func (l *layout) widest() Level {
	subgroups := l.subgroupsOf(0)
	return subgroups[len(subgroups)-1].level
}
