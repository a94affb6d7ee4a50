package bind

import (
	"cmp"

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

// describeShape is NAVETTE_CALL_SHAPE, which tells a front end how long the arrays of a collective are.
func describeShape(f *Frame) {
	f[1], f[2], f[3], f[4] = -1, 0, 0, 0
	if c := communicators.find(f.handle(0)); c != nil {
		sources, destinations, _ := c.Neighbors() // none without a topology
		f[1], f[2], f[3], f[4] = int64(c.Rank()), int64(c.Peers().Size()), int64(len(sources)), int64(len(destinations))
	}
}

func mpiTopoTest(c *communicator) int { return int(c.TopologyKind()) }

func mpiDimsCreate(ranks, n int, dims integers) error {
	lists, err := readAll(n, fault.Dims, dims)
	if err != nil {
		return err
	}
	if err := topology.DimsCreate(ranks, lists[0]); err != nil {
		return err
	}
	return dims.write(lists[0]...)
}

func mpiCartCreate(c *communicator, n int, dims, periods integers, reorder bool) (handle, error) {
	lists, err := readAll(n, fault.Dims, dims, periods)
	if err != nil {
		return 0, err
	}
	if reorder {
		return c.child(c.CartReorder(lists[0], truths(lists[1])))
	}
	return c.child(c.CartCreate(lists[0], truths(lists[1])))
}

func mpiCartMap(c *communicator, n int, dims, periods integers) (int, error) {
	lists, err := readAll(n, fault.Dims, dims, periods)
	if err != nil {
		return 0, err
	}
	return c.CartMap(lists[0], truths(lists[1]))
}

// perDimension returns c's grid, and an element of values for each of its dimensions.
func (c *communicator) perDimension(values integers) (*topology.Cartesian, []int, error) {
	grid, err := c.Cartesian()
	if err != nil {
		return nil, nil, err
	}
	list, err := values.read(len(grid.Dims()))
	return grid, list, err
}

func mpiCartSub(c *communicator, keep integers) (handle, error) {
	_, list, err := c.perDimension(keep)
	if err != nil {
		return 0, err
	}
	return c.child(c.CartSub(truths(list)))
}

func mpiCartRank(c *communicator, coords integers) (int, error) {
	grid, list, err := c.perDimension(coords)
	if err != nil {
		return 0, err
	}
	return grid.Rank(list)
}

func mpiCartdimGet(c *communicator) (int, error) {
	grid, err := c.Cartesian()
	if err != nil {
		return 0, err
	}
	return len(grid.Dims()), nil
}

func mpiCartCoords(c *communicator, rank, room int, coords integers) error {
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
	return coords.write(list...)
}

func errFewDimensions(room, dimensions int) error {
	return fault.New(fault.Arg, "maxdims is %d, but the grid has %d dimensions", room, dimensions)
}

func mpiCartGet(c *communicator, room int, dims, periods, coords integers) error {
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
		wraps = append(wraps, int(flag(periodic)))
	}
	return cmp.Or(err, dims.writeAtMost(room, grid.Dims()), periods.writeAtMost(room, wraps), coords.writeAtMost(room, own))
}

func mpiCartShift(c *communicator, dimension, distance int) (source, destination int, err error) {
	grid, err := c.Cartesian()
	if err != nil {
		return 0, 0, err
	}
	return grid.Shift(c.Rank(), dimension, distance)
}

func readGraph(nodes int, index, edges integers) (ends, neighbors []int, err error) {
	if ends, err = index.read(nodes); err == nil && nodes > 0 {
		neighbors, err = edges.read(ends[nodes-1])
	}
	return ends, neighbors, err
}

func mpiGraphCreate(c *communicator, nodes int, index, edges integers, _ bool) (handle, error) {
	ends, neighbors, err := readGraph(nodes, index, edges)
	if err != nil {
		return 0, err
	}
	return c.child(c.GraphCreate(ends, neighbors))
}

func mpiGraphMap(c *communicator, nodes int, index, edges integers) (int, error) {
	ends, neighbors, err := readGraph(nodes, index, edges)
	if err != nil {
		return 0, err
	}
	return c.GraphMap(ends, neighbors)
}

func (c *communicator) graphLists() (ends, neighbors []int, err error) {
	graph, err := c.Graph()
	if err == nil {
		ends, neighbors = graph.Lists()
	}
	return ends, neighbors, err
}

func mpiGraphdimsGet(c *communicator) (nodes, edges int, err error) {
	ends, neighbors, err := c.graphLists()
	return len(ends), len(neighbors), err
}

func mpiGraphGet(c *communicator, indexRoom, edgeRoom int, index, edges integers) error {
	ends, neighbors, err := c.graphLists()
	return cmp.Or(err, index.writeAtMost(indexRoom, ends), edges.writeAtMost(edgeRoom, neighbors))
}

func (c *communicator) adjacent(rank int) ([]int, error) {
	graph, err := c.Graph()
	if err != nil {
		return nil, err
	}
	return graph.Adjacent(rank)
}

func mpiGraphNeighborsCount(c *communicator, rank int) (int, error) {
	list, err := c.adjacent(rank)
	return len(list), err
}

func mpiGraphNeighbors(c *communicator, rank, room int, neighbors integers) error {
	list, err := c.adjacent(rank)
	return cmp.Or(err, neighbors.writeAtMost(room, list))
}

func mpiDistGraphCreateAdjacent(c *communicator, in int, sources, sourceWeights integers,
	out int, destinations, destinationWeights integers, advice hints, _ bool) (handle, error) {
	var errs [4]error
	d := topology.Distributed{Weighted: sourceWeights.at != MPI_UNWEIGHTED || destinationWeights.at != MPI_UNWEIGHTED}
	d.Sources, errs[0] = sources.read(in)
	d.Destinations, errs[1] = destinations.read(out)
	if d.Weighted {
		d.SourceWeights, errs[2] = sourceWeights.read(in)
		d.DestinationWeights, errs[3] = destinationWeights.read(out)
	}
	if err := cmp.Or(errs[:]...); err != nil {
		return 0, err
	}
	return c.child(c.DistGraphCreateAdjacent(d, advice))
}

func mpiDistGraphCreate(c *communicator, n int, sources, degrees, destinations, weights integers, advice hints, _ bool) (handle, error) {
	edges, err := readEdges(n, sources, degrees, destinations, weights)
	if err != nil {
		return 0, err
	}
	return c.child(c.DistGraphCreate(edges, weights.at != MPI_UNWEIGHTED, advice))
}

func readEdges(n int, sources, degrees, destinations, weights integers) ([]topology.Edge, error) {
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
	arrays := []integers{destinations}
	if weights.at != MPI_UNWEIGHTED {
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

func mpiDistGraphNeighborsCount(c *communicator) (in, out int, weighted bool, err error) {
	d, err := c.DistGraph()
	if err != nil {
		return 0, 0, false, err
	}
	return len(d.Sources), len(d.Destinations), d.Weighted, nil
}

func mpiDistGraphNeighbors(c *communicator, in int, sources, sourceWeights integers, out int, destinations, destinationWeights integers) error {
	d, err := c.DistGraph()
	if err != nil {
		return err
	}
	weigh := func(weights integers, room int, values []int) error {
		if !d.Weighted || weights.at == MPI_UNWEIGHTED {
			return nil
		}
		return weights.writeAtMost(room, values)
	}
	return cmp.Or(sources.writeAtMost(in, d.Sources), destinations.writeAtMost(out, d.Destinations),
		weigh(sourceWeights, in, d.SourceWeights), weigh(destinationWeights, out, d.DestinationWeights))
}
