package comm

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/topology"
)

// CartReorder is CartCreate, but numbers the ranks so that neighbours in the grid
// are near on the machine. It sends nothing: every process works out the same order.
func (c *Comm) CartReorder(dims []int, periodic []bool) (*Comm, error) {
	return c.newGrid(dims, periodic, c.fitted)
}

// CartMap returns the rank that CartReorder would give the caller, or group.Undefined.
func (c *Comm) CartMap(dims []int, periodic []bool) (int, error) {
	grid, err := topology.NewCartesian(dims, periodic, c.Size())
	if err = cmp.Or(c.usableAsIntra(), err); err != nil {
		return group.Undefined, err
	}
	rank, _ := c.fitted(grid).RankOf(c.engine.Endpoint())
	return rank, nil
}

// fitted returns c's first ranks in the order that suits a grid. The ranks of a
// process work it out once among them.
func (c *Comm) fitted(grid *topology.Cartesian) *group.Group {
	p := c.engine.Process()
	fit := func() *group.Group { return fitTo(p, c.group.Slice(0, grid.Size()), grid) }
	if p.Ranks() == 1 {
		return fit()
	}
	type key struct {
		members uint64
		grid    string
	}
	once := p.Shared(key{c.group.Digest(), fmt.Sprint(grid.Dims(), grid.Periodic())}, func() any { return sync.OnceValue(fit) })
	return once.(func() *group.Group)()
}

func fitTo(p *engine.Process, members *group.Group, grid *topology.Cartesian) *group.Group {
	for _, run := range members.Runs() {
		if run.First.Job() != p.Map().Job() { // ranks of several jobs can agree on no map
			return members
		}
	}
	order := grid.Fit(layoutOf(p, members))
	if order == nil {
		return members
	}
	var b group.Builder
	for _, rank := range order {
		b.Add(members.Endpoint(int(rank)))
	}
	return b.Group()
}

func layoutOf(p *engine.Process, members *group.Group) (l topology.Layout) {
	addLevel := func(of func(worldRank int) int) {
		level := make([]int32, members.Size())
		for rank, e := range members.All() {
			level[rank] = int32(of(e.Rank()))
		}
		l.Levels = append(l.Levels, level)
	}
	if p.Model() == nil {
		m := p.Map()
		addLevel(func(rank int) int { return m.BlockOf(m.ProcessOf(rank)).Site })
		addLevel(func(rank int) int { return m.BlockOf(m.ProcessOf(rank)).Host })
		addLevel(func(rank int) int { return int(m.ProcessOf(rank).Index) })
		return l
	}
	m := p.Model().Machine()
	stride := m.Nodes()
	for _, length := range slices.Backward(m.Shape()) {
		stride /= length
		addLevel(func(rank int) int { return m.NodeOf(rank) / stride % length })
		if m.Torus != nil && m.Sites == nil {
			l.Lengths = append(l.Lengths, length)
		}
	}
	return l
}
