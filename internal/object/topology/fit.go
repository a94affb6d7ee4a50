package topology

import (
	"cmp"
	"slices"
)

// A Layout says where the ranks of a grid run.
type Layout struct {
	// Levels holds, from the coarsest level to the finest, a number for each
	// rank: its site, host and process, say. Ranks that share all are together.
	Levels [][]int32

	// Lengths is nil unless the levels are the coordinates of a torus, with these lengths.
	Lengths []int
}

// Fit returns, for each point of the grid, the rank that should take it so that
// neighbours are near. It returns nil if it finds nothing better than their order.
func (c *Cartesian) Fit(l Layout) []int32 {
	ranks := make([]int32, c.size)
	for rank := range ranks {
		ranks[rank] = int32(rank)
	}
	before := c.cost(l, ranks)
	if !slices.ContainsFunc(before, func(n int64) bool { return n > 0 }) {
		return nil
	}
	points := slices.Clone(ranks)
	slices.SortStableFunc(ranks, l.compare)
	fitted := c.fold(l, ranks)
	if fitted == nil {
		fitted = make([]int32, c.size)
		c.bisect(l, ranks, points, fitted)
	}
	if slices.Compare(c.cost(l, fitted), before) >= 0 {
		return nil
	}
	return fitted
}

// apart returns the coarsest level at which two ranks differ, or the number of levels.
func (l Layout) apart(a, b int32) int {
	for i, level := range l.Levels {
		if level[a] != level[b] {
			return i
		}
	}
	return len(l.Levels)
}

func (l Layout) compare(a, b int32) int {
	if i := l.apart(a, b); i < len(l.Levels) {
		return cmp.Compare(l.Levels[i][a], l.Levels[i][b])
	}
	return 0
}

// cost counts the edges of the grid that are cut at each level, or on a torus the hops of all.
func (c *Cartesian) cost(l Layout, rankAt []int32) []int64 {
	cost := make([]int64, len(l.Levels)+1)
	for point, a := range rankAt {
		for d := range c.dims {
			next := c.neighbor(point, d, 1)
			if next == ProcNull {
				continue
			}
			b := rankAt[next]
			if l.Lengths == nil {
				cost[l.apart(a, b)]++
			}
			for axis, length := range l.Lengths {
				ahead := (int(l.Levels[axis][a]-l.Levels[axis][b]) + length) % length
				cost[0] += int64(min(ahead, length-ahead))
			}
		}
	}
	return cost[:len(l.Levels)]
}

// bisect gives some points to as many ranks, which are sorted by level. It parts
// the ranks at the coarsest level that it can, and the points across their
// longest extent. Any counts will do.
func (c *Cartesian) bisect(l Layout, ranks, points, rankAt []int32) {
	level := l.apart(ranks[0], ranks[len(ranks)-1])
	if level == len(l.Levels) {
		slices.Sort(points)
		for i, point := range points {
			rankAt[point] = ranks[i]
		}
		return
	}
	coordinate, extent := c.longestExtent(points)
	slices.SortFunc(points, func(a, b int32) int { return cmp.Or(coordinate(a)-coordinate(b), int(a-b)) })
	cut := l.cut(ranks, level, max(len(points)/extent, 1))
	c.bisect(l, ranks[:cut], points[:cut], rankAt)
	c.bisect(l, ranks[cut:], points[cut:], rankAt)
}

// longestExtent picks the dimension in which a cut severs the fewest edges.
func (c *Cartesian) longestExtent(points []int32) (coordinate func(point int32) int, extent int) {
	stride, best := c.size, -1
	for d, length := range c.dims {
		stride /= length
		step := stride
		along := func(point int32) int { return int(point) / step % length }
		low, high := length, 0
		for _, point := range points {
			low, high = min(low, along(point)), max(high, along(point))
		}
		span := high - low + 1
		worth := 2 * span
		if span == 1 || c.periodic[d] && span == length { // a ring is cut twice
			worth = span
		}
		if worth > best {
			best, coordinate, extent = worth, along, span
		}
	}
	return coordinate, extent
}

// cut returns a boundary between clusters of a level, near the middle. It prefers
// one that leaves whole slabs of so many points on each side.
func (l Layout) cut(ranks []int32, level, slab int) (best int) {
	n := len(ranks)
	penalty := func(at int) int64 {
		off := int64(max(at, n-at) - min(at, n-at))
		if at%slab != 0 {
			off += int64(n/2 + 1)
		}
		return off
	}
	for at := 1; at < n; at++ {
		if l.apart(ranks[at-1], ranks[at]) == level && (best == 0 || penalty(at) < penalty(best)) {
			best = at
		}
	}
	return best
}
