package coll

import "github.com/navette-mpi/navette/internal/data/datatype"

// Trees, for any root and member count.
//
// The holder of a range of members cuts it into at most radix parts, keeps the part it
// lies in, and hands each other part to that part's first member. Every subtree
// is thus a range, so that data needs no rotation and operands keep their order.
//
// Cost: ⌈log n / log radix⌉ rounds. With radix 2 the tree has the shape of a
// binomial one; the wide tree is a star for up to wideRadix members.
const wideRadix = 32

// A fork is a range of members, cut into parts.
type fork struct{ from, to, parts int }

// forkOf makes as few parts as add no round, so that the lowest forks are full
// and nearly all members of a wide tree are leaves.
func forkOf(from, to, radix int) fork {
	parts := to - from
	if radix == 2 {
		parts = 2
	}
	for parts > radix {
		parts = ceilDiv(parts, radix)
	}
	return fork{from, to, parts}
}

// start returns the first member of part i; i may be f.parts.
func (f fork) start(i int) int {
	n := f.to - f.from
	return f.from + i*(n/f.parts) + min(i, n%f.parts)
}

func (f fork) partOf(member int) int {
	n, at := f.to-f.from, member-f.from
	length, longer := n/f.parts, n%f.parts
	if at < longer*(length+1) {
		return at / (length + 1)
	}
	return (at - longer) / length
}

// A subtree is one member's view of a tree.
type subtree struct {
	parent   int // -1 at the root
	from, to int // the members below this one, and itself
	depth    int
	forks    [31]fork // where it has children, from the top down
}

func (b *subtree) locate(t *team, radix int) {
	b.parent, b.from, b.to = -1, 0, t.size
	holder := t.root
	for from, to := 0, t.size; to-from > 1; {
		f := forkOf(from, to, radix)
		mine := f.partOf(t.me)
		from, to = f.start(mine), f.start(mine+1)
		switch {
		case holder == t.me:
			b.forks[b.depth] = f
			b.depth++
		case holder < from || holder >= to:
			b.parent, b.from, b.to, holder = holder, from, to, from
		}
	}
}

// parentOfLeaf is locate for a member that has no children, and gives up on any other.
func parentOfLeaf(t *team, radix int) (parent int, childless bool) {
	holder := t.root
	for from, to := 0, t.size; to-from > 1; {
		if holder == t.me {
			return 0, false
		}
		f := forkOf(from, to, radix)
		mine := f.partOf(t.me)
		if from, to = f.start(mine), f.start(mine+1); holder < from || holder >= to {
			parent, holder = holder, from
		}
	}
	return parent, true
}

func (s *schedule) treeBcast(t task, radix int) {
	var b subtree
	b.locate(&t.team, radix)
	if b.parent >= 0 {
		s.recv(&t, b.parent, t.recv)
		s.wait()
	}
	for _, f := range b.forks[:b.depth] {
		if s.takesTurns(&t, f) {
			s.repeat(f.turns(), t, func(s *schedule, t task, turn int) { s.sendToParts(&t, f, f.window(turn)) })
		} else {
			s.sendToParts(&t, f, span{0, f.parts})
		}
		s.wait()
	}
}

// crowdWindow is how many children a rank of a crowd deals with in one round.
// A plan for all of them at once would be a third of the process's state.
const crowdWindow = 6

func (s *schedule) takesTurns(t *task, f fork) bool {
	return s.member.crowd != nil && t.tier == InProcess && f.turns() > unrolled
}

func (f fork) turns() int           { return ceilDiv(f.parts, crowdWindow) }
func (f fork) window(turn int) span { return window(f.parts, crowdWindow, turn) }

func (s *schedule) sendToParts(t *task, f fork, parts span) {
	mine := f.partOf(t.me)
	for i := parts.from; i < parts.to; i++ {
		if i != mine {
			s.send(t, f.start(i), t.recv)
		}
	}
}

