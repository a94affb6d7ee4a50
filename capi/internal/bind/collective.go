package bind

import (
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/coll"
)

// A form says how a collective is run: blocking, unless there is a request to return.
type form struct {
	request    *handle
	persistent bool
}

// run completes the description of call with its two sides, and carries it out.
func (how form) run(c *communicator, call *coll.Call, send, recv *side) error {
	if how.request != nil {
		*how.request = MPI_REQUEST_NULL
	}
	err := describe(c, call, send, recv)
	if memoryChecked && err == nil {
		showCollective(c.Comm, call)
	}
	switch {
	case err != nil && how.request != nil && !how.persistent:
		err = c.RefuseStart(err)
	case err != nil:
		err = c.RefuseCollective(err)
	case how.request == nil:
		err = c.Collective(call)
	default:
		err = how.start(c, call)
	}
	if err != nil {
		c.RetractRefusal() // under other libraries, C programs mend the arguments and call again
	}
	send.release()
	recv.release()
	return err
}

func describe(c *communicator, call *coll.Call, send, recv *side) error {
	if send.fillPlain(&call.Send) && recv.fillPlain(&call.Recv) {
		return nil
	}
	if call.Kind == coll.Scatter || call.Kind == coll.Scatterv {
		call.InPlace = recv.at == MPI_IN_PLACE
	} else {
		call.InPlace = send.at == MPI_IN_PLACE
	}
	sends, recvs, err := c.Blocks(call)
	if call.Kind == coll.ReduceScatter {
		recvs = c.Size()
	}
	if err == nil {
		err = send.fill(&call.Send, sends)
	}
	if err == nil {
		err = recv.fill(&call.Recv, recvs)
	}
	return err
}

func (how form) start(c *communicator, call *coll.Call) (err error) {
	h, r := c.newRequest()
	r.collective = true
	if how.persistent {
		var plan *coll.Persistent
		plan, err = c.InitCollective(call)
		r.persist(plan.Start)
	} else {
		err = c.StartCollective(&r.Request, call)
	}
	if h, err = issued(h, err); err == nil {
		*how.request = h
	}
	return err
}

// reduce runs a reduction, whose input has the count and datatype of recv.
func (how form) reduce(c *communicator, call *coll.Call, from address, recv *side, o *operator) error {
	call.Op = o.on(recv.datatype)
	return how.run(c, call, &side{span: span{from, recv.count, recv.datatype}}, recv)
}

func mpiBarrier(how form, c *communicator) error {
	if how.request == nil {
		return c.Barrier()
	}
	return how.run(c, &coll.Call{Kind: coll.Barrier}, new(side), new(side))
}

func mpiBcast(how form, data *side, root int, c *communicator) error {
	return how.run(c, &coll.Call{Kind: coll.Bcast, Root: root}, data, data)
}

func mpiGather(how form, send, recv *side, root int, c *communicator) error {
	return how.run(c, &coll.Call{Kind: coll.Gather, Root: root}, send, recv)
}

func mpiGatherv(how form, send *side, recv *sideV, root int, c *communicator) error {
	return how.run(c, &coll.Call{Kind: coll.Gatherv, Root: root}, send, recv)
}

func mpiScatter(how form, send, recv *side, root int, c *communicator) error {
	return how.run(c, &coll.Call{Kind: coll.Scatter, Root: root}, send, recv)
}

func mpiScatterv(how form, send *sideV, recv *side, root int, c *communicator) error {
	return how.run(c, &coll.Call{Kind: coll.Scatterv, Root: root}, send, recv)
}

func mpiAllgather(how form, send, recv *side, c *communicator) error {
	return how.run(c, &coll.Call{Kind: coll.Allgather}, send, recv)
}

func mpiAllgatherv(how form, send *side, recv *sideV, c *communicator) error {
	return how.run(c, &coll.Call{Kind: coll.Allgatherv}, send, recv)
}

func mpiAlltoall(how form, send, recv *side, c *communicator) error {
	return how.run(c, &coll.Call{Kind: coll.Alltoall}, send, recv)
}

func mpiAlltoallv(how form, send, recv *sideV, c *communicator) error {
	return how.run(c, &coll.Call{Kind: coll.Alltoallv}, send, recv)
}

func mpiAlltoallw(how form, send, recv *sideW, c *communicator) error {
	return how.run(c, &coll.Call{Kind: coll.Alltoallv}, send, recv)
}

func mpiNeighborAllgather(how form, send, recv *side, c *communicator) error {
	return how.run(c, &coll.Call{Kind: coll.NeighborAllgather}, send, recv)
}

func mpiNeighborAllgatherv(how form, send *side, recv *sideV, c *communicator) error {
	return how.run(c, &coll.Call{Kind: coll.NeighborAllgather}, send, recv)
}

func mpiNeighborAlltoall(how form, send, recv *side, c *communicator) error {
	return how.run(c, &coll.Call{Kind: coll.NeighborAlltoall}, send, recv)
}

func mpiNeighborAlltoallv(how form, send, recv *sideV, c *communicator) error {
	return how.run(c, &coll.Call{Kind: coll.NeighborAlltoall}, send, recv)
}

func mpiNeighborAlltoallw(how form, send, recv *sideW, c *communicator) error {
	return how.run(c, &coll.Call{Kind: coll.NeighborAlltoall}, send, recv)
}

func mpiReduce(how form, from address, recv *side, o *operator, root int, c *communicator) error {
	return how.reduce(c, &coll.Call{Kind: coll.Reduce, Root: root}, from, recv, o)
}

func mpiAllreduce(how form, from address, recv *side, o *operator, c *communicator) error {
	return how.reduce(c, &coll.Call{Kind: coll.Allreduce}, from, recv, o)
}

func mpiScan(how form, from address, recv *side, o *operator, c *communicator) error {
	return how.reduce(c, &coll.Call{Kind: coll.Scan}, from, recv, o)
}

func mpiExscan(how form, from address, recv *side, o *operator, c *communicator) error {
	if from == recv.at && from.pointer() != nil && recv.count > 0 { // on rank 0 too, so that all ranks refuse
		return fault.New(fault.Buffer, "the send and receive buffers are the same; use MPI_IN_PLACE")
	}
	return how.reduce(c, &coll.Call{Kind: coll.Exscan}, from, recv, o)
}

func mpiReduceScatterBlock(how form, from address, recv *side, o *operator, c *communicator) error {
	return how.reduce(c, &coll.Call{Kind: coll.ReduceScatter}, from, recv, o)
}

func mpiReduceScatter(how form, from, into address, counts integers, t handle, o *operator, c *communicator) error {
	return how.reduce(c, &coll.Call{Kind: coll.ReduceScatter}, from, &side{span: span{into, 0, t}, counts: counts}, o)
}
