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
	bounds := noBounds
	if s.count > 0 {
		for _, b := range s.blocks {
			if b.length > 0 {
				bounds = t.addBounds(&c, bounds, b)
				t.addData(&c, b)
			}
		}
		t.repeat(&c, s.count, s.stride)
	}
	if t.size > 0 || t.marks != 0 {
		bounds = c.sweep(bounds, 0, s.count, s.stride)
		t.lower, t.extent = bounds.low, c.sub(bounds.high, bounds.low)
	}
	if t.marks&upperMark == 0 { // the standard pads the extent to the strictest alignment of any element
		t.extent = c.add(t.extent, -t.extent&(t.align-1))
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

var noBounds = interval{math.MaxInt, math.MinInt}

// addBounds widens bounds by those of b, with their padding, as a C struct counts a member's.
// Once any block has marked a bound, the others no longer count for it.
func (t *Type) addBounds(c *checked, bounds interval, b block) interval {
	if b.of.size == 0 && b.of.marks == 0 {
		return bounds
	}
	more := c.sweep(interval{b.of.lower, b.of.lower + b.of.extent}, b.displacement, b.length, b.of.extent)
	bounds = bounds.without(b.of.marks &^ t.marks).hull(more.without(t.marks &^ b.of.marks))
	t.marks |= b.of.marks
	return bounds
}

// without returns i with some bounds replaced by ones that any other overrides in a hull.
func (i interval) without(dropped marks) interval {
	if dropped&lowerMark != 0 {
		i.low = noBounds.low
	}
	if dropped&upperMark != 0 {
		i.high = noBounds.high
	}
	return i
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
	t.lower, t.extent, t.marks = lower, extent, lowerMark|upperMark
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
