package mpi

import (
	"fmt"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/engine"
)

// Undefined is the rank of one that is not a member, and the color of one that
// stays out of a split.
const Undefined = group.Undefined

// A Group is an ordered set of ranks, from which a communicator can be made.
// It never changes and needs no freeing, and its methods send nothing. Evenly
// spaced ranks take a few words, however many. The zero Group is empty.
type Group struct {
	group  *group.Group
	holder *engine.Rank // whose rank Rank gives
}

// Group returns the ranks of c; for an intercommunicator, those of the caller's side.
func (c *Comm) Group() Group { return c.groupOf(c.comm.Group()) }

func (c *Comm) groupOf(g *group.Group) Group { return Group{g, c.comm.Engine()} }

func (g Group) members() *group.Group {
	if g.group == nil {
		return group.Empty
	}
	return g.group
}

// Size returns the number of members.
func (g Group) Size() int { return g.members().Size() }

// Rank returns the caller's rank in g, or Undefined.
func (g Group) Rank() int {
	if g.holder == nil {
		return Undefined
	}
	rank, _ := g.members().RankOf(g.holder.Endpoint())
	return rank
}

// Incl returns the group of the given ranks of g, in the given order.
func (g Group) Incl(ranks ...int) (Group, error) {
	part, err := g.members().Incl(ranks)
	return Group{part, g.holder}, callFailed("Group.Incl", err)
}

// Excl returns g without the given ranks.
func (g Group) Excl(ranks ...int) (Group, error) {
	part, err := g.members().Excl(ranks)
	return Group{part, g.holder}, callFailed("Group.Excl", err)
}

// A Range is the ranks First, First+Stride and so on, as far as Last inclusive.
// Stride may be negative, but not 0.
type Range struct{ First, Last, Stride int }

func untypedRanges(ranges []Range) []group.Range {
	untyped := make([]group.Range, len(ranges))
	for i, r := range ranges {
		untyped[i] = group.Range(r)
	}
	return untyped
}

// RangeIncl returns the group of the given ranges of g, in the given order.
func (g Group) RangeIncl(ranges ...Range) (Group, error) {
	part, err := g.members().RangeIncl(untypedRanges(ranges))
	return Group{part, g.holder}, callFailed("Group.RangeIncl", err)
}

// RangeExcl returns g without the given ranges.
func (g Group) RangeExcl(ranges ...Range) (Group, error) {
	part, err := g.members().RangeExcl(untypedRanges(ranges))
	return Group{part, g.holder}, callFailed("Group.RangeExcl", err)
}

// Union returns the members of g, and then those that only other has.
func (g Group) Union(other Group) Group {
	if g.Size() == 0 {
		return other
	}
	return Group{g.group.Union(other.members()), g.holder}
}

// Intersection returns the members of g that other has too, in the order of g.
func (g Group) Intersection(other Group) Group {
	return Group{g.members().Intersection(other.members()), g.holder}
}

// Difference returns the members of g that other lacks, in the order of g.
func (g Group) Difference(other Group) Group {
	return Group{g.members().Difference(other.members()), g.holder}
}

// TranslateRanks returns the rank in other of each given rank of g, or
// Undefined. ProcNull stays ProcNull.
func (g Group) TranslateRanks(other Group, ranks ...int) ([]int, error) {
	translated := make([]int, len(ranks))
	for i, rank := range ranks {
		var err error
		if rank == ProcNull {
			translated[i] = ProcNull
		} else if translated[i], err = g.members().Translate(rank, other.members()); err != nil {
			return nil, callFailed("Group.TranslateRanks", err)
		}
	}
	return translated, nil
}

// Compare returns Identical, Similar or Unequal.
func (g Group) Compare(other Group) Relation { return Relation(g.members().Compare(other.members())) }

// A Relation is the result of comparing two groups or communicators.
type Relation int

// The relations, from the closest.
const (
	Identical Relation = Relation(group.Identical) // one communicator; groups with the same members in the same order
	Congruent Relation = Relation(group.Congruent) // two communicators with identical groups
	Similar   Relation = Relation(group.Similar)   // the same members in another order
	Unequal   Relation = Relation(group.Unequal)
)

// String returns the name of r.
func (r Relation) String() string {
	if r < Identical || r > Unequal {
		return fmt.Sprintf("Relation(%d)", int(r))
	}
	return [...]string{"identical", "congruent", "similar", "unequal"}[r-Identical]
}
