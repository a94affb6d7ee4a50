package datatype

import (
	"github.com/navette-mpi/navette/internal/base/fault"
)

// Order is the storage order of an array, numbered as in the ABI.
type Order int

// The orders.
const (
	OrderC       Order = 12 // the last index varies fastest
	OrderFortran Order = 15 // the first index varies fastest
)

// Distribution is how Darray divides one dimension, numbered as in the ABI.
type Distribution int

// The distributions.
const (
	DistributeNone Distribution = 16 + iota
	DistributeBlock
	DistributeCyclic
)

// DefaultBlock asks Darray for the default block size. The ABI's value for that, 19, is also a size.
const DefaultBlock = -19

// selection is the indices taken from one dimension of the given size: count
// blocks of a length, a stride apart from start, and then tail more.
type selection struct{ size, start, count, length, stride, tail int }

// Subarray returns the box of subsizes at starts within an array of sizes. Its
// extent is that of the whole array.
func Subarray(sizes, subsizes, starts []int, order Order, old *Type) (*Type, error) {
	if len(subsizes) != len(sizes) || len(starts) != len(sizes) {
		return nil, fault.New(fault.Arg, "%d sizes, %d subsizes and %d starts: give one of each per dimension",
			len(sizes), len(subsizes), len(starts))
	}
	selections := make([]selection, len(sizes))
	for d, size := range sizes {
		if size < 0 || subsizes[d] < 0 || starts[d] < 0 || starts[d] > size-subsizes[d] {
			return nil, fault.New(fault.Arg, "dimension %d: %d elements from index %d do not lie within its size, %d",
				d, subsizes[d], starts[d], size)
		}
		selections[d] = selection{size: size, start: starts[d], count: 1, length: subsizes[d]}
	}
	return array(selections, order, old, madeBy(CombinerSubarray, old,
		integers(len(sizes)), counts(sizes...), counts(subsizes...), counts(starts...), integers(int(order))))
}

// Darray returns the part that rank owns of an array of sizes, distributed over
// a row-major grid of ranks. Each of blocks is a block size or DefaultBlock.
func Darray(ranks, rank int, sizes []int, distributions []Distribution, blocks, grid []int, order Order, old *Type) (*Type, error) {
	if len(distributions) != len(sizes) || len(blocks) != len(sizes) || len(grid) != len(sizes) {
		return nil, fault.New(fault.Arg, "%d sizes, %d distributions, %d block sizes and %d grid sizes: give one of each per dimension",
			len(sizes), len(distributions), len(blocks), len(grid))
	}
	if err := checkGrid(ranks, rank, grid); err != nil {
		return nil, err
	}
	selections := make([]selection, len(sizes))
	how := make([]int, len(sizes))
	for d, rest := len(sizes)-1, rank; d >= 0; d, rest = d-1, rest/grid[d] {
		var err error
		if selections[d], err = distribute(sizes[d], distributions[d], blocks[d], grid[d], rest%grid[d]); err != nil {
			return nil, fault.New(fault.Arg, "dimension %d: %w", d, err)
		}
		how[d] = int(distributions[d])
	}
	return array(selections, order, old, madeBy(CombinerDarray, old, integers(ranks, rank, len(sizes)),
		counts(sizes...), integers(how...), integers(blocks...), integers(grid...), integers(int(order))))
}

func checkGrid(ranks, rank int, grid []int) error {
	var c checked
	product := 1
	for _, n := range grid {
		product = c.mul(product, max(n, 0))
	}
	if c.overflowed || product != ranks || ranks < 1 {
		return fault.New(fault.Arg, "a grid of %v does not have %d ranks", grid, ranks)
	}
	if rank < 0 || rank >= ranks {
		return fault.New(fault.Rank, "rank %d is not in a grid of %d ranks", rank, ranks)
	}
	return nil
}

// distribute returns what the owner at a coordinate takes when blocks of a
// dimension are dealt in turn to owners.
func distribute(size int, how Distribution, length, owners, coordinate int) (selection, error) {
	if size < 0 {
		return selection{}, fault.New(fault.Arg, "size %d is negative", size)
	}
	share := max(1, size/owners+min(1, size%owners))
	switch {
	case how < DistributeNone || how > DistributeCyclic:
		return selection{}, fault.New(fault.Arg, "%d is not a distribution", how)
	case how == DistributeNone:
		length = max(1, size)
	case length == DefaultBlock && how == DistributeBlock:
		length = share
	case length == DefaultBlock:
		length = 1
	case length < 1:
		return selection{}, fault.New(fault.Arg, "block size %d is not positive", length)
	case how == DistributeBlock && length < share:
		return selection{}, fault.New(fault.Arg, "%d blocks of %d do not cover %d elements", owners, length, size)
	}
	whole := size / length
	s := selection{size: size, length: length, count: whole / owners}
	switch {
	case coordinate < whole%owners:
		s.count++
	case coordinate == whole%owners:
		s.tail = size % length
	}
	if coordinate <= whole {
		s.start = coordinate * length
	}
	if owners <= whole {
		s.stride = owners * length
	}
	return s, nil
}

// array nests one type per dimension, from the fastest outwards.
func array(selections []selection, order Order, old *Type, made recipe) (*Type, error) {
	if err := checkType(old); err != nil {
		return nil, err
	}
	if order != OrderC && order != OrderFortran {
		return nil, fault.New(fault.Arg, "%d is not an array order", order)
	}
	if len(selections) == 0 {
		return nil, fault.New(fault.Arg, "an array needs at least one dimension")
	}
	t := old
	for d := range selections {
		if order == OrderC {
			d = len(selections) - 1 - d
		}
		var err error
		if t, err = selections[d].of(t); err != nil {
			return nil, err
		}
	}
	t.recipe = made
	return t, nil
}

func (s selection) of(row *Type) (*Type, error) {
	var c checked
	extent := c.mul(s.size, row.extent)
	if c.overflowed {
		return nil, c.err()
	}
	whole, err := build(shape{s.count, s.stride * row.extent, []block{{0, s.length, row}}}, recipe{})
	if err != nil {
		return nil, err
	}
	blocks := []block{{s.start * row.extent, min(1, s.count), whole}}
	if s.tail > 0 {
		blocks = append(blocks, block{(s.size - s.tail) * row.extent, s.tail, row})
	}
	return framed(shape{1, 0, blocks}, 0, extent, recipe{})
}
