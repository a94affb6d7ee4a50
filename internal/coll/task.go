package coll

import "github.com/navette-mpi/navette/internal/data/datatype"

// A task is what an algorithm is asked to do. In place, send is recv or the
// member's own piece of it.
type task struct {
	subgroup
	send, recv datatype.Buffer
	division
	sendBlocks, recvBlocks *Blocks       // for the algorithms that address ranks directly
	exchange               *hostExchange // which has moved some of their blocks; or nil
}

// A division cuts a buffer into one piece per member, in elements.
type division struct {
	unit     int // per rank, or per member if byMember
	byMember bool
	longer   int   // how many of the first members have one element more
	table    []int // offset by position, in place of unit
}

// evenly divides count elements among the members.
func (t *task) evenly(count int) {
	t.division = division{unit: count / t.size, longer: count % t.size, byMember: true}
}

// cut returns where the piece of member i starts; i may be t.size.
func (t *task) cut(i int) int {
	switch {
	case t.byMember:
		return i*t.unit + min(i, t.longer)
	case t.table != nil:
		return t.table[t.position(i)] - t.table[t.position(0)]
	}
	return (t.position(i) - t.position(0)) * t.unit
}

// pieces returns the pieces of members [from, to) in a buffer of the whole subgroup.
func (t *task) pieces(whole datatype.Buffer, from, to int) datatype.Buffer {
	return t.piecesIn(whole, 0, from, to)
}

// piece returns the piece of member i in a buffer of the whole subgroup.
func (t *task) piece(whole datatype.Buffer, i int) datatype.Buffer { return t.pieces(whole, i, i+1) }

// piecesIn is like pieces, for a buffer that begins with the piece of member first.
func (t *task) piecesIn(held datatype.Buffer, first, from, to int) datatype.Buffer {
	start := t.cut(from)
	return held.Sub(start-t.cut(first), t.cut(to)-start)
}

// sendBlock returns what is for member i: its block, or else its piece of send.
func (t *task) sendBlock(i int) datatype.Buffer {
	if t.sendBlocks != nil {
		return t.sendBlocks.Block(i)
	}
	return t.piece(t.send, i)
}

// recvBlock is the same for what comes from member i.
func (t *task) recvBlock(i int) datatype.Buffer {
	if t.recvBlocks != nil {
		return t.recvBlocks.Block(i)
	}
	return t.piece(t.recv, i)
}

// absent reports whether a task leaves the buffer out, as on ranks other than the root.
func absent(b datatype.Buffer) bool { return b.Type == nil }

// segments returns into how many runs of t.unit elements t.recv falls: at least one.
func (t *task) segments() int { return max(1, ceilDiv(t.recv.Count, t.unit)) }

func (t *task) segmentOf(b datatype.Buffer, i int) datatype.Buffer {
	return b.Sub(i*t.unit, min(t.unit, b.Count-i*t.unit))
}

// self reports whether peer i is this rank.
func (t *task) self(i int) bool { return i == t.me && !t.remote }

// directWindow is how many peers the direct algorithms serve in a round.
const directWindow = 32

// window returns the iteration's share of n peers.
func window(n, width, iteration int) span {
	return span{iteration * width, iteration*width + min(width, n-iteration*width)}
}

func ceilDiv(a, b int) int { return a/b + min(1, a%b) }
