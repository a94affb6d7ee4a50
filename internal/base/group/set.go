package group

import "slices"

// Relation is the result of a comparison, numbered as in the standard's ABI.
type Relation int

// The relations, from the closest.
const (
	Identical Relation = 201 + iota // the same members in the same order
	Congruent                       // for communicators: identical groups, another context
	Similar                         // the same members in another order
	Unequal
)

// Compare returns Identical, Similar or Unequal.
func (g *Group) Compare(other *Group) Relation {
	switch {
	case g == other || slices.Equal(g.runs, other.runs):
		return Identical
	case g.size == other.size && g.Within(other):
		return Similar
	}
	return Unequal
}

// Within reports whether other has every member of g. The answer is kept, so
// that the ranks sharing a large group do not each work it out.
func (g *Group) Within(other *Group) bool {
	if g.size == 0 || g.size > other.size {
		return g.size == 0
	}
	if g.within.Load() == other.digest {
		return true
	}
	if g.Common(other) < g.size {
		return false
	}
	g.within.Store(other.digest)
	return true
}

// Common returns the number of members that two groups share.
func (g *Group) Common(other *Group) int {
	if other.size < g.size {
		g, other = other, g
	}
	count := 0
	for _, p := range g.alsoIn(other) {
		count += p.count
	}
	return count
}

// Union returns g followed by the members that only other has.
func (g *Group) Union(other *Group) *Group { return Concat(g, other.Difference(g)) }

// Concat returns the members of two disjoint groups, one after the other.
func Concat(low, high *Group) *Group {
	var b Builder
	b.addRanks(low, progression{0, 1, low.size})
	b.addRanks(high, progression{0, 1, high.size})
	return b.Group()
}

// Intersection returns the members of g that other has too, in g's order.
func (g *Group) Intersection(other *Group) *Group { return g.pick(g.sortedAlsoIn(other)) }

// Difference returns the members of g that other lacks, in g's order.
func (g *Group) Difference(other *Group) *Group { return g.drop(g.sortedAlsoIn(other)) }

// Translate returns the rank in other of g's given rank, or Undefined.
func (g *Group) Translate(rank int, other *Group) (int, error) {
	if err := g.CheckRank(rank); err != nil {
		return Undefined, err
	}
	rank, _ = other.RankOf(g.Endpoint(rank))
	return rank, nil
}

func (g *Group) sortedAlsoIn(other *Group) []progression {
	parts, err := ascending(g.alsoIn(other))
	if err != nil {
		panic("group: a member occurs twice")
	}
	return parts
}

// alsoIn returns the ranks of g whose endpoints other has, in no given order.
func (g *Group) alsoIn(other *Group) []progression {
	var parts []progression
	if int64(len(g.runs))*int64(len(other.runs)) > int64(g.size) {
		for rank, e := range g.All() {
			if _, ok := other.RankOf(e); ok {
				parts = extend(parts, rank)
			}
		}
		return parts
	}
	for _, mine := range g.runs {
		for _, theirs := range other.runs {
			if mine.First.Job() != theirs.First.Job() {
				continue
			}
			if p := mine.worldRanks().meet(theirs.worldRanks()); p.count > 0 {
				p.first += mine.rank
				parts = append(parts, p)
			}
		}
	}
	return parts
}
