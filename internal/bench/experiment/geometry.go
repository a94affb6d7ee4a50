package experiment

import (
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

// A nodeMap is what rank 0 knows of the machine: its nodes and the hops between
// them. Nodes are numbered from 0 in the order of their first ranks.
type nodeMap struct {
	world *mpi.Comm
	nodes [][]int // the ranks on each
}

// nodeMapOf takes each rank for a node if there are fewer hosts than an experiment needs.
func nodeMapOf(world *mpi.Comm, needed int) nodeMap {
	s, numbers := nodeMap{world: world}, map[mpi.Location]int{}
	for rank := range world.Size() {
		where, _ := world.Location(rank) // in range
		where.Program = 0
		node, known := numbers[where]
		if !known {
			node, numbers[where] = len(s.nodes), len(s.nodes)
			s.nodes = append(s.nodes, nil)
		}
		s.nodes[node] = append(s.nodes[node], rank)
	}
	if len(s.nodes) < needed {
		s.nodes = nil
		for rank := range world.Size() {
			s.nodes = append(s.nodes, []int{rank})
		}
	}
	return s
}

func (s nodeMap) hops(a, b int) int {
	hops, _ := s.world.Hops(s.nodes[a][0], s.nodes[b][0]) // in range
	return hops
}

func sameSite(c *mpi.Comm, a, b int) bool {
	here, _ := c.Location(a) // in range
	there, _ := c.Location(b)
	return here.Site == there.Site
}

// nearest returns the other nodes that are fewest hops from one.
func (s nodeMap) nearest(to int) (nodes []int) {
	least := 0
	for node := range s.nodes {
		switch hops := s.hops(to, node); {
		case node == to:
		case nodes == nil || hops < least:
			nodes, least = []int{node}, hops
		case hops == least:
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// line returns four nodes in a straight line from node 0, or else the first four.
func (s nodeMap) line() []int {
	for _, second := range s.nearest(0) {
		line := []int{0, second}
		for next := s.ahead(0, second); next >= 0; next = s.ahead(line[len(line)-2], next) {
			if line = append(line, next); len(line) == 4 {
				return line
			}
		}
	}
	return []int{0, 1, 2, 3}
}

// ahead returns the neighbour of b whose only shortest way to a leads through b, or -1.
func (s nodeMap) ahead(a, b int) int {
	around := s.nearest(a)
	for _, c := range s.nearest(b) {
		if s.hops(a, c) == 2*s.hops(a, b) && !slices.ContainsFunc(around, func(other int) bool { return other != b && s.hops(other, c) <= s.hops(b, c) }) {
			return c
		}
	}
	return -1
}

// star returns a node with as many neighbours as can be found, and then up to so many of them.
func (s nodeMap) star(rays int) (star []int) {
	const candidates = 128
	for centre := 0; centre < min(len(s.nodes), candidates) && len(star) <= rays; centre++ {
		if around := s.nearest(centre); len(around) >= len(star) {
			star = append([]int{centre}, around[:min(rays, len(around))]...)
		}
	}
	return star
}

// firstRanks returns a rank of each of some nodes.
func (s nodeMap) firstRanks(nodes ...int) (ranks []int) {
	for _, node := range nodes {
		ranks = append(ranks, s.nodes[node][0])
	}
	return ranks
}

// A subset is the few ranks that take part in an experiment, with rank 0 of the world.
type subset struct {
	*mpi.Comm
	roles []int // ranks of the subset, in the order chosen
}

// withSubset has rank 0 choose the ranks that measure, on a machine of at least so
// many nodes. The others return at once.
func withSubset(world *mpi.Comm, nodes int, choose func(nodeMap) []int, measure func(subset) ([]Series, error)) ([]Series, error) {
	const most = 32
	chosen := make([]int, 1+most) // after their number
	if world.Rank() == 0 {
		chosen[0] = copy(chosen[1:], choose(nodeMapOf(world, nodes)))
	}
	if err := world.Bcast(chosen, 0); err != nil {
		return nil, err
	}
	c, ranks := subset{}, chosen[1:][:chosen[0]]
	members := slices.Compact(slices.Sorted(slices.Values(append([]int{0}, ranks...))))
	for _, rank := range ranks {
		c.roles = append(c.roles, slices.Index(members, rank))
	}
	if !slices.Contains(members, world.Rank()) {
		return nil, nil
	}
	group, err := world.Group().Incl(members...)
	if err == nil {
		c.Comm, err = world.CreateGroup(group, 0)
	}
	if err != nil {
		return nil, err
	}
	return measure(c)
}

// withPair chooses ranks 0 and 1, whose path is the shortest as jobs are usually placed.
func withPair(world *mpi.Comm, measure func(subset) ([]Series, error)) ([]Series, error) {
	return withSubset(world, 1, func(nodeMap) []int { return []int{0, 1} }, measure)
}

// other returns the rank of the caller's partner in a pair.
func (c subset) other() int { return 1 - c.Rank() }

// amongFirst calls work on a communicator of the first ranks. The others return at once.
func amongFirst(c *mpi.Comm, ranks int, work func(*mpi.Comm) error) error {
	if c.Rank() >= ranks {
		return nil
	}
	first, err := c.Group().RangeIncl(mpi.Range{First: 0, Last: ranks - 1, Stride: 1})
	if err == nil {
		c, err = c.CreateGroup(first, 0)
	}
	if err != nil {
		return err
	}
	return work(c)
}

// hops returns how far apart two roles are.
func (c subset) hops(a, b int) int {
	hops, _ := c.Hops(c.roles[a], c.roles[b]) // in range
	return hops
}
