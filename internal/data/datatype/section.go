package datatype

import (
	"math"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// A Section is a Fortran array whose elements need not be adjacent. The standard
// applies a count and a datatype to it as if its elements had been copied, in
// order, to contiguous memory. A position is an offset in that imagined copy.
type Section struct {
	run        int // bytes that are adjacent
	dimensions []Dimension
}

// A Dimension is a number of elements, and the bytes from one to the next.
type Dimension struct{ Count, Stride int }

// NewSection takes the bytes of an element and the dimensions, the fastest first.
func NewSection(element int, dimensions []Dimension) Section {
	s := Section{run: element}
	for _, d := range dimensions {
		switch last := len(s.dimensions) - 1; {
		case d.Count == 1:
		case last < 0 && d.Stride == s.run:
			s.run *= d.Count
		case last >= 0 && d.Stride == s.dimensions[last].Count*s.dimensions[last].Stride:
			s.dimensions[last].Count *= d.Count
		default:
			s.dimensions = append(s.dimensions, d)
		}
	}
	return s
}

func (s Section) size() int {
	size := s.run
	for _, d := range s.dimensions {
		size *= d.Count
	}
	return size
}

// offset returns where a position is in memory, from the first element.
func (s Section) offset(position int) int {
	offset, index := position%s.run, position/s.run
	for _, d := range s.dimensions {
		offset += index % d.Count * d.Stride
		index /= d.Count
	}
	return offset
}

// Select returns a committed type of which one instance, at the section's first
// element, is count instances of t in the section. With several partitions, each
// further instance is the next count.
func (s Section) Select(partitions, count int, t *Type) (*Type, error) {
	var c checked
	total := c.mul(partitions, count)
	span, err := Buffer{Count: total, Type: t}.checkedSpan()
	if err != nil || c.overflowed || span.low < 0 || span.high > s.size() {
		return nil, fault.New(fault.Count, "%d of %v do not fit the array section, which has %d bytes", total, t, s.size())
	}
	var blocks []block
	if span.length() > 0 {
		blocks = s.blocks(count, t)
	}
	selected, err := build(shape{1, 0, append(blocks, block{of: t})}, madeBy(CombinerDup, t))
	if err == nil && partitions > 1 && span.length() > 0 {
		var stride int
		stride, err = s.strideOf(count * t.extent)
		selected.resize(0, stride)
	}
	if err != nil {
		return nil, err
	}
	return selected.Commit(), nil
}

// strideOf returns the distance between consecutive parts of so many bytes, if all have one shape.
func (s Section) strideOf(bytes int) (int, error) {
	if len(s.dimensions) == 0 {
		return bytes, nil
	}
	last := s.dimensions[len(s.dimensions)-1]
	if slab := s.size() / last.Count; bytes%slab == 0 {
		return bytes / slab * last.Stride, nil
	}
	return 0, fault.New(fault.UnsupportedOperation, "the partitions differ in shape: let each span whole steps of the array section's last dimension")
}

func (s Section) blocks(count int, t *Type) []block {
	if t.element != nil && t.element.isBasic() && t.wireUpTo == math.MaxInt && t.data.low == 0 && t.element.wireUpTo == math.MaxInt {
		count, t = count*t.elements, t.element
	}
	if t.extent > 0 && s.run%t.extent == 0 && t.data.low >= 0 && t.data.high <= t.extent {
		return s.slabs(count, t)
	}
	return s.place(nil, block{0, count, t})
}

// slabs serves a type whose instances tile a run. It needs one block for each dimension.
func (s Section) slabs(count int, t *Type) []block {
	steps := append([]Dimension{{s.run / t.extent, t.extent}}, s.dimensions...)
	blocks := make([]block, len(steps))
	slab, held := t, 1 // one step of the dimension at hand, and its instances of t
	for i, d := range steps {
		whole := count / held
		if i < len(steps)-1 {
			whole %= d.Count
		}
		// The section lies in memory, so none of this overflows.
		part, _ := Hvector(whole, 1, d.Stride, slab)
		blocks[len(steps)-1-i] = block{s.offset((count/held - whole) * held * t.extent), 1, part}
		slab, _ = Hvector(d.Count, 1, d.Stride, slab)
		held *= d.Count
	}
	return blocks
}

// place appends b, whose displacement is a position, in pieces that each lie within a run.
func (s Section) place(blocks []block, b block) []block {
	t := b.of
	for b.length > 0 {
		first := b.displacement + t.data.low
		room := s.run - first%s.run - t.data.length()
		taken := 1
		switch {
		case room >= 0:
			if t.extent > 0 {
				taken = min(b.length, 1+room/t.extent)
			}
			blocks = append(blocks, block{s.offset(first) - t.data.low, taken, t})
		case t.isBasic():
			blocks = s.place(blocks, block{first, t.data.length(), Byte})
		default:
			for i := range t.shape.count {
				for _, inner := range t.shape.blocks {
					inner.displacement += b.displacement + i*t.shape.stride
					blocks = s.place(blocks, inner)
				}
			}
		}
		b.displacement, b.length = b.displacement+taken*t.extent, b.length-taken
	}
	return blocks
}
