package datatype

import (
	"iter"
	"sort"
	"unsafe"
)

// A Tiling is a layout repeated without end from some origin, as in the view of
// a file. An offset counts all bytes, and a position only those of the layout.
// Callers keep offsets within an int.
type Tiling struct {
	origin int
	layout *Type
	order
}

// order sums up a sequence of runs.
type order struct {
	runs        int
	first, last int // where the first and the last element start, at best
	end         int // of the last run
	descends    bool
	overlaps    bool
}

// Tile returns the tiling of a layout, which must be Verbatim.
func Tile(origin int, layout *Type) Tiling {
	t := Tiling{origin: origin, layout: layout}
	if layout.size > 0 {
		t.order = layout.wire.order()
	}
	return t
}

func (p plan) order() (o order) {
	switch {
	case p.isRun():
		o = order{runs: 1, end: p.size}
	case p.isLoop():
		body := p.node.body.order()
		o = body.then(body.shift(p.node.stride))
		reach := (p.node.count - 1) * p.node.stride
		o.runs, o.last, o.end = p.node.count*body.runs, body.last+reach, body.end+reach
	default:
		o = p.node.parts[0].order()
		for _, part := range p.node.parts[1:] {
			o = o.then(part.order())
		}
	}
	return o.shift(p.offset)
}

func (o order) shift(by int) order {
	o.first, o.last, o.end = o.first+by, o.last+by, o.end+by
	return o
}

func (o order) then(next order) order {
	return order{
		runs: o.runs + next.runs, first: o.first, last: next.last, end: next.end,
		descends: o.descends || next.descends || next.first < o.last,
		overlaps: o.overlaps || next.overlaps || next.first < o.end,
	}
}

// Origin returns the offset from which the first tile's displacements count.
func (t Tiling) Origin() int { return t.origin }

// At returns t with another origin.
func (t Tiling) At(origin int) Tiling {
	t.origin = origin
	return t
}

// Layout returns the type of one tile.
func (t Tiling) Layout() *Type { return t.layout }

// Descends reports whether some run of a tile starts before the origin or before an earlier run.
func (t Tiling) Descends() bool { return t.descends || t.first < 0 }

// Overlaps reports whether some run of a tile starts before an earlier one ends.
func (t Tiling) Overlaps() bool { return t.overlaps }

// Ascends reports whether offsets rise with positions, from tile to tile too.
func (t Tiling) Ascends() bool { return !t.overlaps && t.end <= t.first+t.layout.extent }

// RunsIn estimates how many runs hold so many bytes of data.
func (t Tiling) RunsIn(bytes int) int {
	if t.runs == 0 || t.layout.size == t.layout.extent && t.Ascends() {
		return 1
	}
	return bytes/(t.layout.size/t.runs) + 1
}

// Offset returns where the byte at a position lies. The layout must not be empty.
func (t Tiling) Offset(position int) int {
	p := t.layout.wire
	at, skip := t.origin+position/p.size*t.layout.extent, position%p.size
	for {
		switch at += p.offset; {
		case p.isRun():
			return at + skip
		case p.isLoop():
			size := p.node.body.size
			at, skip, p = at+skip/size*p.node.stride, skip%size, p.node.body
		default:
			index, rest := p.node.partAt(skip)
			skip, p = rest, p.node.parts[index]
		}
	}
}

// Reach returns the first position in [from, to) that lies at or past an offset,
// or else to. It is exact if t ascends.
func (t Tiling) Reach(from, to, offset int) int {
	return from + sort.Search(to-from, func(i int) bool { return t.Offset(from+i) >= offset })
}

// upTo returns the plan of as many tiles as hold the positions below to.
func (t Tiling) upTo(outer *node, to int) plan {
	return loopIn(outer, (to-1)/t.layout.size+1, t.layout.extent, t.layout.wire)
}

// Runs yields the offset and length of each longest stretch of the positions in [from, to).
func (t Tiling) Runs(from, to int) iter.Seq2[int, int] {
	return func(yield func(offset, length int) bool) {
		if from >= to {
			return
		}
		var outer node
		var run interval
		going := t.upTo(&outer, to).walkPart(t.origin, from, to, func(offset, length int) bool {
			if offset == run.high {
				run.high += length
				return true
			}
			ended := run
			run = interval{offset, offset + length}
			return ended.length() == 0 || yield(ended.low, ended.length())
		})
		if going {
			yield(run.low, run.length())
		}
	}
}

// walkPart is walk for the packed bytes in [from, to), which may reach beyond p's.
func (p plan) walkPart(at, from, to int, yield func(offset, length int) bool) bool {
	at, from, to = at+p.offset, max(from, 0), min(to, p.size)
	switch n := p.node; {
	case p.isRun():
		return yield(at+from, to-from)
	case p.isLoop():
		for i, size := from/n.body.size, n.body.size; i*size < to; i++ {
			if !n.body.walkPart(at+i*n.stride, from-i*size, to-i*size, yield) {
				return false
			}
		}
	default:
		index, skip := n.partAt(from)
		for start := from - skip; start < to; start, index = n.ends[index], index+1 {
			if !n.parts[index].walkPart(at, from-start, to-start, yield) {
				return false
			}
		}
	}
	return true
}

// Scatter copies data, which starts at a position, to its places in a window of
// the file that starts at an offset. T must ascend.
func (t Tiling) Scatter(window []byte, offset int, data []byte, position int) {
	t.move(window, offset, data, position, true)
}

// Gather undoes Scatter.
func (t Tiling) Gather(window []byte, offset int, data []byte, position int) {
	t.move(window, offset, data, position, false)
}

func (t Tiling) move(window []byte, offset int, data []byte, position int, unpack bool) {
	if len(data) == 0 {
		return
	}
	end := position + len(data)
	if !t.Ascends() || t.Offset(position) < offset || t.Offset(end-1) >= offset+len(window) {
		panic("datatype: data lies outside the window")
	}
	var outer node
	m := mover{base: unsafe.Pointer(&window[0]), unpack: unpack}
	m.part(t.upTo(&outer, end), t.origin-offset, data, position)
}
