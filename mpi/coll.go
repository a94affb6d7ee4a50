package mpi

import "github.com/navette-mpi/navette/internal/coll"

// Barrier returns once every rank has called it.
//
// Like every collective it must be called by all the ranks of c, and collectives
// on one communicator match in the order they start. A call that is refused
// for its arguments still takes its turn in that order.
func (c *Comm) Barrier() error {
	return c.runCollective("Barrier", new(collective{Call: coll.Call{Kind: coll.Barrier}}))
}

// Bcast copies the root's buf to every other rank's, which must be as long.
func (c *Comm) Bcast[T any](buf []T, root int, layout ...Datatype[T]) error {
	return c.runCollective("Bcast", new(broadcast(buf, root, layout)))
}

// Reduce combines the ranks' send, element by element, into the root's recv.
// The other ranks may pass nil for recv. The root works in place if send is recv.
func (c *Comm) Reduce[T any](send, recv []T, op Op[T], root int) error {
	return c.runCollective("Reduce", new(rootedReduction(c, send, recv, op, root)))
}

// Allreduce combines the ranks' send, element by element, into every rank's recv.
// It works in place if send is recv. All ranks get the same bits, and so does
// every run with the same placement and settings.
func (c *Comm) Allreduce[T any](send, recv []T, op Op[T]) error {
	var k collective
	k.reduce(coll.Allreduce, send, recv, op, 0)
	return c.runCollective("Allreduce", &k)
}

// ReduceScatter combines the ranks' send, and gives rank i the next counts[i]
// elements of the result. If recv is send, they are left at its start.
func (c *Comm) ReduceScatter[T any](send, recv []T, counts []int, op Op[T]) error {
	return c.runCollective("ReduceScatter", new(scatteredReduction(c, send, recv, counts, op, false)))
}

// ReduceScatterBlock is ReduceScatter with equal counts.
func (c *Comm) ReduceScatterBlock[T any](send, recv []T, op Op[T]) error {
	return c.runCollective("ReduceScatterBlock", new(scatteredReduction(c, send, recv, nil, op, true)))
}

// Scan combines the send of ranks 0 to i into the recv of rank i. It works in
// place if send is recv.
func (c *Comm) Scan[T any](send, recv []T, op Op[T]) error {
	return c.runCollective("Scan", new(reduction(coll.Scan, send, recv, op, 0)))
}

// Exscan is Scan without a rank's own operand. Rank 0's recv is left as it is.
func (c *Comm) Exscan[T any](send, recv []T, op Op[T]) error {
	return c.runCollective("Exscan", new(reduction(coll.Exscan, send, recv, op, 0)))
}

// Gather puts each rank's send into the root's recv, which holds one block of
// that length per rank. The other ranks may pass nil for recv. The root works in
// place if send is its own block of recv.
func (c *Comm) Gather[T any](send, recv []T, root int, layouts ...Datatype[T]) error {
	return c.runCollective("Gather", new(movement(c, coll.Gather, equal(send), equal(recv), root, layouts)))
}

// Gatherv is Gather for blocks of any lengths. GatherParts works those out.
func (c *Comm) Gatherv[T any](send []T, recv Parts[T], root int, layouts ...Datatype[T]) error {
	return c.runCollective("Gatherv", new(movement(c, coll.Gatherv, equal(send), counted(recv), root, layouts)))
}

// Scatter gives each rank its block of the root's send. The other ranks may pass
// nil for send. The root works in place if recv is its own block of send.
func (c *Comm) Scatter[T any](send, recv []T, root int, layouts ...Datatype[T]) error {
	return c.runCollective("Scatter", new(movement(c, coll.Scatter, equal(send), equal(recv), root, layouts)))
}

// Scatterv is Scatter for blocks of any lengths. ScatterParts works those out.
func (c *Comm) Scatterv[T any](send Parts[T], recv []T, root int, layouts ...Datatype[T]) error {
	return c.runCollective("Scatterv", new(movement(c, coll.Scatterv, counted(send), equal(recv), root, layouts)))
}

