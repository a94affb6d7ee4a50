package bind

import (
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/comm"
)

func (c *communicator) partitioned(prepare func(*comm.Side, int) (*comm.Partitioned, error), first span, partitions, peer, tag int) (handle, error) {
	b, err := first.buffer()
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

func mpiPsendInit(at address, partitions, count int, element handle, to, tag int, c *communicator, _ hints) (handle, error) {
	return c.partitioned(c.PsendInit, span{at, count, element}, partitions, to, tag)
}

func mpiPrecvInit(at address, partitions, count int, element handle, from, tag int, c *communicator, _ hints) (handle, error) {
	return c.partitioned(c.PrecvInit, span{at, count, element}, partitions, from, tag)
}

func partitionedRequest(h handle) (*request, error) {
	r, err := requests.get(h)
	if err == nil && r.parts == nil {
		err = r.owner.blame(fault.New(fault.Request, "the request is not partitioned"))
	}
	return r, err
}

func makeReady(h handle, partitions []int, unread error) error {
	r, err := partitionedRequest(h)
	switch {
	case err != nil:
		return err
	case unread != nil:
		return r.owner.blame(unread)
	}
	return r.owner.blame(r.parts.Ready(partitions...))
}

func mpiPready(partition int, h handle) error { return makeReady(h, []int{partition}, nil) }

func mpiPreadyList(n int, partitions integers, h handle) error {
	list, err := partitions.read(n)
	return makeReady(h, list, err)
}

func mpiPreadyRange(low, high int, h handle) error {
	if low < 0 || high < low || high >= comm.MaxPartitions {
		return makeReady(h, nil, fault.New(fault.Arg, "%d to %d is not a range of partitions", low, high))
	}
	list := make([]int, high-low+1)
	for i := range list {
		list[i] = low + i
	}
	return makeReady(h, list, nil)
}

func mpiParrived(h handle, partition int) (bool, error) {
	if h == MPI_REQUEST_NULL {
		return true, nil
	}
	r, err := partitionedRequest(h)
	if err != nil {
		return false, err
	}
	arrived, err := r.parts.Arrived(partition)
	return arrived, r.owner.blame(err)
}
