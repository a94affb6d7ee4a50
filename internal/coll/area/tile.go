package area

import (
	"cmp"
	"math/bits"
	"unsafe"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

// Operands are combined by halves: the sum of n members is that of the first ⌈n/2⌉, combined
// with that of the rest. A binomial tree, doubling and halving do the same, so a result has
// the same bits whether it has come through an area or through messages.

// Middle returns where the second half of the members in [from, to) starts.
func Middle(from, to int) int { return to - (to-from)/2 }

// tileSize keeps the partial sums in the nearest cache.
const tileSize = 4 << 10

// Scratch returns how many temporaries r needs among so many members, and the elements of each.
func (r *Reduction) Scratch(members int) (temporaries, count int) {
	if r.Dense && members == 2 || r.Send.Size() == 0 {
		return 0, 0
	}
	return bits.Len(uint(members-1)) + 1, r.tile()
}

func (r *Reduction) tile() int { return min(r.Send.Count, max(1, tileSize/max(1, r.Send.Type.Size()))) }

// A formula names two or more members, whose operands make a sum.
type formula struct {
	first, stride, count int
	prefix               bool // it is grouped as in a scan by doubling, and not by halves
	partial              int  // if not 0, the terms have posted their sums of so many elements
}

func halves(members span) formula {
	return formula{first: members.from, stride: 1, count: members.len()}
}

// A tile is a few elements of all operands.
type tile struct {
	*Reduction
	formula
	area      *Area
	own       unsafe.Pointer
	at, width int // in elements, from the start of what is posted
	size      int // of one
	err       error
}

// combine reduces own with what the others have posted from an element on. The result goes to
// dst, or else in wire form to room.
func (a *Area) combine(r *Reduction, f formula, dst, own datatype.Buffer, at int, room []byte) error {
	size := own.Type.Size()
	if size == 0 {
		return nil
	}
	t, widest := tile{Reduction: r, formula: f, area: a, size: size}, own.Count
	if len(r.Temporaries) > 0 && own.Count*size > tileSize {
		widest = r.tile()
	}
	for first := 0; first < own.Count; first += t.width {
		t.at, t.width = at+first, min(widest, own.Count-first)
		for i := 0; f.partial != 0 && i < a.Members; i = a.termEnds[i] {
			_, share := a.everyone[i:a.termEnds[i]].holder(t.at, f.partial)
			t.width = min(t.width, share.to-t.at)
		}
		t.own = own.Sub(first, t.width).Base
		switch {
		case room == nil:
			t.sum(dst.Sub(first, t.width).Base, 0, f.count, 0)
		case r.Dense:
			t.sum(unsafe.Pointer(&room[first*size]), 0, f.count, 0)
		default:
			t.sum(t.temporary(0).Base, 0, f.count, 0)
			t.temporary(0).Pack(room[first*size:][:t.width*size], 0)
		}
	}
	return t.err
}

// combineAll is combine for all members and all of Send, which must fit a tile.
func (a *Area) combineAll(r *Reduction) error {
	var t tile
	t.Reduction, t.area, t.stride, t.own, t.width, t.size = r, a, 1, r.Send.Base, r.Send.Count, r.Send.Type.Size()
	t.sum(r.Recv.Base, 0, a.Members, 0)
	return t.err
}

func (t *tile) temporary(depth int) datatype.Buffer { return t.Temporaries[depth].Sub(0, t.width) }

// sum stores in dst the sum of two or more operands. It may use the temporaries from depth on.
func (t *tile) sum(dst unsafe.Pointer, from, to, depth int) {
	middle := Middle(from, to)
	if t.prefix {
		middle = to - 1<<(bits.Len(uint(to-from-1))-1)
	}
	left, right := t.operand(from, middle, depth), t.operand(middle, to, depth+1)
	if bits.UintSize < 64 {
		like := func(base unsafe.Pointer) datatype.Buffer {
			return datatype.Buffer{Base: base, Count: t.width, Type: t.Send.Type}
		}
		t.err = cmp.Or(t.err, t.Op.CheckFit(like(left), like(right)))
	}
	t.Kernel(dst, left, right, t.width)
}

// operand returns the sum of one or more operands.
func (t *tile) operand(from, to, depth int) unsafe.Pointer {
	member, at := t.first+from*t.stride, t.at
	switch {
	case to-from == 1 && member == t.area.Me:
		return t.own
	case to-from == 1:
	case t.partial != 0 && t.area.termEnds[from] == to:
		var share span
		member, share = t.area.everyone[from:to].holder(at, t.partial)
		at -= share.from
	default:
		t.sum(t.temporary(depth).Base, from, to, depth)
		return t.temporary(depth).Base
	}
	posted := t.area.data(member, part{at * t.size, t.width * t.size})
	if t.Dense {
		return unsafe.Pointer(&posted[0])
	}
	t.err = cmp.Or(t.err, t.temporary(depth).Unpack(posted, 0))
	return t.temporary(depth).Base
}
