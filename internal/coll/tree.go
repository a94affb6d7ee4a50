package coll

import "github.com/navette-mpi/navette/internal/data/datatype"

// Trees, for any root and member count.
//
// The holder of a range of members cuts it into at most radix parts, keeps the part it
// lies in, and hands each other part to that part's first member. Every subtree
// is thus a range, so that data needs no rotation and operands keep their order.
//
// The depth is ⌈log n / log radix⌉. With radix 2 the tree has the shape of a
// binomial one; the wide tree is a star for up to wideRadix members.
const wideRadix = 32

// A partition is a range of members, cut into parts.
type partition struct{ from, to, parts int }

// partitionOf makes as few parts as add no round, so that the lowest partitions are full
// and nearly all members of a wide tree are leaves.
func partitionOf(from, to, radix int) partition {
	parts := to - from
	if radix == 2 {
		parts = 2
	}
	for parts > radix {
		parts = ceilDiv(parts, radix)
	}
	return partition{from, to, parts}
}

// start returns the first member of part i; i may be f.parts.
func (f partition) start(i int) int {
	n := f.to - f.from
	return f.from + i*(n/f.parts) + min(i, n%f.parts)
}

func (f partition) partOf(member int) int {
	n, at := f.to-f.from, member-f.from
	length, longer := n/f.parts, n%f.parts
	if at < longer*(length+1) {
		return at / (length + 1)
	}
	return (at - longer) / length
}

// A subtree is one member's view of a tree.
type subtree struct {
	parent     int // -1 at the root
	from, to   int // the members below this one, and itself
	depth      int
	partitions [31]partition // where it has children, from the top down
}

func (b *subtree) locate(t *subgroup, radix int) {
	b.parent, b.from, b.to = -1, 0, t.size
	holder := t.root
	for from, to := 0, t.size; to-from > 1; {
		f := partitionOf(from, to, radix)
		mine := f.partOf(t.me)
		from, to = f.start(mine), f.start(mine+1)
		switch {
		case holder == t.me:
			b.partitions[b.depth] = f
			b.depth++
		case holder < from || holder >= to:
			b.parent, b.from, b.to, holder = holder, from, to, from
		}
	}
}

// Binomial returns a member's parent, or -1 at the root, and its children, the largest
// subtree first. It is for those who pass on something other than a buffer.
func Binomial(size, root, me int) (parent int, children []int) {
	parent = -1
	for from, to, holder := 0, size, root; to-from > 1; { // a subtree would double the stack of many ranks
		f := partitionOf(from, to, 2)
		mine := f.partOf(me)
		switch from, to = f.start(mine), f.start(mine+1); {
		case holder == me:
			children = append(children, f.start(1-mine))
		case holder < from || holder >= to:
			parent, holder = holder, from
		}
	}
	return parent, children
}

// parentOfLeaf is locate for a member that has no children, and gives up on any other.
func parentOfLeaf(t *subgroup, radix int) (parent int, childless bool) {
	holder := t.root
	for from, to := 0, t.size; to-from > 1; {
		if holder == t.me {
			return 0, false
		}
		f := partitionOf(from, to, radix)
		mine := f.partOf(t.me)
		if from, to = f.start(mine), f.start(mine+1); holder < from || holder >= to {
			parent, holder = holder, from
		}
	}
	return parent, true
}

// childWindow is how many children a rank with a pooled plan deals with in one round.
// A plan for all of them at once would be a third of the process's state.
const childWindow = 6

func (s *schedule) inWindows(t *task, f partition) bool {
	return s.member.pool != nil && t.level == InProcess && f.iterations() > unrolled
}

func (f partition) iterations() int           { return ceilDiv(f.parts, childWindow) }
func (f partition) window(iteration int) span { return window(f.parts, childWindow, iteration) }

// subtreeBuffer returns where a member keeps the pieces of its subtree: in the subgroup's
// whole buffer if it has one, and else in its own piece or in scratch bytes.
func (s *schedule) subtreeBuffer(t *task, b *subtree, whole, own datatype.Buffer) datatype.Buffer {
	switch {
	case !absent(whole):
		return t.pieces(whole, b.from, b.to)
	case b.depth == 0:
		return own
	}
	return s.scratch.bytes(t.cut(b.to) - t.cut(b.from))
}

// trees returns an operation's binomial and wide algorithms.
func trees(build func(*schedule, task, int)) (binomial, wide *algorithm) {
	return &algorithm{name: "binomial", radix: 2, build: func(s *schedule, t task) { build(s, t, 2) }},
		&algorithm{name: "wide", radix: wideRadix, build: func(s *schedule, t task) { build(s, t, wideRadix) }}
}
