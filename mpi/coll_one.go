package mpi

import "github.com/navette-mpi/navette/internal/coll"

// BcastOne returns the root's value on every rank.
func (c *Comm) BcastOne[T any](value T, root int) (T, error) {
	cell := []T{value}
	err := c.runCollective("BcastOne", new(broadcast(cell, root, nil)))
	return cell[0], err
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
	cells := []T{value, *new(T)}
	err := c.runCollective(name, new(reduction(kind, cells[:1], cells[1:], op, root)))
	return cells[1], err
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
