package topology

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// Graph is a graph that every rank knows whole. Edges may repeat or be loops.
type Graph struct{ index, edges []int }

// NewGraph returns a graph, which must fit in the given number of ranks.
// edges lists the neighbours of each node in turn, and those of node i end at index[i].
func NewGraph(index, edges []int, ranks int) (*Graph, error) {
	if len(index) > ranks {
		return nil, fault.New(fault.Arg, "a graph of %d nodes needs more than the communicator's %d ranks", len(index), ranks)
	}
	start := 0
	for node, end := range index {
		if end < start || end > len(edges) {
			return nil, fault.New(fault.Arg, "the edges of node %d cannot run from %d to %d in a list of %d", node, start, end, len(edges))
		}
		for _, to := range edges[start:end] {
			if to < 0 || to >= len(index) {
				return nil, fault.New(fault.Topology, "node %d has an edge to %d, in a graph of %d nodes", node, to, len(index))
			}
		}
		start = end
	}
	return &Graph{slices.Clone(index), slices.Clone(edges[:start])}, nil
}

// Kind returns GraphKind.
func (*Graph) Kind() Kind { return GraphKind }

// Size returns the number of nodes.
func (g *Graph) Size() int { return len(g.index) }

// Lists returns the graph in the form that NewGraph takes.
func (g *Graph) Lists() (index, edges []int) { return g.index, g.edges }

// Adjacent returns the neighbours of any node.
func (g *Graph) Adjacent(node int) ([]int, error) {
	if err := checkRank(node, g.Size()); err != nil {
		return nil, err
	}
	around, _ := g.Neighbors(node)
	return around, nil
}

// Neighbors returns a node's one list, for both directions.
func (g *Graph) Neighbors(node int) (sources, destinations []int) {
	start := 0
	if node > 0 {
		start = g.index[node-1]
	}
	around := g.edges[start:g.index[node]]
	return around, around
}
