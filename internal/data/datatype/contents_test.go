package datatype

import (
	"reflect"
	"testing"
)

func TestContentsAreInTheStandardsOrder(t *testing.T) {
	old := Named("MPI_INT")
	lengths, places := []int{1, 2}, []int{30, 40}
	type lists = [3][]int // integers, addresses, large counts
	for combiner, c := range map[Combiner]struct {
		t            *Type
		small, large lists
	}{
		CombinerDup:           {must(Dup(old)), lists{}, lists{}},
		CombinerContiguous:    {must(Contiguous(3, old)), lists{{3}}, lists{2: {3}}},
		CombinerVector:        {must(Vector(3, 2, -5, old)), lists{{3, 2, -5}}, lists{2: {3, 2, -5}}},
		CombinerHvector:       {must(Hvector(3, 2, 20, old)), lists{{3, 2}, {20}}, lists{2: {3, 2, 20}}},
		CombinerIndexed:       {must(Indexed(lengths, places, old)), lists{{2, 1, 2, 30, 40}}, lists{2: {2, 1, 2, 30, 40}}},
		CombinerHindexed:      {must(Hindexed(lengths, places, old)), lists{{2, 1, 2}, places}, lists{2: {2, 1, 2, 30, 40}}},
		CombinerIndexedBlock:  {must(IndexedBlock(3, places, old)), lists{{2, 3, 30, 40}}, lists{2: {2, 3, 30, 40}}},
		CombinerHindexedBlock: {must(HindexedBlock(3, places, old)), lists{{2, 3}, places}, lists{2: {2, 3, 30, 40}}},
		CombinerStruct:        {must(Struct([]int{2}, []int{8}, []*Type{old})), lists{{1, 2}, {8}}, lists{2: {1, 2, 8}}},
		CombinerResized:       {must(Resized(old, -4, 16)), lists{1: {-4, 16}}, lists{2: {-4, 16}}},
		CombinerSubarray: {must(Subarray(places, lengths, []int{5, 6}, OrderC, old)),
			lists{{2, 30, 40, 1, 2, 5, 6, 12}}, lists{{2, 12}, nil, {30, 40, 1, 2, 5, 6}}},
		CombinerDarray: {must(Darray(4, 3, []int{9}, []Distribution{DistributeCyclic}, []int{DefaultBlock}, []int{4}, OrderFortran, old)),
			lists{{4, 3, 1, 9, 18, DefaultBlock, 4, 15}}, lists{{4, 3, 1, 18, DefaultBlock, 4, 15}, nil, {9}}},
	} {
		for _, want := range []lists{c.small, c.large} {
			if got := c.t.Contents(); !reflect.DeepEqual(got, Contents{combiner, want[0], want[1], want[2], []*Type{old}}) {
				t.Errorf("combiner %d: got %v, want %v", combiner, got, want)
			}
			c.t.MarkLargeCount()
		}
	}
}

func TestPairsAreLaidOutAsCStructs(t *testing.T) {
	for name, want := range map[string][3]int{ // size, extent, offset of the index
		"MPI_2INT": {8, 8, 4}, "MPI_SHORT_INT": {6, 8, 4}, "MPI_DOUBLE_INT": {12, 8 + align64, 8}, "MPI_2DOUBLE_PRECISION": {16, 16, 8},
	} {
		pair := Named(name)
		_, _, offset, ok := pair.Pair()
		if got := [3]int{pair.Size(), pair.Extent(), offset}; !ok || got != want || pair.Combiner() != CombinerNamed {
			t.Errorf("%s: got %v and combiner %d, want %v", name, got, pair.Combiner(), want)
		}
	}
}

func TestLookUpsAlwaysGiveTheSameType(t *testing.T) {
	float, short := Named("MPI_FLOAT"), Named("MPI_SHORT")
	for name, c := range map[string][2]*Type{
		"synonym":       {Named("MPI_LONG_LONG_INT"), Named("MPI_LONG_LONG")},
		"named pair":    {ValueIndex(float, Named("MPI_INT")), Named("MPI_FLOAT_INT")},
		"unnamed pair":  {ValueIndex(float, short), ValueIndex(float, short)},
		"matching size": {must(MatchSize(ClassComplex, 16)), Named("MPI_COMPLEX16")},
		"selected real": {must(F90Real(10, Undefined)), must(F90Real(10, Undefined))},
	} {
		if c[0] == nil || c[0] != c[1] || !c[0].Predefined() || !c[0].Committed() {
			t.Errorf("%s: %v and %v", name, c[0], c[1])
		}
	}
	if pair := ValueIndex(short, float); pair != nil {
		t.Errorf("a float is the index of %v", pair)
	}
}

func TestFortranKindsAreTheSmallestThatServe(t *testing.T) {
	for want, selected := range map[Kind]*Type{
		Int8: must(F90Integer(2)), Int32: must(F90Integer(5)), Int128: must(F90Integer(19)),
		Float32: must(F90Real(6, 37)), Float64: must(F90Real(Undefined, 38)), Complex256: must(F90Complex(30, 1)),
	} {
		if got, _ := selected.Basic(); got != want {
			t.Errorf("%v gave %v, want %v", selected.Contents(), got, want)
		}
	}
}
