package topology

import (
	"cmp"
	"slices"
)

// A grid is folded onto a box of nodes by factoring. Each node takes a tile of
// the grid, and each axis of the box is shared out among the grid's dimensions.
// A dimension then snakes through its pieces of the axes, so that one step in
// the grid is one step in one piece.

// A piece is a dimension's share of an axis.
type piece struct {
	axis, dimension int
	length          int
	stride          int // nodes along the axis from one step to the next
}

// A folding is the state of the search for the factors that load links least.
type folding struct {
	box    []int   // the length of each axis, and then the ranks on a node
	left   []int   // of each dimension, that no axis has taken yet
	shares [][]int // by axis and dimension

	best      [][]int
	bestLoads [2]int // the highest and the sum
	budget    int
}

// fold returns nil unless the ranks, sorted by level, fill a box of a torus evenly.
func (c *Cartesian) fold(l Layout, ranks []int32) []int32 {
	box := l.box(ranks)
	if box == nil {
		return nil
	}
	f := &folding{box: box, left: slices.Clone(c.dims), budget: 1 << 20}
	for range box {
		f.shares = append(f.shares, make([]int, len(c.dims)))
	}
	if f.search(len(box)-1, 0, box[len(box)-1], [2]int{}); f.best == nil {
		return nil
	}
	return c.snake(f, ranks)
}

// box returns how many coordinates are in use along each axis, and the ranks on each node.
func (l Layout) box(ranks []int32) (box []int) {
	if l.Lengths == nil {
		return nil
	}
	perNode := len(ranks)
	for _, level := range l.Levels {
		length := len(slices.Compact(slices.Sorted(slices.Values(level))))
		if perNode%length != 0 {
			return nil
		}
		box, perNode = append(box, length), perNode/length
	}
	for i := 1; i < len(ranks); i++ {
		if together := l.compare(ranks[i-1], ranks[i]) == 0; together == (i%perNode == 0) {
			return nil
		}
	}
	return append(box, perNode)
}

// search shares out what is left of an axis, from a dimension on, and then the axes before it.
func (f *folding) search(axis, dimension, length int, loads [2]int) {
	if f.budget--; f.budget < 0 || f.best != nil && slices.Compare(loads[:], f.bestLoads[:]) >= 0 {
		return
	}
	switch {
	case axis < 0:
		f.best, f.bestLoads = nil, loads
		for _, shares := range f.shares {
			f.best = append(f.best, slices.Clone(shares))
		}
	case dimension < len(f.left):
		for share := min(length, f.left[dimension]); share >= 1; share-- {
			if length%share == 0 && f.left[dimension]%share == 0 {
				f.shares[axis][dimension] = share
				f.left[dimension] /= share
				f.search(axis, dimension+1, length/share, loads)
				f.left[dimension] *= share
			}
		}
	case length == 1:
		f.search(axis-1, 0, f.box[max(axis-1, 0)], f.addLoads(loads, axis))
	}
}

// addLoads estimates the messages on a link of an axis, in a shift along each dimension.
func (f *folding) addLoads(loads [2]int, axis int) [2]int {
	cores := len(f.box) - 1
	if axis == cores {
		return loads
	}
	for _, p := range piecesOf(f.shares[axis], axis) {
		load := f.box[cores] / f.shares[cores][p.dimension] * p.stride
		loads = [2]int{max(loads[0], load), loads[1] + load}
	}
	return loads
}

// piecesOf puts the longest piece outermost, where it strides least and wraps around.
func piecesOf(shares []int, axis int) (pieces []piece) {
	for dimension, length := range shares {
		if length > 1 {
			pieces = append(pieces, piece{axis, dimension, length, 1})
		}
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return a.length - b.length })
	for i := 1; i < len(pieces); i++ {
		pieces[i].stride = pieces[i-1].stride * pieces[i-1].length
	}
	return pieces
}

func (c *Cartesian) snake(f *folding, ranks []int32) []int32 {
	cores := len(f.box) - 1
	steps, size := make([]int, len(f.box)), 1 // through ranks, for a step along each axis
	var pieces []piece
	for axis, length := range slices.Backward(f.box) {
		steps[axis], size = size, size*length
		pieces = append(pieces, piecesOf(f.best[axis], axis)...)
	}
	hops := func(p piece) int { return p.stride * min(cores-p.axis, 1) }
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Or(hops(a)-hops(b), a.length-b.length) })
	rankAt := make([]int32, c.size)
	for point := range rankAt {
		coords, _ := c.Coords(point) // in range
		index := 0
		for _, p := range pieces {
			digit, rest := coords[p.dimension]%p.length, coords[p.dimension]/p.length
			if coords[p.dimension] = rest; rest%2 == 1 {
				digit = p.length - 1 - digit
			}
			index += digit * p.stride * steps[p.axis]
		}
		rankAt[point] = ranks[index]
	}
	return rankAt
}
