package topology

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
)

// Cartesian is a grid numbered in row-major order. With no dimensions it is one point.
type Cartesian struct {
	dims     []int
	periodic []bool
	size     int
}

// NewCartesian returns a grid, which must fit in the given number of ranks.
// A nil periodic means that no dimension wraps around.
func NewCartesian(dims []int, periodic []bool, ranks int) (*Cartesian, error) {
	if periodic != nil && len(periodic) != len(dims) {
		return nil, fault.New(fault.Dims, "the grid has %d dimensions but %d periodicities", len(dims), len(periodic))
	}
	c := &Cartesian{slices.Clone(dims), make([]bool, len(dims)), 1}
	copy(c.periodic, periodic)
	for _, length := range dims {
		if length < 1 {
			return nil, fault.New(fault.Dims, "the grid %v has a dimension below 1; DimsCreate fills in zeros", dims)
		}
		if length > ranks/c.size {
			return nil, fault.New(fault.Arg, "the grid %v needs more than the communicator's %d ranks", dims, ranks)
		}
		c.size *= length
	}
	return c, nil
}

// Kind returns CartesianKind.
func (*Cartesian) Kind() Kind { return CartesianKind }

// Size returns the number of points.
func (c *Cartesian) Size() int { return c.size }

// Dims returns the length of each dimension.
func (c *Cartesian) Dims() []int { return c.dims }

// Periodic returns whether each dimension wraps around.
func (c *Cartesian) Periodic() []bool { return c.periodic }

// Coords returns the coordinates of a rank, in a new slice.
func (c *Cartesian) Coords(rank int) ([]int, error) {
	if err := checkRank(rank, c.size); err != nil {
		return nil, err
	}
	coords := make([]int, len(c.dims))
	for d, length := range slices.Backward(c.dims) {
		coords[d], rank = rank%length, rank/length
	}
	return coords, nil
}

// Rank returns the rank at some coordinates, which wrap in periodic dimensions.
func (c *Cartesian) Rank(coords []int) (int, error) {
	if len(coords) != len(c.dims) {
		return 0, fault.New(fault.Dims, "%d coordinates for a grid of %d dimensions", len(coords), len(c.dims))
	}
	rank := 0
	for d, length := range c.dims {
		at, ok := c.move(d, 0, coords[d])
		if !ok {
			return 0, fault.New(fault.Arg, "%v is outside the grid %v, whose dimension %d is not periodic", coords, c.dims, d)
		}
		rank = rank*length + at
	}
	return rank, nil
}

// Shift returns the ranks that lie distance before and after a rank along a
// dimension, or ProcNull beyond an edge.
func (c *Cartesian) Shift(rank, dimension, distance int) (source, destination int, err error) {
	if dimension < 0 || dimension >= len(c.dims) {
		return ProcNull, ProcNull, fault.New(fault.Dims, "a grid of %d dimensions has no dimension %d", len(c.dims), dimension)
	}
	if c.periodic[dimension] {
		distance %= c.dims[dimension] // so that it can be negated
	}
	return c.neighbor(rank, dimension, -distance), c.neighbor(rank, dimension, distance), nil
}

// Neighbors lists, for each dimension, the rank before and then the rank after.
func (c *Cartesian) Neighbors(rank int) (sources, destinations []int) {
	around := make([]int, 0, 2*len(c.dims))
	for d := range c.dims {
		around = append(around, c.neighbor(rank, d, -1), c.neighbor(rank, d, 1))
	}
	return around, around
}

func (c *Cartesian) neighbor(rank, dimension, distance int) int {
	stride := 1
	for _, length := range c.dims[dimension+1:] {
		stride *= length
	}
	from := rank / stride % c.dims[dimension]
	to, ok := c.move(dimension, from, distance)
	if !ok {
		return ProcNull
	}
	return rank + (to-from)*stride
}

// move adds a distance to a coordinate without overflow.
func (c *Cartesian) move(dimension, from, distance int) (int, bool) {
	length := c.dims[dimension]
	if !c.periodic[dimension] {
		return from + distance, distance >= -from && distance < length-from
	}
	return int((int64(from) + int64(distance%length) + int64(length)) % int64(length)), true
}

// Sub returns the grid of the kept dimensions that passes through a rank, and
// the ranks of c that it consists of.
func (c *Cartesian) Sub(rank int, keep []bool) (*Cartesian, []group.Range, error) {
	if len(keep) != len(c.dims) {
		return nil, nil, fault.New(fault.Dims, "%d dimensions to keep or drop, in a grid of %d", len(keep), len(c.dims))
	}
	sub := &Cartesian{size: 1}
	var axes []axis // innermost first; adjacent kept dimensions make one
	origin, stride := rank, 1
	for d, length := range slices.Backward(c.dims) {
		if keep[d] {
			sub.dims, sub.periodic = slices.Insert(sub.dims, 0, length), slices.Insert(sub.periodic, 0, c.periodic[d])
			sub.size *= length
			origin -= rank / stride % length * stride
			axes = join(axes, axis{stride, length})
		}
		stride *= length
	}
	return sub, sweep(origin, axes), nil
}

type axis struct{ stride, length int }

func join(axes []axis, outer axis) []axis {
	if outer.length == 1 {
		return axes
	}
	if n := len(axes); n > 0 && axes[n-1].stride*axes[n-1].length == outer.stride {
		axes[n-1].length *= outer.length
		return axes
	}
	return append(axes, outer)
}

// sweep returns one range for each line along the innermost axis.
func sweep(origin int, axes []axis) []group.Range {
	if len(axes) == 0 {
		return []group.Range{{First: origin, Last: origin, Stride: 1}}
	}
	lines := []group.Range{{First: origin, Last: origin + (axes[0].length-1)*axes[0].stride, Stride: axes[0].stride}}
	for _, a := range axes[1:] {
		plane := lines
		for i := 1; i < a.length; i++ {
			for _, line := range plane {
				line.First, line.Last = line.First+i*a.stride, line.Last+i*a.stride
				lines = append(lines, line)
			}
		}
	}
	return lines
}
