package datatype

import (
	"errors"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// section returns a random section of at least size bytes, and the offset of each of its bytes.
func (g generator) section(size int) (Section, []int) {
	element := []int{1, 3, 4, 8, 16, 40}[g.IntN(6)]
	var offsets []int
	for i := range element {
		offsets = append(offsets, i)
	}
	var dimensions []Dimension
	for span, left := element, g.between(1, 3); left > 0; left-- {
		d := Dimension{g.between(1, 4), span * []int{1, 1, 2, -1, -3}[g.IntN(5)]}
		if left == 1 {
			d.Count += size / len(offsets)
		}
		slab := offsets
		for i := 1; i < d.Count; i++ {
			for _, at := range slab {
				offsets = append(offsets, at+i*d.Stride)
			}
		}
		dimensions, span = append(dimensions, d), abs(d.Stride)*d.Count
	}
	return NewSection(element, dimensions), offsets
}

func bytesOfRuns(b Buffer) (offsets []int) {
	for offset, length := range b.Runs() {
		for i := range length {
			offsets = append(offsets, offset+i)
		}
	}
	return offsets
}

func TestASectionIsReadAsItsContiguousCopy(t *testing.T) {
	forRandomTypes(t, 1000, func(s sample) {
		lower, span := s.all.trueBounds()
		section, offsets := s.section(max(lower+span, 0))
		selected, err := section.Select(1, s.layout.Count, s.layout.Type)
		if lower < 0 {
			if !errors.Is(err, fault.Count) {
				t.Fatalf("data before the section gave %v", err)
			}
			return
		}
		want := s.all.bytes()
		for i, position := range want {
			want[i] = offsets[position]
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := bytesOfRuns(Buffer{Count: 1, Type: selected}); !slices.Equal(got, want) {
			t.Fatalf("%+v: selected %v, want %v", section, got, want)
		}
	})
}

func TestARegularSectionNeedsABlockForEachDimension(t *testing.T) {
	section, real := NewSection(8, []Dimension{{1000, 16}, {1000, 40000}}), Float64.Type()
	selected, err := section.Select(1, 999_999, real)
	if err != nil || len(selected.shape.blocks) > 3 || selected.Element() != real {
		t.Fatalf("got %v with %d blocks: %v", selected, len(selected.shape.blocks), err)
	}
	if _, err := section.Select(1, 1_000_001, real); !errors.Is(err, fault.Count) {
		t.Errorf("one element too many gave %v", err)
	}
}

func TestPartitionsOfASectionHaveOneShape(t *testing.T) {
	section := NewSection(1, []Dimension{{2, 2}, {4, -10}})
	selected, err := section.Select(2, 4, Byte)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := bytesOfRuns(Buffer{Count: 2, Type: selected}), []int{0, 2, -10, -8, -20, -18, -30, -28}; !slices.Equal(got, want) {
		t.Errorf("selected %v, want %v", got, want)
	}
	if _, err := section.Select(2, 3, Byte); !errors.Is(err, fault.UnsupportedOperation) {
		t.Errorf("unlike partitions gave %v", err)
	}
}
