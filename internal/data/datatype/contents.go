package datatype

import (
	"iter"
	"slices"
)

// Combiner names the constructor of a type, numbered as in the ABI.
type Combiner int

// The combiners.
const (
	CombinerNamed Combiner = 101 + iota
	CombinerDup
	CombinerContiguous
	CombinerVector
	CombinerHvector
	CombinerIndexed
	CombinerHindexed
	CombinerIndexedBlock
	CombinerHindexedBlock
	CombinerStruct
	CombinerSubarray
	CombinerDarray
	CombinerF90Real
	CombinerF90Complex
	CombinerF90Integer
	CombinerResized
	CombinerValueIndex
)

// Contents is a constructor's arguments, arranged as MPI_Type_get_contents
// returns them. The lengths of the slices are the envelope.
type Contents struct {
	Combiner    Combiner
	Integers    []int
	Addresses   []int
	LargeCounts []int
	Types       []*Type
}

// recipe records the call that made a type.
type recipe struct {
	combiner   Combiner
	arguments  []argument
	types      []*Type
	largeCount bool
}

// argument is values that have one C type in the ordinary constructor. In the
// large-count constructor, the widening ones are MPI_Count.
type argument struct {
	values          []int
	address, widens bool
}

func integers(values ...int) argument { return argument{values: slices.Clone(values)} }
func counts(values ...int) argument   { return argument{values: slices.Clone(values), widens: true} }

func addresses(values ...int) argument {
	return argument{values: slices.Clone(values), address: true, widens: true}
}

func madeBy(combiner Combiner, old *Type, arguments ...argument) recipe {
	return recipe{combiner: combiner, arguments: arguments, types: []*Type{old}}
}

// MarkLargeCount records that t came from a constructor's large-count form,
// which changes its Contents. Call it before t is shared.
func (t *Type) MarkLargeCount() { t.recipe.largeCount = true }

// Combiner returns the constructor that made t.
func (t *Type) Combiner() Combiner { return t.recipe.combiner }

// Contents returns a copy of the arguments that t was made from.
func (t *Type) Contents() Contents {
	c := Contents{Combiner: t.recipe.combiner, Types: slices.Clone(t.recipe.types)}
	for _, a := range t.recipe.arguments {
		switch {
		case a.widens && t.recipe.largeCount:
			c.LargeCounts = append(c.LargeCounts, a.values...)
		case a.address:
			c.Addresses = append(c.Addresses, a.values...)
		default:
			c.Integers = append(c.Integers, a.values...)
		}
	}
	return c
}

// Parts yields the types that t's constructor was given.
func (t *Type) Parts() iter.Seq[*Type] { return slices.Values(t.recipe.types) }

// BuiltFrom reports whether t is part, or was constructed from nothing but part.
func (t *Type) BuiltFrom(part *Type) bool {
	other := func(old *Type) bool { return old.size > 0 && !old.BuiltFrom(part) }
	return t == part || len(t.recipe.types) > 0 && !slices.ContainsFunc(t.recipe.types, other)
}
