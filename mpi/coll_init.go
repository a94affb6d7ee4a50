package mpi

import "github.com/navette-mpi/navette/internal/coll"

// BarrierInit plans a persistent Barrier. Like every Init of a collective it
// takes a turn in the order of c's collectives; its starts do not.
func (c *Comm) BarrierInit() (*Persistent, error) {
	return c.initCollective("BarrierInit", new(collective{Call: coll.Call{Kind: coll.Barrier}}))
}

// BcastInit plans a persistent Bcast.
func (c *Comm) BcastInit[T any](buf []T, root int, layout ...Datatype[T]) (*Persistent, error) {
	return c.initCollective("BcastInit", new(broadcast(buf, root, layout)))
}

// ReduceInit plans a persistent Reduce.
func (c *Comm) ReduceInit[T any](send, recv []T, op Op[T], root int) (*Persistent, error) {
	return c.initCollective("ReduceInit", new(rootedReduction(c, send, recv, op, root)))
}

// AllreduceInit plans a persistent Allreduce.
func (c *Comm) AllreduceInit[T any](send, recv []T, op Op[T]) (*Persistent, error) {
	return c.initCollective("AllreduceInit", new(reduction(coll.Allreduce, send, recv, op, 0)))
}

// ReduceScatterInit plans a persistent ReduceScatter.
func (c *Comm) ReduceScatterInit[T any](send, recv []T, counts []int, op Op[T]) (*Persistent, error) {
	return c.initCollective("ReduceScatterInit", new(scatteredReduction(c, send, recv, counts, op, false)))
}

// ReduceScatterBlockInit plans a persistent ReduceScatterBlock.
func (c *Comm) ReduceScatterBlockInit[T any](send, recv []T, op Op[T]) (*Persistent, error) {
	return c.initCollective("ReduceScatterBlockInit", new(scatteredReduction(c, send, recv, nil, op, true)))
}

// ScanInit plans a persistent Scan.
func (c *Comm) ScanInit[T any](send, recv []T, op Op[T]) (*Persistent, error) {
	return c.initCollective("ScanInit", new(reduction(coll.Scan, send, recv, op, 0)))
}

// ExscanInit plans a persistent Exscan.
func (c *Comm) ExscanInit[T any](send, recv []T, op Op[T]) (*Persistent, error) {
	return c.initCollective("ExscanInit", new(reduction(coll.Exscan, send, recv, op, 0)))
}

// GatherInit plans a persistent Gather.
func (c *Comm) GatherInit[T any](send, recv []T, root int, layouts ...Datatype[T]) (*Persistent, error) {
	return c.initCollective("GatherInit", new(movement(c, coll.Gather, equal(send), equal(recv), root, layouts)))
}

// GathervInit plans a persistent Gatherv.
func (c *Comm) GathervInit[T any](send []T, recv Parts[T], root int, layouts ...Datatype[T]) (*Persistent, error) {
	return c.initCollective("GathervInit", new(movement(c, coll.Gatherv, equal(send), counted(recv), root, layouts)))
}

// ScatterInit plans a persistent Scatter.
func (c *Comm) ScatterInit[T any](send, recv []T, root int, layouts ...Datatype[T]) (*Persistent, error) {
	return c.initCollective("ScatterInit", new(movement(c, coll.Scatter, equal(send), equal(recv), root, layouts)))
}

// ScattervInit plans a persistent Scatterv.
func (c *Comm) ScattervInit[T any](send Parts[T], recv []T, root int, layouts ...Datatype[T]) (*Persistent, error) {
	return c.initCollective("ScattervInit", new(movement(c, coll.Scatterv, counted(send), equal(recv), root, layouts)))
}

// AllgatherInit plans a persistent Allgather.
func (c *Comm) AllgatherInit[T any](send, recv []T, layouts ...Datatype[T]) (*Persistent, error) {
	return c.initCollective("AllgatherInit", new(movement(c, coll.Allgather, equal(send), equal(recv), 0, layouts)))
}

// AllgathervInit plans a persistent Allgatherv.
func (c *Comm) AllgathervInit[T any](send []T, recv Parts[T], layouts ...Datatype[T]) (*Persistent, error) {
	return c.initCollective("AllgathervInit", new(movement(c, coll.Allgatherv, equal(send), counted(recv), 0, layouts)))
}

// AlltoallInit plans a persistent Alltoall.
func (c *Comm) AlltoallInit[T any](send, recv []T, layouts ...Datatype[T]) (*Persistent, error) {
	return c.initCollective("AlltoallInit", new(movement(c, coll.Alltoall, equal(send), equal(recv), 0, layouts)))
}

// AlltoallvInit plans a persistent Alltoallv.
func (c *Comm) AlltoallvInit[T any](send, recv Parts[T], layouts ...Datatype[T]) (*Persistent, error) {
	return c.initCollective("AlltoallvInit", new(movement(c, coll.Alltoallv, counted(send), counted(recv), 0, layouts)))
}

// AlltoallwInit plans a persistent Alltoallw.
func (c *Comm) AlltoallwInit[T any](send, recv []T, sendTypes, recvTypes []Datatype[T]) (*Persistent, error) {
	return c.initCollective("AlltoallwInit", new(movement(c, coll.Alltoallv, typed(send, sendTypes), typed(recv, recvTypes), 0, nil)))
}

// NeighborAllgatherInit plans a persistent NeighborAllgather.
func (c *Comm) NeighborAllgatherInit[T any](send, recv []T, layouts ...Datatype[T]) (*Persistent, error) {
	return c.initCollective("NeighborAllgatherInit", new(movement(c, coll.NeighborAllgather, equal(send), equal(recv), 0, layouts)))
}

// NeighborAllgathervInit plans a persistent NeighborAllgatherv.
func (c *Comm) NeighborAllgathervInit[T any](send []T, recv Parts[T], layouts ...Datatype[T]) (*Persistent, error) {
	return c.initCollective("NeighborAllgathervInit", new(movement(c, coll.NeighborAllgather, equal(send), counted(recv), 0, layouts)))
}

// NeighborAlltoallInit plans a persistent NeighborAlltoall.
func (c *Comm) NeighborAlltoallInit[T any](send, recv []T, layouts ...Datatype[T]) (*Persistent, error) {
	return c.initCollective("NeighborAlltoallInit", new(movement(c, coll.NeighborAlltoall, equal(send), equal(recv), 0, layouts)))
}

// NeighborAlltoallvInit plans a persistent NeighborAlltoallv.
func (c *Comm) NeighborAlltoallvInit[T any](send, recv Parts[T], layouts ...Datatype[T]) (*Persistent, error) {
	return c.initCollective("NeighborAlltoallvInit", new(movement(c, coll.NeighborAlltoall, counted(send), counted(recv), 0, layouts)))
}

// NeighborAlltoallwInit plans a persistent NeighborAlltoallw.
func (c *Comm) NeighborAlltoallwInit[T any](send, recv []T, sendTypes, recvTypes []Datatype[T]) (*Persistent, error) {
	return c.initCollective("NeighborAlltoallwInit", new(movement(c, coll.NeighborAlltoall, typed(send, sendTypes), typed(recv, recvTypes), 0, nil)))
}
