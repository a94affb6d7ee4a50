package comm

import (
	"cmp"
	"encoding/binary"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/object/info"
	"github.com/navette-mpi/navette/internal/object/topology"
)

// A neighborhood is a topology and this rank's neighbours in it. Constructors of
// topologies, but for CartReorder, keep the order of ranks, and all but
// DistGraphCreate send nothing.
type neighborhood struct {
	topology  topology.Topology
	neighbors coll.Neighbors
}

// shaped gives a new communicator, which may be nil, its topology.
func (c *Comm) shaped(t topology.Topology) *Comm {
	if c != nil {
		c.neighborhood = &neighborhood{topology: t}
		n := &c.neighborhood.neighbors
		n.Sources, n.Destinations = t.Neighbors(c.rank)
		n.Cartesian = t.Kind() == topology.CartesianKind
	}
	return c
}

func (c *Comm) neighbors() (*coll.Neighbors, error) {
	if c.neighborhood == nil {
		return nil, fault.New(fault.Topology, "the communicator has no topology: make a Cartesian one or a graph from it")
	}
	return &c.neighborhood.neighbors, nil
}

// Neighbors returns whom this rank receives from and sends to in the
// neighbourhood collectives. The caller must not change the slices.
func (c *Comm) Neighbors() (sources, destinations []int, err error) {
	n, err := c.neighbors()
	if err = cmp.Or(c.usable(), err); err != nil {
		return nil, nil, err
	}
	return n.Sources, n.Destinations, nil
}

// TopologyKind returns the kind of c's topology, or topology.None.
func (c *Comm) TopologyKind() topology.Kind {
	if c.neighborhood == nil {
		return topology.None
	}
	return c.neighborhood.topology.Kind()
}

// Cartesian returns c's grid.
func (c *Comm) Cartesian() (*topology.Cartesian, error) {
	return topologyAs[*topology.Cartesian](c, "Cartesian")
}

// Graph returns c's graph.
func (c *Comm) Graph() (*topology.Graph, error) { return topologyAs[*topology.Graph](c, "graph") }

// DistGraph returns this rank's part of c's distributed graph.
func (c *Comm) DistGraph() (*topology.Distributed, error) {
	return topologyAs[*topology.Distributed](c, "distributed-graph")
}

func topologyAs[T topology.Topology](c *Comm, name string) (none T, err error) {
	if err := c.usable(); err != nil {
		return none, err
	}
	if c.neighborhood != nil {
		if t, ok := c.neighborhood.topology.(T); ok {
			return t, nil
		}
	}
	return none, fault.New(fault.Topology, "the communicator has no %s topology", name)
}

// CartCreate returns a grid of c's first ranks, and nil to those left over.
func (c *Comm) CartCreate(dims []int, periodic []bool) (*Comm, error) {
	return c.newGrid(dims, periodic, func(grid *topology.Cartesian) *group.Group { return c.group.Slice(0, grid.Size()) })
}

func (c *Comm) newGrid(dims []int, periodic []bool, members func(*topology.Cartesian) *group.Group) (*Comm, error) {
	id, err := c.nextIntraID()
	if err != nil {
		return nil, err
	}
	grid, err := topology.NewCartesian(dims, periodic, c.Size())
	if err != nil {
		return nil, err
	}
	return c.over(members(grid), id).shaped(grid), nil
}

// CartSub returns the grid of the kept dimensions that passes through this rank.
func (c *Comm) CartSub(keep []bool) (*Comm, error) {
	grid, err := c.Cartesian()
	if err != nil {
		return nil, err
	}
	id, err := c.nextID()
	if err != nil {
		return nil, err
	}
	sub, ranges, err := grid.Sub(c.rank, keep)
	if err != nil {
		return nil, err
	}
	members, err := c.group.RangeIncl(ranges)
	if err != nil {
		return nil, err
	}
	return c.over(members, id).shaped(sub), nil
}

