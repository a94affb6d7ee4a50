package mpi

import (
	"fmt"
	"slices"

	"github.com/navette-mpi/navette/internal/object/topology"
)

// DimsCreate replaces the zeros in dims so that the grid has so many ranks and
// is as near to a cube as can be. The lengths it chooses do not increase.
func DimsCreate(ranks int, dims []int) error {
	if err := topology.DimsCreate(ranks, dims); err != nil {
		return fmt.Errorf("mpi: DimsCreate: %w", err)
	}
	return nil
}

// CartCreate returns a communicator whose ranks form a grid, with the last
// coordinate varying fastest. periodic says which dimensions wrap around; nil
// means none. Ranks keep their numbers, and those left over get nil. All ranks
// of c call it, with the same arguments.
func (c *Comm) CartCreate(dims []int, periodic []bool) (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor("CartCreate").Leave()
	}
	grid, err := c.comm.CartCreate(dims, periodic)
	return c.made("CartCreate", grid, err)
}

// CartCreateReorder is CartCreate with reordering allowed. It numbers the ranks so
// that each site, host and process gets a compact part of the grid, or so that
// the grid folds onto a modelled torus. Take the caller's part of the work from
// its rank in the result. It sends no message.
func (c *Comm) CartCreateReorder(dims []int, periodic []bool) (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor("CartCreateReorder").Leave()
	}
	grid, err := c.comm.CartReorder(dims, periodic)
	return c.made("CartCreateReorder", grid, err)
}

// CartSub returns the smaller grid through the caller that has the kept
// dimensions: CartSub(false, true) gives each rank its row. All ranks of c call it.
func (c *Comm) CartSub(keep ...bool) (*Comm, error) {
	if c.watched() {
		defer c.enterConstructor("CartSub").Leave()
	}
	sub, err := c.comm.CartSub(keep)
	return c.made("CartSub", sub, err)
}

// CartGet returns the arguments that the grid was made with, and the caller's coordinates.
func (c *Comm) CartGet() (dims []int, periodic []bool, coords []int, err error) {
	grid, err := c.comm.Cartesian()
	if err == nil {
		dims, periodic = slices.Clone(grid.Dims()), slices.Clone(grid.Periodic())
		coords, err = grid.Coords(c.Rank())
	}
	return dims, periodic, coords, c.failed("CartGet", err)
}

// CartCoords returns the coordinates of a rank.
func (c *Comm) CartCoords(rank int) (coords []int, err error) {
	grid, err := c.comm.Cartesian()
	if err == nil {
		coords, err = grid.Coords(rank)
	}
	return coords, c.failed("CartCoords", err)
}

// CartRank returns the rank at some coordinates, which wrap in periodic dimensions.
func (c *Comm) CartRank(coords ...int) (rank int, err error) {
	grid, err := c.comm.Cartesian()
	if err == nil {
		rank, err = grid.Rank(coords)
	}
	return rank, c.failed("CartRank", err)
}

// CartShift returns whom to receive from and send to, to move data a distance
// along a dimension. Beyond an edge that does not wrap, the answer is ProcNull.
func (c *Comm) CartShift(dimension, distance int) (from, to int, err error) {
	grid, err := c.comm.Cartesian()
	if err == nil {
		from, to, err = grid.Shift(c.Rank(), dimension, distance)
	}
	return from, to, c.failed("CartShift", err)
}

// CartMap returns the rank that CartCreateReorder would give the caller, or Undefined.
func (c *Comm) CartMap(dims []int, periodic []bool) (int, error) {
	rank, err := c.comm.CartMap(dims, periodic)
	return rank, c.failed("CartMap", err)
}
