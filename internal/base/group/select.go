package group

import (
	"cmp"
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// Range is the ranks First, First+Stride and so on, as far as Last inclusive.
type Range struct{ First, Last, Stride int }

// Incl returns the group of the given ranks, in the given order.
func (g *Group) Incl(ranks []int) (*Group, error) {
	return g.include(g.listed(ranks))
}

// Excl returns g without the given ranks.
func (g *Group) Excl(ranks []int) (*Group, error) {
	return g.exclude(g.listed(ranks))
}

// RangeIncl returns the group of the given ranges, in the given order.
func (g *Group) RangeIncl(ranges []Range) (*Group, error) {
	return g.include(g.ranged(ranges))
}

// RangeExcl returns g without the given ranges.
func (g *Group) RangeExcl(ranges []Range) (*Group, error) {
	return g.exclude(g.ranged(ranges))
}

// Slice returns the group of count ranks from first on, which must be in range.
func (g *Group) Slice(first, count int) *Group {
	if count == g.size {
		return g
	}
	return g.pick([]progression{{first, 1, count}})
}

// CheckRank refuses a rank that g does not have.
func (g *Group) CheckRank(rank int) error {
	if rank < 0 || rank >= g.size {
		return fault.New(fault.Rank, "rank %d is not in a group of %d", rank, g.size)
	}
	return nil
}

func (g *Group) listed(ranks []int) ([]progression, error) {
	var parts []progression
	for _, rank := range ranks {
		if err := g.CheckRank(rank); err != nil {
			return nil, err
		}
		parts = extend(parts, rank)
	}
	return parts, nil
}

// extend appends a rank to a list of progressions.
func extend(parts []progression, rank int) []progression {
	if len(parts) > 0 {
		switch p := &parts[len(parts)-1]; {
		case p.count == 1 && rank != p.first:
			p.stride, p.count = rank-p.first, 2
			return parts
		case p.count > 1 && rank-p.last() == p.stride:
			p.count++
			return parts
		}
	}
	return append(parts, progression{rank, 1, 1})
}

func (g *Group) ranged(ranges []Range) ([]progression, error) {
	parts := make([]progression, len(ranges))
	for i, r := range ranges {
		if err := g.CheckRank(r.First); err != nil {
			return nil, err
		}
		if r.Stride == 0 || r.Stride > 0 && r.Last < r.First || r.Stride < 0 && r.Last > r.First {
			return nil, fault.New(fault.Arg, "a stride of %d does not lead from rank %d to rank %d", r.Stride, r.First, r.Last)
		}
		// Last need not be a rank, so long as no step reaches outside the group.
		distance, step, room := uint(r.Last-r.First), uint(r.Stride), uint(g.size-1-r.First)
		if r.Stride < 0 {
			distance, step, room = -distance, -step, uint(r.First)
		}
		steps := distance / step
		if steps > room/step {
			return nil, fault.New(fault.Rank, "the range from %d to %d by %d leaves a group of %d", r.First, r.Last, r.Stride, g.size)
		}
		parts[i] = progression{r.First, r.Stride, int(steps) + 1}
		if steps == 0 {
			parts[i].stride = 1
		}
	}
	return parts, nil
}

func (g *Group) include(parts []progression, err error) (*Group, error) {
	if err == nil {
		_, err = ascending(parts)
	}
	if err != nil {
		return nil, err
	}
	return g.pick(parts), nil
}

func (g *Group) exclude(parts []progression, err error) (*Group, error) {
	if err == nil {
		parts, err = ascending(parts)
	}
	if err != nil {
		return nil, err
	}
	return g.drop(parts), nil
}

func (g *Group) pick(parts []progression) *Group {
	var b Builder
	for _, p := range parts {
		b.addRanks(g, p)
	}
	return b.Group()
}

// drop returns g without some ranks, which are in ascending order.
func (g *Group) drop(parts []progression) *Group {
	var b Builder
	next := 0
	for _, p := range parts {
		b.addRanks(g, progression{next, 1, p.first - next})
		switch {
		case p.stride == 2:
			b.addRanks(g, progression{p.first + 1, 2, p.count - 1})
		case p.stride > 2:
			for i := range p.count - 1 {
				b.addRanks(g, progression{p.at(i) + 1, 1, p.stride - 1})
			}
		}
		next = p.last() + 1
	}
	b.addRanks(g, progression{next, 1, g.size - next})
	return b.Group()
}

// ascending returns the same ranks in ascending order, and refuses any that
// occurs twice. It lists them one by one only where progressions interleave.
func ascending(parts []progression) ([]progression, error) {
	sorted := make([]progression, len(parts))
	for i, p := range parts {
		sorted[i] = p.ascending()
	}
	slices.SortFunc(sorted, func(p, q progression) int { return cmp.Compare(p.first, q.first) })
	for i := 1; i < len(sorted); i++ {
		if sorted[i].first <= sorted[i-1].last() {
			return interleave(sorted)
		}
	}
	return sorted, nil
}

func interleave(parts []progression) ([]progression, error) {
	low, high := parts[0].first, 0
	for _, p := range parts {
		high = max(high, p.last())
	}
	seen := make([]bool, high-low+1)
	for _, p := range parts {
		for i := range p.count {
			if seen[p.at(i)-low] {
				return nil, fault.New(fault.Rank, "rank %d is named twice", p.at(i))
			}
			seen[p.at(i)-low] = true
		}
	}
	var merged []progression
	for i, present := range seen {
		if present {
			merged = extend(merged, low+i)
		}
	}
	return merged, nil
}
