package mpi

import (
	"unsafe"

	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// pairIn returns a value and a zero, in the cell if they fit. That is sound
// since a T that has a datatype holds no pointers.
func pairIn[T any](cell *comm.Cell, value T) []T {
	if _, err := datatype.Of[T](); err != nil || unsafe.Sizeof(value) > unsafe.Sizeof(*cell)/2 {
		return []T{value, *new(T)}
	}
	pair := (*[2]T)(unsafe.Pointer(cell))
	pair[0] = value
	return pair[:]
}

// BcastOne returns the root's value on every rank.
func (c *Comm) BcastOne[T any](value T, root int) (T, error) {
	cell := c.comm.BorrowCell()
	defer c.comm.ReturnCell(cell)
	pair := pairIn(cell, value)
	err := c.runCollective("BcastOne", new(broadcast(pair[:1], root, nil)))
	return pair[0], err
}

// ReduceOne returns to the root the ranks' values combined, and zero to the others.
func (c *Comm) ReduceOne[T any](value T, op Op[T], root int) (T, error) {
	return c.reduceOne("ReduceOne", coll.Reduce, value, op, root)
}

// AllreduceOne returns the ranks' values combined.
func (c *Comm) AllreduceOne[T any](value T, op Op[T]) (T, error) {
	return c.reduceOne("AllreduceOne", coll.Allreduce, value, op, 0)
}

// ScanOne returns the values of the ranks up to this one combined.
func (c *Comm) ScanOne[T any](value T, op Op[T]) (T, error) {
	return c.reduceOne("ScanOne", coll.Scan, value, op, 0)
}

// ExscanOne returns the values of the ranks before this one combined, and zero
// on rank 0. With Sum, it turns lengths into offsets.
func (c *Comm) ExscanOne[T any](value T, op Op[T]) (T, error) {
	return c.reduceOne("ExscanOne", coll.Exscan, value, op, 0)
}

func (c *Comm) reduceOne[T any](name string, kind coll.Kind, value T, op Op[T], root int) (T, error) {
	cell := c.comm.BorrowCell()
	defer c.comm.ReturnCell(cell)
	pair := pairIn(cell, value)
	var k collective
	k.reduce(kind, pair[:1], pair[1:], op, root)
	err := c.runCollective(name, &k)
	return pair[1], err
}

// GatherOne returns to the root every rank's value, and nil to the others.
func (c *Comm) GatherOne[T any](value T, root int) ([]T, error) {
	all := perPeer[T](c, coll.Gather, root)
	return all, c.runCollective("GatherOne", new(movement(c, coll.Gather, equal([]T{value}), equal(all), root, nil)))
}

// AllgatherOne returns every rank's value.
func (c *Comm) AllgatherOne[T any](value T) ([]T, error) {
	all := perPeer[T](c, coll.Allgather, 0)
	return all, c.runCollective("AllgatherOne", new(movement(c, coll.Allgather, equal([]T{value}), equal(all), 0, nil)))
}
