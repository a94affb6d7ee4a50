package mpi

import "github.com/navette-mpi/navette/internal/coll"

// Ibarrier starts Barrier. As with every collective that is started, the
// buffers belong to the request until it completes, and it cannot be cancelled.
func (c *Comm) Ibarrier() Request {
	return c.startCollective("Ibarrier", new(collective{Call: coll.Call{Kind: coll.Barrier}}))
}

// Ibcast starts Bcast.
func (c *Comm) Ibcast[T any](buf []T, root int, layout ...Datatype[T]) Request {
	return c.startCollective("Ibcast", new(broadcast(buf, root, layout)))
}

// Ireduce starts Reduce.
func (c *Comm) Ireduce[T any](send, recv []T, op Op[T], root int) Request {
	return c.startCollective("Ireduce", new(rootedReduction(c, send, recv, op, root)))
}

// Iallreduce starts Allreduce.
func (c *Comm) Iallreduce[T any](send, recv []T, op Op[T]) Request {
	return c.startCollective("Iallreduce", new(reduction(coll.Allreduce, send, recv, op, 0)))
}

// IreduceScatter starts ReduceScatter.
func (c *Comm) IreduceScatter[T any](send, recv []T, counts []int, op Op[T]) Request {
	return c.startCollective("IreduceScatter", new(scatteredReduction(c, send, recv, counts, op, false)))
}

// IreduceScatterBlock starts ReduceScatterBlock.
func (c *Comm) IreduceScatterBlock[T any](send, recv []T, op Op[T]) Request {
	return c.startCollective("IreduceScatterBlock", new(scatteredReduction(c, send, recv, nil, op, true)))
}

// Iscan starts Scan.
func (c *Comm) Iscan[T any](send, recv []T, op Op[T]) Request {
	return c.startCollective("Iscan", new(reduction(coll.Scan, send, recv, op, 0)))
}

// Iexscan starts Exscan.
func (c *Comm) Iexscan[T any](send, recv []T, op Op[T]) Request {
	return c.startCollective("Iexscan", new(reduction(coll.Exscan, send, recv, op, 0)))
}

// Igather starts Gather.
func (c *Comm) Igather[T any](send, recv []T, root int, layouts ...Datatype[T]) Request {
	return c.startCollective("Igather", new(movement(c, coll.Gather, equal(send), equal(recv), root, layouts)))
}

// Igatherv starts Gatherv.
func (c *Comm) Igatherv[T any](send []T, recv Parts[T], root int, layouts ...Datatype[T]) Request {
	return c.startCollective("Igatherv", new(movement(c, coll.Gatherv, equal(send), counted(recv), root, layouts)))
}

// Iscatter starts Scatter.
func (c *Comm) Iscatter[T any](send, recv []T, root int, layouts ...Datatype[T]) Request {
	return c.startCollective("Iscatter", new(movement(c, coll.Scatter, equal(send), equal(recv), root, layouts)))
}

// Iscatterv starts Scatterv.
func (c *Comm) Iscatterv[T any](send Parts[T], recv []T, root int, layouts ...Datatype[T]) Request {
	return c.startCollective("Iscatterv", new(movement(c, coll.Scatterv, counted(send), equal(recv), root, layouts)))
}

// Iallgather starts Allgather.
func (c *Comm) Iallgather[T any](send, recv []T, layouts ...Datatype[T]) Request {
	return c.startCollective("Iallgather", new(movement(c, coll.Allgather, equal(send), equal(recv), 0, layouts)))
}

// Iallgatherv starts Allgatherv.
func (c *Comm) Iallgatherv[T any](send []T, recv Parts[T], layouts ...Datatype[T]) Request {
	return c.startCollective("Iallgatherv", new(movement(c, coll.Allgatherv, equal(send), counted(recv), 0, layouts)))
}

// Ialltoall starts Alltoall.
func (c *Comm) Ialltoall[T any](send, recv []T, layouts ...Datatype[T]) Request {
	return c.startCollective("Ialltoall", new(movement(c, coll.Alltoall, equal(send), equal(recv), 0, layouts)))
}

// Ialltoallv starts Alltoallv.
func (c *Comm) Ialltoallv[T any](send, recv Parts[T], layouts ...Datatype[T]) Request {
	return c.startCollective("Ialltoallv", new(movement(c, coll.Alltoallv, counted(send), counted(recv), 0, layouts)))
}

// Ialltoallw starts Alltoallw.
func (c *Comm) Ialltoallw[T any](send, recv []T, sendTypes, recvTypes []Datatype[T]) Request {
	return c.startCollective("Ialltoallw", new(movement(c, coll.Alltoallv, typed(send, sendTypes), typed(recv, recvTypes), 0, nil)))
}

// IneighborAllgather starts NeighborAllgather.
func (c *Comm) IneighborAllgather[T any](send, recv []T, layouts ...Datatype[T]) Request {
	return c.startCollective("IneighborAllgather", new(movement(c, coll.NeighborAllgather, equal(send), equal(recv), 0, layouts)))
}

// IneighborAllgatherv starts NeighborAllgatherv.
func (c *Comm) IneighborAllgatherv[T any](send []T, recv Parts[T], layouts ...Datatype[T]) Request {
	return c.startCollective("IneighborAllgatherv", new(movement(c, coll.NeighborAllgather, equal(send), counted(recv), 0, layouts)))
}

// IneighborAlltoall starts NeighborAlltoall.
func (c *Comm) IneighborAlltoall[T any](send, recv []T, layouts ...Datatype[T]) Request {
	return c.startCollective("IneighborAlltoall", new(movement(c, coll.NeighborAlltoall, equal(send), equal(recv), 0, layouts)))
}

// IneighborAlltoallv starts NeighborAlltoallv.
func (c *Comm) IneighborAlltoallv[T any](send, recv Parts[T], layouts ...Datatype[T]) Request {
	return c.startCollective("IneighborAlltoallv", new(movement(c, coll.NeighborAlltoall, counted(send), counted(recv), 0, layouts)))
}

// IneighborAlltoallw starts NeighborAlltoallw.
func (c *Comm) IneighborAlltoallw[T any](send, recv []T, sendTypes, recvTypes []Datatype[T]) Request {
	return c.startCollective("IneighborAlltoallw", new(movement(c, coll.NeighborAlltoall, typed(send, sendTypes), typed(recv, recvTypes), 0, nil)))
}
