package bind

import (
	"cmp"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/topology"
)

func truths(values []int) []bool {
	list := make([]bool, len(values))
	for i, value := range values {
		list[i] = value != 0
	}
	return list
}

// DescribeShape is NAVETTE_CALL_SHAPE, which tells a front end how long the arrays of a collective are.
func DescribeShape(f *cmem.Frame) {
	f[1], f[2], f[3], f[4] = -1, 0, 0, 0
	if c := Comms.Find(f.Handle(0)); c != nil {
		sources, destinations, _ := c.Neighbors() // none without a topology
		f[1], f[2], f[3], f[4] = int64(c.Rank()), int64(c.Peers().Size()), int64(len(sources)), int64(len(destinations))
	}
}

func TopoTest(c *Comm) int { return int(c.TopologyKind()) }

func DimsCreate(ranks, n int, dims cmem.Integers) error {
	lists, err := readAll(n, fault.Dims, dims)
	if err != nil {
		return err
	}
	if err := topology.DimsCreate(ranks, lists[0]); err != nil {
		return err
	}
	return dims.Write(lists[0]...)
}

func CartCreate(c *Comm, n int, dims, periods cmem.Integers, reorder bool) (abi.Handle, error) {
	lists, err := readAll(n, fault.Dims, dims, periods)
	if err != nil {
		return 0, err
	}
	if reorder {
		return c.child(c.CartReorder(lists[0], truths(lists[1])))
	}
	return c.child(c.CartCreate(lists[0], truths(lists[1])))
}

func CartMap(c *Comm, n int, dims, periods cmem.Integers) (int, error) {
	lists, err := readAll(n, fault.Dims, dims, periods)
	if err != nil {
		return 0, err
	}
	return c.CartMap(lists[0], truths(lists[1]))
}

// perDimension returns c's grid, and an element of values for each of its dimensions.
func (c *Comm) perDimension(values cmem.Integers) (*topology.Cartesian, []int, error) {
	grid, err := c.Cartesian()
	if err != nil {
		return nil, nil, err
	}
	list, err := values.Read(len(grid.Dims()))
	return grid, list, err
}

func CartSub(c *Comm, keep cmem.Integers) (abi.Handle, error) {
	_, list, err := c.perDimension(keep)
	if err != nil {
		return 0, err
	}
	return c.child(c.CartSub(truths(list)))
}

func CartRank(c *Comm, coords cmem.Integers) (int, error) {
	grid, list, err := c.perDimension(coords)
	if err != nil {
		return 0, err
	}
	return grid.Rank(list)
}

func CartdimGet(c *Comm) (int, error) {
	grid, err := c.Cartesian()
	if err != nil {
		return 0, err
	}
	return len(grid.Dims()), nil
}

func CartCoords(c *Comm, rank, room int, coords cmem.Integers) error {
	grid, err := c.Cartesian()
	if err != nil {
		return err
	}
	list, err := grid.Coords(rank)
	if err != nil {
		return err
	}
	if room < len(list) {
		return errFewDimensions(room, len(list))
	}
	return coords.Write(list...)
}

func errFewDimensions(room, dimensions int) error {
	return fault.New(fault.Arg, "maxdims is %d, but the grid has %d dimensions", room, dimensions)
}

func CartGet(c *Comm, room int, dims, periods, coords cmem.Integers) error {
	grid, err := c.Cartesian()
	if err != nil {
		return err
	}
	own, err := grid.Coords(c.Rank())
	if err == nil && room < len(own) {
		err = fault.Breach(errFewDimensions(room, len(own)))
	}
	var wraps []int
	for _, periodic := range grid.Periodic() {
		wraps = append(wraps, int(cmem.Flag(periodic)))
	}
	return cmp.Or(err, dims.WriteAtMost(room, grid.Dims()), periods.WriteAtMost(room, wraps), coords.WriteAtMost(room, own))
}

func CartShift(c *Comm, dimension, distance int) (source, destination int, err error) {
	grid, err := c.Cartesian()
	if err != nil {
		return 0, 0, err
	}
	return grid.Shift(c.Rank(), dimension, distance)
}

func readGraph(nodes int, index, edges cmem.Integers) (ends, neighbors []int, err error) {
	if ends, err = index.Read(nodes); err == nil && nodes > 0 {
		neighbors, err = edges.Read(ends[nodes-1])
	}
	return ends, neighbors, err
}

func GraphCreate(c *Comm, nodes int, index, edges cmem.Integers, _ bool) (abi.Handle, error) {
	ends, neighbors, err := readGraph(nodes, index, edges)
	if err != nil {
		return 0, err
	}
	return c.child(c.GraphCreate(ends, neighbors))
}