// GraphCreate returns a graph of c's first ranks, and nil to those left over.
func (c *Comm) GraphCreate(index, edges []int) (*Comm, error) {
	id, err := c.nextIntraID()
	if err != nil {
		return nil, err
	}
	graph, err := topology.NewGraph(index, edges, c.Size())
	if err != nil {
		return nil, err
	}
	return c.over(c.group.Slice(0, graph.Size()), id).shaped(graph), nil
}

// GraphMap returns the rank that GraphCreate would give the caller, or group.Undefined.
func (c *Comm) GraphMap(index, edges []int) (int, error) {
	graph, err := topology.NewGraph(index, edges, c.Size())
	if err = cmp.Or(c.usableAsIntra(), err); err != nil || c.rank >= graph.Size() {
		return group.Undefined, err
	}
	return c.rank, nil
}

// DistGraphCreateAdjacent returns a graph in which each rank states its own edges.
func (c *Comm) DistGraphCreateAdjacent(own topology.Distributed, hints *info.Info) (*Comm, error) {
	id, err := c.nextIntraID()
	if err != nil {
		return nil, err
	}
	graph, err := topology.NewDistributed(own, c.Size())
	if err != nil {
		return nil, err
	}
	return c.over(c.group, id).shaped(graph).withHints(hints), nil
}

// DistGraphCreate returns the graph of the edges that all ranks give, wherever
// they lie. Neighbours are in order of the rank that gave the edge, then as given.
func (c *Comm) DistGraphCreate(edges []topology.Edge, weighted bool, hints *info.Info) (*Comm, error) {
	c.creating.Lock()
	defer c.creating.Unlock()
	id, err := c.nextIntraID()
	if err != nil {
		return nil, err
	}
	out, refusal := messagesOfEdges(edges, c.Size())
	in, err := c.SparseExchangeBytes(out) // also after a refusal, so that the others do not hang
	if err = cmp.Or(refusal, err); err != nil {
		return nil, err
	}
	own, err := edgesOfMessages(in, c.Size())
	if err != nil {
		return nil, err
	}
	return c.over(c.group, id).shaped(topology.Around(c.rank, own, weighted)).withHints(hints), nil
}

// edgeBytes is the size of an edge on the wire: both ends and the weight.
const edgeBytes = 4 + 4 + 8

// messagesOfEdges addresses each edge to both its ends.
func messagesOfEdges(edges []topology.Edge, ranks int) ([]SparseMessage, error) {
	var messages []SparseMessage
	places := map[int]int{}
	add := func(rank int, e topology.Edge) {
		place, known := places[rank]
		if !known {
			place, places[rank] = len(messages), len(messages)
			messages = append(messages, SparseMessage{Rank: rank})
		}
		data := binary.LittleEndian.AppendUint32(messages[place].Data, uint32(e.From))
		data = binary.LittleEndian.AppendUint32(data, uint32(e.To))
		messages[place].Data = binary.LittleEndian.AppendUint64(data, uint64(e.Weight))
	}
	for _, e := range edges {
		if err := e.Check(ranks); err != nil {
			return nil, err
		}
		add(e.From, e)
		if e.To != e.From {
			add(e.To, e)
		}
	}
	return messages, nil
}

func edgesOfMessages(messages []SparseMessage, ranks int) ([]topology.Edge, error) {
	var edges []topology.Edge
	for _, p := range messages {
		if len(p.Data)%edgeBytes != 0 {
			return nil, fault.New(fault.NotSame, "rank %d sent something other than edges: it is in another collective", p.Rank)
		}
		for data := p.Data; len(data) > 0; data = data[edgeBytes:] {
			e := topology.Edge{
				From:   int(binary.LittleEndian.Uint32(data)),
				To:     int(binary.LittleEndian.Uint32(data[4:])),
				Weight: int(binary.LittleEndian.Uint64(data[8:])),
			}
			if err := e.Check(ranks); err != nil {
				return nil, err
			}
			edges = append(edges, e)
		}
	}
	return edges, nil
}