// reduceParts takes the parts leftwards from this member's, then rightwards. The sum so far is t.send at first, and then t.recv.
func (s *schedule) reduceParts(t *task, f fork, places span) {
	mine := f.partOf(t.me)
	for i := max(places.from, 1); i < places.to; i++ {
		part, sum := i, t.recv
		if i <= mine {
			part = mine - i
		}
		if i == 1 {
			sum = t.send
		}
		s.recvReduce(t, f.start(part), t.recv, sum)
	}
}

// gatherParts fills t.recv, which begins with the piece of member first.
func (s *schedule) gatherParts(t *task, f fork, first int, parts span) {
	mine := f.partOf(t.me)
	for i := parts.from; i < parts.to; i++ {
		if i != mine {
			s.recv(t, f.start(i), t.piecesIn(t.recv, first, f.start(i), f.start(i+1)))
		}
	}
}

// treeReduce uses t.recv, if a member other than the root has one, as scratch.
func (s *schedule) treeReduce(t task, radix int) {
	var b subtree
	b.locate(&t.team, radix)
	if absent(t.recv) && b.depth > 0 {
		t.recv = s.scratch.like(t.send)
	}
	for level := b.depth - 1; level >= 0; level-- {
		if f := b.forks[level]; s.takesTurns(&t, f) {
			s.repeat(f.turns(), t, func(s *schedule, t task, turn int) { s.reduceParts(&t, f, f.window(turn)) })
		} else {
			s.reduceParts(&t, f, span{0, f.parts})
		}
		s.wait()
		t.send = t.recv
	}
	if b.parent < 0 {
		s.copy(t.recv, t.send)
		return
	}
	s.send(&t, b.parent, t.send)
	s.wait()
}

// holding returns where a member keeps the pieces of its subtree: in the team's
// whole buffer if it has one, and else in its own piece or in scratch bytes.
func (s *schedule) holding(t *task, b *subtree, whole, own datatype.Buffer) datatype.Buffer {
	switch {
	case !absent(whole):
		return t.pieces(whole, b.from, b.to)
	case b.depth == 0:
		return own
	}
	return s.scratch.bytes(t.cut(b.to) - t.cut(b.from))
}

func (s *schedule) treeGather(t task, radix int) {
	var b subtree
	b.locate(&t.team, radix)
	held := s.holding(&t, &b, t.recv, t.send)
	first := b.from
	t.recv = held
	for _, f := range b.forks[:b.depth] {
		if s.takesTurns(&t, f) {
			s.repeat(f.turns(), t, func(s *schedule, t task, turn int) { s.gatherParts(&t, f, first, f.window(turn)) })
		} else {
			s.gatherParts(&t, f, first, span{0, f.parts})
		}
	}
	if held != t.send {
		s.copy(t.piecesIn(held, b.from, t.me, t.me+1), t.send)
	}
	s.wait()
	if b.parent >= 0 {
		s.send(&t, b.parent, held)
		s.wait()
	}
}

func (s *schedule) treeScatter(t task, radix int) {
	var b subtree
	b.locate(&t.team, radix)
	held := s.holding(&t, &b, t.send, t.recv)
	if b.parent >= 0 {
		s.recv(&t, b.parent, held)
		s.wait()
	}
	for _, f := range b.forks[:b.depth] {
		mine := f.partOf(t.me)
		for i := range f.parts {
			if i != mine {
				s.send(&t, f.start(i), t.piecesIn(held, b.from, f.start(i), f.start(i+1)))
			}
		}
	}
	if held != t.recv {
		s.copy(t.recv, t.piecesIn(held, b.from, t.me, t.me+1))
	}
	s.wait()
}

func (s *schedule) treeAllreduce(t task, radix int) {
	s.treeReduce(t, radix)
	s.treeBcast(t, radix)
}

// treeAllgather is also a barrier, when the pieces are empty.
func (s *schedule) treeAllgather(t task, radix int) {
	s.treeGather(t, radix)
	s.treeBcast(t, radix)
}

// trees returns an operation's binomial and wide algorithms.
func trees(build func(*schedule, task, int)) (binomial, wide *algorithm) {
	return &algorithm{name: "binomial", radix: 2, build: func(s *schedule, t task) { build(s, t, 2) }},
		&algorithm{name: "wide", radix: wideRadix, build: func(s *schedule, t task) { build(s, t, wideRadix) }}
}
