package datatype

import "slices"

// form is a packed representation that a plan leads to.
type form int

const (
	wireForm     form = iota
	externalForm      // external32
	forms
)

// plan says where size packed bytes lie in memory, from offset on. A plan is a
// run of adjacent scalars, a loop, or a list. Without a node it is a run whose
// bytes are copied as they are.
type plan struct {
	offset, size int `c:"shared"`
	node         *node
}

// node has a codec, or a count, or parts.
type node struct {
	codec codec // a run that needs conversion

	count, stride int // a loop
	body          plan

	parts []plan // a list
	ends  []int  // where each part ends in the packed bytes
	width int    // the size of every part, if all are plain runs of one size

	span interval
}

func (p plan) isRun() bool  { return p.node == nil || p.node.codec.packed != 0 }
func (p plan) isLoop() bool { return p.node != nil && p.node.count != 0 }

// runLength returns the bytes of memory in a run.
func (p plan) runLength() int {
	if p.node == nil {
		return p.size
	}
	return p.size / p.node.codec.packed * p.node.codec.memory
}

// span returns the bounds of the memory that p covers.
func (p plan) span() interval {
	if p.isRun() {
		return interval{p.offset, p.offset + p.runLength()}
	}
	return p.node.span.shift(p.offset)
}

func (p plan) shift(by int) plan {
	p.offset += by
	return p
}

// continues reports whether p is a run that carries on where the run last ends.
func (p plan) continues(last plan) bool {
	alike := p.node == last.node || p.node != nil && last.node != nil && p.node.codec == last.node.codec
	return alike && p.isRun() && p.offset == last.offset+last.runLength()
}

func (t *Type) planFor(f form) plan {
	if f == wireForm {
		return t.wire
	}
	p := t.plans[f].Load()
	if p == nil {
		p = new(t.compile(f))
		t.plans[f].Store(p)
	}
	return *p
}

func (t *Type) compile(f form) plan {
	switch {
	case t.size == 0:
		return plan{}
	case t.isBasic():
		return t.compileBasic(f)
	}
	parts := make([]plan, 0, len(t.shape.blocks))
	for _, b := range t.shape.blocks {
		part := loop(b.length, b.of.extent, b.of.planFor(f)).shift(b.displacement)
		if last := len(parts) - 1; last >= 0 && part.continues(parts[last]) {
			parts[last].size += part.size
		} else {
			parts = append(parts, part)
		}
	}
	return loop(t.shape.count, t.shape.stride, list(parts))
}

func (t *Type) compileBasic(f form) plan {
	r, size := representations[t.kind], t.size
	if f == externalForm {
		size = t.external
	}
	c := codec{class: r.class, memory: r.memory, packed: size / r.scalars, bigEndian: f == externalForm}
	if c.isIdentity() {
		return plan{size: size}
	}
	return plan{size: size, node: &node{codec: c}}
}

// loop returns count copies of body at a stride, as a run or a single loop where it can.
func loop(count, stride int, body plan) plan {
	if count == 1 {
		return body
	}
	return loopIn(new(node), count, stride, body)
}

// loopIn is loop with memory from the caller, who may keep it on the stack.
func loopIn(n *node, count, stride int, body plan) plan {
	p := plan{body.offset, count * body.size, body.node}
	if count == 1 || body.isRun() && stride == body.runLength() {
		return p
	}
	body.offset = 0
	if body.isLoop() && stride%body.node.count == 0 && stride/body.node.count == body.node.stride {
		count, stride, body = count*body.node.count, body.node.stride, body.node.body
	}
	n.count, n.stride, n.body = count, stride, body
	n.span = new(checked).sweep(body.span(), 0, count, stride)
	p.node = n
	return p
}

// list returns parts one after another, as a loop if they are alike and evenly spaced.
func list(parts []plan) plan {
	if len(parts) == 1 {
		return parts[0]
	}
	stride, regular := parts[1].offset-parts[0].offset, true
	for i := 1; i < len(parts) && regular; i++ {
		regular = parts[i] == parts[i-1].shift(stride)
	}
	if regular {
		return loop(len(parts), stride, parts[0])
	}
	n := &node{parts: slices.Clip(parts), ends: make([]int, len(parts)), width: parts[0].size, span: parts[0].span()}
	size := 0
	for i, part := range parts {
		size += part.size
		n.ends[i], n.span = size, n.span.hull(part.span())
		if part.node != nil || part.size != n.width {
			n.width = 0
		}
	}
	return plan{size: size, node: n}
}

// partAt returns the part of a list that holds a packed byte, and how far into it that is.
func (n *node) partAt(position int) (index, skip int) {
	index, _ = slices.BinarySearch(n.ends, position+1)
	return index, position - (n.ends[index] - n.parts[index].size)
}
