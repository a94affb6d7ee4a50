package datatype

import (
	"math"
	"math/bits"
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// checked is integer arithmetic that remembers an overflow.
type checked struct{ overflowed bool }

func (c *checked) add(a, b int) int {
	sum := a + b
	c.overflowed = c.overflowed || (sum > a) != (b > 0)
	return sum
}

func (c *checked) sub(a, b int) int {
	difference := a - b
	c.overflowed = c.overflowed || (difference < a) != (b > 0)
	return difference
}

func (c *checked) mul(a, b int) int {
	high, low := bits.Mul(uint(abs(a)), uint(abs(b)))
	c.overflowed = c.overflowed || high != 0 || low > math.MaxInt
	return a * b
}

// sweep returns the bounds of count copies of i, the first moved by start and
// each a stride from the last. Count must be positive.
func (c *checked) sweep(i interval, start, count, stride int) interval {
	reach := c.mul(count-1, stride)
	return interval{
		c.add(c.add(i.low, start), min(reach, 0)),
		c.add(c.add(i.high, start), max(reach, 0)),
	}
}

func (c *checked) err() error {
	if c.overflowed {
		return fault.New(fault.ValueTooLarge, "the datatype's size or extent overflows %d bits", bits.UintSize)
	}
	return nil
}

func abs(n int) int { return max(n, -n) }

func roundUp(n, multiple int) int { return (n + multiple - 1) / multiple * multiple }

// build returns the type of a shape, whose blocks it keeps.
func build(s shape, made recipe) (*Type, error) {
	t := &Type{align: 1, recipe: made}
	if len(s.blocks) > 0 {
		// A type without data is still reduced as its parts are.
		t.kind, t.element = s.blocks[0].of.kind, s.blocks[0].of.element
	}
	var c checked
	var markers interval
	end := math.MinInt // of the blocks' padding
	if s.count > 0 {
		for _, b := range s.blocks {
			if b.length > 0 {
				markers = t.addMarkers(&c, markers, b)
				t.addData(&c, b)
				end = max(end, b.paddedEnd(&c))
			}
		}
		t.repeat(&c, s.count, s.stride)
	}
	if t.marked {
		markers = c.sweep(markers, 0, s.count, s.stride)
		t.lower, t.extent = markers.low, c.sub(markers.high, markers.low)
	} else {
		// The standard pads the extent to the strictest alignment of any element.
		span := 0
		if t.size > 0 {
			span = c.sub(c.sweep(interval{end, end}, 0, s.count, s.stride).high, t.data.low)
		}
		t.lower, t.extent = t.data.low, c.add(span, -span&(t.align-1))
		c.add(t.lower, t.extent)
	}
	if err := c.err(); err != nil {
		return nil, err
	}
	s.blocks = slices.DeleteFunc(s.blocks, func(b block) bool { return b.length == 0 || b.of.size == 0 })
	t.shape = s
	t.compileWire()
	return t, nil
}

// paddedEnd counts the padding of b's last instance, as a C struct counts a member's.
func (b block) paddedEnd(c *checked) int {
	if b.of.size == 0 || b.of.marked {
		return math.MinInt
	}
	return c.sweep(interval{b.of.lower, b.of.lower + b.of.extent}, b.displacement, b.length, b.of.extent).high
}

// addMarkers widens markers by the bounds that Resized set within b. Once there
// are any, they alone decide the bounds of t.
func (t *Type) addMarkers(c *checked, markers interval, b block) interval {
	if !b.of.marked {
		return markers
	}
	more := c.sweep(interval{b.of.lower, b.of.lower + b.of.extent}, b.displacement, b.length, b.of.extent)
	if t.marked {
		return markers.hull(more)
	}
	t.marked = true
	return more
}

func (t *Type) addData(c *checked, b block) {
	if b.of.size == 0 {
		return
	}
	data := c.sweep(b.of.data, b.displacement, b.length, b.of.extent)
	if t.size == 0 {
		t.data, t.kind, t.element = data, b.of.kind, b.of.element
	}
	if t.kind != b.of.kind {
		t.kind = none
	}
	if t.element != b.of.element {
		t.element = nil
	}
	t.data = t.data.hull(data)
	t.align = max(t.align, b.of.align)
	t.size = c.add(t.size, c.mul(b.length, b.of.size))
	t.external = c.add(t.external, c.mul(b.length, b.of.external))
	t.elements += b.length * b.of.elements
}

func (t *Type) repeat(c *checked, count, stride int) {
	if t.size == 0 {
		return
	}
	t.data = c.sweep(t.data, 0, count, stride)
	c.sub(t.data.high, t.data.low)
	t.size = c.mul(count, t.size)
	t.external = c.mul(count, t.external)
	t.elements *= count
}

// resize sets the bounds of a type that is not yet shared.
func (t *Type) resize(lower, extent int) {
	t.lower, t.extent, t.marked = lower, extent, true
	t.findWireForm()
}

func (t *Type) compileWire() {
	t.wire = t.compile(wireForm)
	t.findWireForm()
}

func (t *Type) findWireForm() {
	switch {
	case t.wire.node != nil:
		t.wireUpTo = 0
	case t.size == t.extent || t.size == 0:
		t.wireUpTo = math.MaxInt
	default:
		t.wireUpTo = 1
	}
}