func GraphMap(c *Comm, nodes int, index, edges cmem.Integers) (int, error) {
	ends, neighbors, err := readGraph(nodes, index, edges)
	if err != nil {
		return 0, err
	}
	return c.GraphMap(ends, neighbors)
}

func (c *Comm) graphLists() (ends, neighbors []int, err error) {
	graph, err := c.Graph()
	if err == nil {
		ends, neighbors = graph.Lists()
	}
	return ends, neighbors, err
}

func GraphdimsGet(c *Comm) (nodes, edges int, err error) {
	ends, neighbors, err := c.graphLists()
	return len(ends), len(neighbors), err
}

func GraphGet(c *Comm, indexRoom, edgeRoom int, index, edges cmem.Integers) error {
	ends, neighbors, err := c.graphLists()
	return cmp.Or(err, index.WriteAtMost(indexRoom, ends), edges.WriteAtMost(edgeRoom, neighbors))
}

func (c *Comm) adjacent(rank int) ([]int, error) {
	graph, err := c.Graph()
	if err != nil {
		return nil, err
	}
	return graph.Adjacent(rank)
}

func GraphNeighborsCount(c *Comm, rank int) (int, error) {
	list, err := c.adjacent(rank)
	return len(list), err
}

func GraphNeighbors(c *Comm, rank, room int, neighbors cmem.Integers) error {
	list, err := c.adjacent(rank)
	return cmp.Or(err, neighbors.WriteAtMost(room, list))
}

func DistGraphCreateAdjacent(c *Comm, in int, sources, sourceWeights cmem.Integers,
	out int, destinations, destinationWeights cmem.Integers, advice Hints, _ bool) (abi.Handle, error) {
	var errs [4]error
	d := topology.Distributed{Weighted: sourceWeights.At != abi.MPI_UNWEIGHTED || destinationWeights.At != abi.MPI_UNWEIGHTED}
	d.Sources, errs[0] = sources.Read(in)
	d.Destinations, errs[1] = destinations.Read(out)
	if d.Weighted {
		d.SourceWeights, errs[2] = sourceWeights.Read(in)
		d.DestinationWeights, errs[3] = destinationWeights.Read(out)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return 0, err
	}
	return c.child(c.DistGraphCreateAdjacent(d, advice))
}

func DistGraphCreate(c *Comm, n int, sources, degrees, destinations, weights cmem.Integers, advice Hints, _ bool) (abi.Handle, error) {
	edges, err := readEdges(n, sources, degrees, destinations, weights)
	if err != nil {
		return 0, err
	}
	return c.child(c.DistGraphCreate(edges, weights.At != abi.MPI_UNWEIGHTED, advice))
}

func readEdges(n int, sources, degrees, destinations, weights cmem.Integers) ([]topology.Edge, error) {
	nodes, err := readAll(n, fault.Arg, sources, degrees)
	if err != nil {
		return nil, err
	}
	total := 0
	for _, degree := range nodes[1] {
		if total += degree; degree < 0 {
			return nil, fault.New(fault.Arg, "a degree is negative (%d)", degree)
		}
	}
	arrays := []cmem.Integers{destinations}
	if weights.At != abi.MPI_UNWEIGHTED {
		arrays = append(arrays, weights)
	}
	ends, err := readAll(total, fault.Arg, arrays...)
	if err != nil {
		return nil, err
	}
	edges := make([]topology.Edge, 0, total)
	for i, source := range nodes[0] {
		for range nodes[1][i] {
			edge := topology.Edge{From: source, To: ends[0][len(edges)]}
			if len(ends) > 1 {
				edge.Weight = ends[1][len(edges)]
			}
			edges = append(edges, edge)
		}
	}
	return edges, nil
}

func DistGraphNeighborsCount(c *Comm) (in, out int, weighted bool, err error) {
	d, err := c.DistGraph()
	if err != nil {
		return 0, 0, false, err
	}
	return len(d.Sources), len(d.Destinations), d.Weighted, nil
}

func DistGraphNeighbors(c *Comm, in int, sources, sourceWeights cmem.Integers, out int, destinations, destinationWeights cmem.Integers) error {
	d, err := c.DistGraph()
	if err != nil {
		return err
	}
	weigh := func(weights cmem.Integers, room int, values []int) error {
		if !d.Weighted || weights.At == abi.MPI_UNWEIGHTED {
			return nil
		}
		return weights.WriteAtMost(room, values)
	}
	return cmp.Or(sources.WriteAtMost(in, d.Sources), destinations.WriteAtMost(out, d.Destinations),
		weigh(sourceWeights, in, d.SourceWeights), weigh(destinationWeights, out, d.DestinationWeights))
}
