package bind

import (
	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/comm"
)

func (c *Comm) partitioned(prepare func(*comm.Side, int) (*comm.Partitioned, error), first RawBuffer, partitions, peer, tag int) (abi.Handle, error) {
	b, err := first.Buffer()
	if err != nil {
		return 0, err
	}
	parts, err := prepare(&comm.Side{Buffer: b, Peer: peer, Tag: tag}, partitions)
	if err != nil {
		return 0, err
	}
	h, r := c.newRequest()
	r.persist(parts.Start)
	r.parts = parts
	return h, nil
}

func PsendInit(at cmem.Address, partitions, count int, element abi.Handle, to, tag int, c *Comm, _ Hints) (abi.Handle, error) {
	return c.partitioned(c.PsendInit, RawBuffer{at, count, element}, partitions, to, tag)
}

func PrecvInit(at cmem.Address, partitions, count int, element abi.Handle, from, tag int, c *Comm, _ Hints) (abi.Handle, error) {
	return c.partitioned(c.PrecvInit, RawBuffer{at, count, element}, partitions, from, tag)
}

func partitionedRequest(h abi.Handle) (*request, error) {
	r, err := requests.Get(h)
	if err == nil && r.parts == nil {
		err = r.owner.withHandler(fault.New(fault.Request, "the request is not partitioned"))
	}
	return r, err
}

func makeReady(h abi.Handle, partitions []int, unread error) error {
	r, err := partitionedRequest(h)
	switch {
	case err != nil:
		return err
	case unread != nil:
		return r.owner.withHandler(unread)
	}
	return r.owner.withHandler(r.parts.Ready(partitions...))
}

func Pready(partition int, h abi.Handle) error { return makeReady(h, []int{partition}, nil) }

func PreadyList(n int, partitions cmem.Integers, h abi.Handle) error {
	list, err := partitions.Read(n)
	return makeReady(h, list, err)
}

func PreadyRange(low, high int, h abi.Handle) error {
	if low < 0 || high < low || high >= comm.MaxPartitions {
		return makeReady(h, nil, fault.New(fault.Arg, "%d to %d is not a range of partitions", low, high))
	}
	list := make([]int, high-low+1)
	for i := range list {
		list[i] = low + i
	}
	return makeReady(h, list, nil)
}

func Parrived(h abi.Handle, partition int) (bool, error) {
	if h == abi.MPI_REQUEST_NULL {
		return true, nil
	}
	r, err := partitionedRequest(h)
	if err != nil {
		return false, err
	}
	arrived, err := r.parts.Arrived(partition)
	return arrived, r.owner.withHandler(err)
}
