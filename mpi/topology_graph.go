package mpi

import (
	"slices"

	"github.com/navette-mpi/navette/internal/object/topology"
)

// A Topology is the kind of neighbourhood that a communicator has.
type Topology string

// The topologies.
const (
	NoTopology Topology = ""
	Cartesian  Topology = "Cartesian"
	Graph      Topology = "graph"
	DistGraph  Topology = "distributed graph"
)

// Topology returns the kind of topology that c has.
func (c *Comm) Topology() Topology {
	switch c.comm.TopologyKind() {
	case topology.CartesianKind:
		return Cartesian
	case topology.GraphKind:
		return Graph
	case topology.DistributedKind:
		return DistGraph
	}
	return NoTopology
}

// Neighbors is whom one rank receives from and sends to, in the order of the
// blocks of a neighbourhood collective. A rank may occur more than once.
type Neighbors struct {
	Sources, Destinations []int

	// Weights are 0 or more, one for each edge. An unweighted graph has none.
	SourceWeights, DestinationWeights []int
}

// Neighbors returns the caller's neighbours in any topology. In a grid they are,
// for each dimension, the rank before and the rank after, or ProcNull.
func (c *Comm) Neighbors() (Neighbors, error) {
	sources, destinations, err := c.comm.Neighbors()
	n := Neighbors{Sources: slices.Clone(sources), Destinations: slices.Clone(destinations)}
	if graph, err := c.comm.DistGraph(); err == nil {
		n.SourceWeights, n.DestinationWeights = slices.Clone(graph.SourceWeights), slices.Clone(graph.DestinationWeights)
	}
	return n, c.failed("Neighbors", err)
}

// DistGraphCreateAdjacent returns a communicator with the same ranks and a
// directed graph, of which each rank gives its own edges. Both ends of an edge
// must give it: the call sends nothing, so it cannot check that.
func (c *Comm) DistGraphCreateAdjacent(own Neighbors) (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor("DistGraphCreateAdjacent").Leave()
	}
	graph, err := c.comm.DistGraphCreateAdjacent(topology.Distributed{
		Sources: own.Sources, SourceWeights: own.SourceWeights,
		Destinations: own.Destinations, DestinationWeights: own.DestinationWeights,
		Weighted: len(own.SourceWeights)+len(own.DestinationWeights) > 0,
	}, nil)
	return c.made("DistGraphCreateAdjacent", graph, err)
}

// An Edge leads from one rank to another. Its weight is 0 or more.
type Edge struct{ From, To, Weight int }

// DistGraphCreate returns a communicator with the same ranks and the directed
// graph of all the edges given. Any rank may give any edge, and both ends learn
// of it. Neighbours are in order of the rank that gave the edge, then as given.
func (c *Comm) DistGraphCreate(edges ...Edge) (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor("DistGraphCreate").Leave()
	}
	untyped := make([]topology.Edge, len(edges))
	for i, e := range edges {
		untyped[i] = topology.Edge(e)
	}
	graph, err := c.comm.DistGraphCreate(untyped, true, nil)
	return c.made("DistGraphCreate", graph, err)
}

// GraphCreate returns a communicator in which rank i has the neighbours
// adjacent[i]. All ranks of c give the whole graph, and those left over get nil.
// For many ranks, prefer a distributed graph.
func (c *Comm) GraphCreate(adjacent [][]int) (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor("GraphCreate").Leave()
	}
	graph, err := c.comm.GraphCreate(indexAndEdges(adjacent))
	return c.made("GraphCreate", graph, err)
}

// GraphMap returns the rank that GraphCreate would give the caller, or Undefined.
func (c *Comm) GraphMap(adjacent [][]int) (int, error) {
	rank, err := c.comm.GraphMap(indexAndEdges(adjacent))
	return rank, c.failed("GraphMap", err)
}

// GraphGet returns the graph that was given to GraphCreate.
func (c *Comm) GraphGet() ([][]int, error) {
	graph, err := c.comm.Graph()
	if err != nil {
		return nil, c.failed("GraphGet", err)
	}
	adjacent := make([][]int, graph.Size())
	for node := range adjacent {
		around, _ := graph.Neighbors(node)
		adjacent[node] = slices.Clone(around)
	}
	return adjacent, nil
}

func indexAndEdges(adjacent [][]int) (index, edges []int) {
	for _, around := range adjacent {
		edges = append(edges, around...)
		index = append(index, len(edges))
	}
	return index, edges
}