// Allgather is Gather with the result on every rank.
func (c *Comm) Allgather[T any](send, recv []T, layouts ...Datatype[T]) error {
	return c.runCollective("Allgather", new(movement(c, coll.Allgather, equal(send), equal(recv), 0, layouts)))
}

// Allgatherv is Allgather for blocks of any lengths. AllgatherParts works those out.
func (c *Comm) Allgatherv[T any](send []T, recv Parts[T], layouts ...Datatype[T]) error {
	return c.runCollective("Allgatherv", new(movement(c, coll.Allgatherv, equal(send), counted(recv), 0, layouts)))
}

// Alltoall moves block j of rank i's send to block i of rank j's recv. It works
// in place if send is recv.
func (c *Comm) Alltoall[T any](send, recv []T, layouts ...Datatype[T]) error {
	var k collective
	if len(layouts) != 0 || !k.transposePlainly(c, send, recv) {
		k = movement(c, coll.Alltoall, equal(send), equal(recv), 0, layouts)
	}
	return c.runCollective("Alltoall", &k)
}

// Alltoallv is Alltoall for blocks of any lengths. AlltoallParts works those out.
func (c *Comm) Alltoallv[T any](send, recv Parts[T], layouts ...Datatype[T]) error {
	return c.runCollective("Alltoallv", new(movement(c, coll.Alltoallv, counted(send), counted(recv), 0, layouts)))
}

// Alltoallw is Alltoall with a datatype for each block, counted from the start of
// its slice. Contiguous[T](0) is an empty block.
func (c *Comm) Alltoallw[T any](send, recv []T, sendTypes, recvTypes []Datatype[T]) error {
	return c.runCollective("Alltoallw", new(movement(c, coll.Alltoallv, typed(send, sendTypes), typed(recv, recvTypes), 0, nil)))
}

// NeighborAllgather sends send to each neighbour in c's topology, and fills one
// block of recv from each. On a Cartesian grid the neighbours are the lower and
// the upper one in each dimension; the block of a missing one is left as it is.
func (c *Comm) NeighborAllgather[T any](send, recv []T, layouts ...Datatype[T]) error {
	return c.runCollective("NeighborAllgather", new(movement(c, coll.NeighborAllgather, equal(send), equal(recv), 0, layouts)))
}

// NeighborAllgatherv is NeighborAllgather for blocks of any lengths.
func (c *Comm) NeighborAllgatherv[T any](send []T, recv Parts[T], layouts ...Datatype[T]) error {
	return c.runCollective("NeighborAllgatherv", new(movement(c, coll.NeighborAllgather, equal(send), counted(recv), 0, layouts)))
}

// NeighborAlltoall is NeighborAllgather with a block of send for each neighbour.
func (c *Comm) NeighborAlltoall[T any](send, recv []T, layouts ...Datatype[T]) error {
	return c.runCollective("NeighborAlltoall", new(movement(c, coll.NeighborAlltoall, equal(send), equal(recv), 0, layouts)))
}

// NeighborAlltoallv is NeighborAlltoall for blocks of any lengths.
func (c *Comm) NeighborAlltoallv[T any](send, recv Parts[T], layouts ...Datatype[T]) error {
	return c.runCollective("NeighborAlltoallv", new(movement(c, coll.NeighborAlltoall, counted(send), counted(recv), 0, layouts)))
}

// NeighborAlltoallw is NeighborAlltoall with a datatype for each block, counted
// from the start of its slice. One slice may be both send and recv, as in a halo
// exchange, so long as no element that is received is in another block too.
func (c *Comm) NeighborAlltoallw[T any](send, recv []T, sendTypes, recvTypes []Datatype[T]) error {
	return c.runCollective("NeighborAlltoallw", new(movement(c, coll.NeighborAlltoall, typed(send, sendTypes), typed(recv, recvTypes), 0, nil)))
}
