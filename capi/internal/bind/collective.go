package bind

import (
	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/gpu"
	"github.com/navette-mpi/navette/capi/internal/memcheck"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// A Form says how a collective is run: blocking, unless there is a request to return.
type Form struct {
	Request    *abi.Handle
	Persistent bool
}

// run completes the description of call with its two sides, and carries it out.
func (how Form) run(c *Comm, call *coll.Call, send, recv *Side) error {
	if how.Request != nil {
		*how.Request = abi.MPI_REQUEST_NULL
	}
	err := describe(c, call, send, recv)
	if memcheck.Enabled && err == nil {
		memcheck.Collective(c.Comm, call)
	}
	var shadowed *shadowedReduction
	if gpu.Possible() && err == nil {
		if shadowed = locateCollective(c, call); shadowed != nil && !how.Persistent {
			shadowed.load()
		}
	}
	switch {
	case err != nil && how.Request != nil && !how.Persistent:
		err = c.RefuseStart(err)
	case err != nil:
		err = c.RefuseCollective(err)
	case how.Request == nil:
		err = c.Collective(call)
	default:
		err = how.start(c, call)
	}
	if err != nil {
		c.RetractRefusal() // under other libraries, C programs mend the arguments and call again
	} else if shadowed != nil {
		shadowed.conclude(how)
	}
	send.release()
	recv.release()
	return err
}

func describe(c *Comm, call *coll.Call, send, recv *Side) error {
	if send.fillPlain(&call.Send) && recv.fillPlain(&call.Recv) {
		return nil
	}
	if call.Kind == coll.Scatter || call.Kind == coll.Scatterv {
		call.InPlace = recv.At == abi.MPI_IN_PLACE
	} else {
		call.InPlace = send.At == abi.MPI_IN_PLACE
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

func (how Form) start(c *Comm, call *coll.Call) (err error) {
	h, r := c.newRequest()
	r.collective = true
	if how.Persistent {
		var plan *comm.PersistentCollective
		plan, err = c.InitCollective(call)
		r.persist(plan.Start)
	} else {
		err = c.StartCollective(&r.Request, call)
	}
	if h, err = issued(h, err); err == nil {
		*how.Request = h
	}
	return err
}

// reduce runs a reduction, whose input has the count and datatype of recv.
func (how Form) reduce(c *Comm, call *coll.Call, from cmem.Address, recv *Side, o *Op) error {
	if recv.Datatype == abi.MPI_BYTE {
		recv.Datatype = o.typeOfBytes()
	}
	call.Op = o.On(recv.Datatype)
	return how.run(c, call, &Side{RawBuffer: RawBuffer{from, recv.Count, recv.Datatype}}, recv)
}

func Barrier(how Form, c *Comm) error {
	if how.Request == nil {
		return c.Barrier()
	}
	return how.run(c, &coll.Call{Kind: coll.Barrier}, new(Side), new(Side))
}

func Bcast(how Form, data *Side, root int, c *Comm) error {
	return how.run(c, &coll.Call{Kind: coll.Bcast, Root: root}, data, data)
}

func Gather(how Form, send, recv *Side, root int, c *Comm) error {
	return how.run(c, &coll.Call{Kind: coll.Gather, Root: root}, send, recv)
}

func Gatherv(how Form, send *Side, recv *SideV, root int, c *Comm) error {
	return how.run(c, &coll.Call{Kind: coll.Gatherv, Root: root}, send, recv)
}

func Scatter(how Form, send, recv *Side, root int, c *Comm) error {
	return how.run(c, &coll.Call{Kind: coll.Scatter, Root: root}, send, recv)
}

func Scatterv(how Form, send *SideV, recv *Side, root int, c *Comm) error {
	return how.run(c, &coll.Call{Kind: coll.Scatterv, Root: root}, send, recv)
}

func Allgather(how Form, send, recv *Side, c *Comm) error {
	return how.run(c, &coll.Call{Kind: coll.Allgather}, send, recv)
}

func Allgatherv(how Form, send *Side, recv *SideV, c *Comm) error {
	return how.run(c, &coll.Call{Kind: coll.Allgatherv}, send, recv)
}

func Alltoall(how Form, send, recv *Side, c *Comm) error {
	return how.run(c, &coll.Call{Kind: coll.Alltoall}, send, recv)
}

func Alltoallv(how Form, send, recv *SideV, c *Comm) error {
	return how.run(c, &coll.Call{Kind: coll.Alltoallv}, send, recv)
}

func Alltoallw(how Form, send, recv *SideW, c *Comm) error {
	return how.run(c, &coll.Call{Kind: coll.Alltoallv}, send, recv)
}

func NeighborAllgather(how Form, send, recv *Side, c *Comm) error {
	return how.run(c, &coll.Call{Kind: coll.NeighborAllgather}, send, recv)
}

func NeighborAllgatherv(how Form, send *Side, recv *SideV, c *Comm) error {
	return how.run(c, &coll.Call{Kind: coll.NeighborAllgather}, send, recv)
}

func NeighborAlltoall(how Form, send, recv *Side, c *Comm) error {
	return how.run(c, &coll.Call{Kind: coll.NeighborAlltoall}, send, recv)
}

func NeighborAlltoallv(how Form, send, recv *SideV, c *Comm) error {
	return how.run(c, &coll.Call{Kind: coll.NeighborAlltoall}, send, recv)
}

func NeighborAlltoallw(how Form, send, recv *SideW, c *Comm) error {
	return how.run(c, &coll.Call{Kind: coll.NeighborAlltoall}, send, recv)
}

func Reduce(how Form, from cmem.Address, recv *Side, o *Op, root int, c *Comm) error {
	return how.reduce(c, &coll.Call{Kind: coll.Reduce, Root: root}, from, recv, o)
}

func Allreduce(how Form, from cmem.Address, recv *Side, o *Op, c *Comm) error {
	return how.reduce(c, &coll.Call{Kind: coll.Allreduce}, from, recv, o)
}

func Scan(how Form, from cmem.Address, recv *Side, o *Op, c *Comm) error {
	return how.reduce(c, &coll.Call{Kind: coll.Scan}, from, recv, o)
}

func Exscan(how Form, from cmem.Address, recv *Side, o *Op, c *Comm) error {
	if from == recv.At && from.Pointer() != nil && recv.Count > 0 && !program.C.BuiltForOpenMPI() { // on rank 0 too, so that all ranks refuse
		return fault.New(fault.Buffer, "the send and receive buffers are the same; use MPI_IN_PLACE")
	}
	return how.reduce(c, &coll.Call{Kind: coll.Exscan}, from, recv, o)
}

func ReduceScatterBlock(how Form, from cmem.Address, recv *Side, o *Op, c *Comm) error {
	return how.reduce(c, &coll.Call{Kind: coll.ReduceScatter}, from, recv, o)
}

func ReduceScatter(how Form, from, into cmem.Address, counts cmem.Integers, t abi.Handle, o *Op, c *Comm) error {
	return how.reduce(c, &coll.Call{Kind: coll.ReduceScatter}, from, &Side{RawBuffer: RawBuffer{into, 0, t}, Counts: counts}, o)
}
