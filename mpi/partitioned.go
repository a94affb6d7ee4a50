package mpi

import (
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/diag/hook"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// A Partitioned is a persistent send or receive whose buffer moves in equal
// parts, each as soon as it is ready. Any goroutine may call Pready and Parrived,
// also while another waits.
type Partitioned struct {
	*Persistent
	parts *comm.Partitioned
}

// PsendInit prepares a send of buf in so many partitions. A layout describes one
// partition, and is repeated at its extent. The send matches only a PrecvInit: the
// n-th that the receiver prepares for this sender and tag, if it is the n-th itself.
func (c *Comm) PsendInit[T any](buf []T, partitions, to, tag int, layout ...Datatype[T]) (*Partitioned, error) {
	return partitioned(c, "PsendInit", c.comm.PsendInit, buf, partitions, to, tag, layout)
}

// PrecvInit prepares the receive of a PsendInit, with no wildcard. The two must
// have as much data in all, but may divide it differently.
func (c *Comm) PrecvInit[T any](buf []T, partitions, from, tag int, layout ...Datatype[T]) (*Partitioned, error) {
	return partitioned(c, "PrecvInit", c.comm.PrecvInit, buf, partitions, from, tag, layout)
}

func partitioned[T any](c *Comm, call string, prepare func(*comm.Side, int) (*comm.Partitioned, error),
	buf []T, partitions, peer, tag int, layout []Datatype[T]) (*Partitioned, error) {
	first, err := firstPartition(buf, partitions, layout)
	var parts *comm.Partitioned
	if err == nil {
		parts, err = prepare(&comm.Side{Buffer: first.Buffer, Peer: peer, Tag: tag}, partitions)
	}
	whole, err := c.persistent(call, parts, err)
	if err != nil {
		return nil, err
	}
	whole.current.unit = unitOf(first.Buffer, layout)
	return &Partitioned{whole, parts}, nil
}

func firstPartition[T any](buf []T, partitions int, layout []Datatype[T]) (first coll.Blocks, err error) {
	var each Datatype[T]
	switch err = comm.CheckPartitions(partitions); {
	case err != nil:
		return first, err
	case len(layout) > 1:
		return first, fault.New(fault.Arg, "%d datatypes for one buffer", len(layout))
	case len(layout) == 1:
		each = layout[0]
	case len(buf)%partitions != 0:
		return first, fault.New(fault.Count, "%d elements do not make %d equal partitions", len(buf), partitions)
	}
	err = new(equal(buf)).divide(&first, partitions, each, "partitioned")
	return first, err
}

// Pready sends some partitions, which must then be left alone until the send is
// complete. After each Start, every partition must be made ready once.
func (p *Partitioned) Pready(partitions ...int) (err error) {
	if p.comm.watched() {
		defer p.comm.enterOnRequests("Pready", hook.Start, &err).Leave()
		if err != nil {
			return err
		}
	}
	return p.comm.failed("Pready", p.parts.Ready(partitions...))
}

// Parrived reports whether a partition has been received, and so may be read.
func (p *Partitioned) Parrived(partition int) (arrived bool, err error) {
	if p.comm.watched() {
		defer p.comm.enterCompletion("Parrived", &err).Leave()
		if err != nil {
			return false, err
		}
	}
	arrived, err = p.parts.Arrived(partition)
	return arrived, p.comm.failed("Parrived", err)
}
