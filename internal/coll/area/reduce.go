package area

import (
	"cmp"
	"math/bits"
	"unsafe"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
)

// Operands are combined by halves: the sum of n members is that of the first ⌈n/2⌉, combined
// with that of the rest. A binomial tree, doubling and halving do the same, so a result has
// the same bits whether it has come through an area or through messages.

// A Reduction is one member's part in one.
type Reduction struct {
	Op         *reduce.Op
	Kernel     reduce.Kernel
	Send, Recv datatype.Buffer // Recv is unused on those that get no result
	Root       int             // or Everyone
	Dense      bool            // the memory of any number of elements is their wire form, from Base on

	// Temporaries are those that Scratch asks for. None is longer than Send, since a
	// type may span much of the address space, and cannot be repeated then.
	Temporaries []datatype.Buffer
}

const (
	// MaxElement is the most bytes of an element.
	MaxElement = CellSize

	// tileSize keeps the partial sums in the nearest cache.
	tileSize = 4 << 10

	// sharedWorkFrom is how many bytes a member may read in vain before it pays to take a second step.
	sharedWorkFrom = 16 << 10
)

// Scratch returns how many temporaries r needs among so many members, and the elements of each.
func (r *Reduction) Scratch(members int) (temporaries, count int) {
	if r.Dense && members == 2 || r.Send.Size() == 0 {
		return 0, 0
	}
	return bits.Len(uint(members-1)) + 1, r.tile()
}

func (r *Reduction) tile() int { return min(r.Send.Count, max(1, tileSize/max(1, r.Send.Type.Size()))) }

// Reduce combines the members' Send into the Recv of the root, or of Everyone.
func (a *Area) Reduce(r *Reduction) (err error) {
	size, count := r.Send.Type.Size(), r.Send.Count
	sharesWork := (a.Members-2)*min(size*count, MaxPost) > sharedWorkFrom
	stride := a.stride()
	if sharesWork {
		stride = MaxPost
	}
	if size*count > stride {
		stride /= size
	} else {
		stride = max(count, 1)
	}
	for first := 0; err == nil && (first == 0 || first < count); first += stride {
		if n := min(stride, count-first); sharesWork {
			err = a.reduceInShares(r, first, n)
		} else {
			err = a.reduceWhole(r, first, n)
		}
	}
	return a.end(err)
}

// reduceWhole has each member that wants the result of some elements work out all of it.
func (a *Area) reduceWhole(r *Reduction, first, count int) error {
	size, named := r.Send.Type.Size(), max(r.Root, 0)
	p := part{first * size, count * size}
	if a.Me == r.Root {
		p.size = 0
	}
	err := a.post(r.Send, p, named)
	if err == nil && (a.Me == r.Root || r.Root == Everyone && a.leader() == a.Me) {
		if err = a.expectAll(r.Send, named); err == nil {
			err = a.combine(r, r.Recv.Sub(first, count), r.Send.Sub(first, count), 0, nil)
		}
	}
	if err == nil && a.Relayed && r.Root == Everyone {
		err = a.relay(r.Recv.Sub(first, count))
	}
	return err
}

// reduceInShares has each member work out one share of the result of some elements, and post that.
func (a *Area) reduceInShares(r *Reduction, first, count int) error {
	size, named := r.Send.Type.Size(), max(r.Root, 0)
	share := func(member int) (from, n int) {
		from = count * member / a.Members
		return from, count*(member+1)/a.Members - from
	}
	from, n := share(a.Me)
	room, _, err := a.reserve(count * size)
	if err != nil {
		return err
	}
	r.Send.Pack(room[:from*size], first*size)
	r.Send.Pack(room[(from+n)*size:], (first+from+n)*size)
	a.Copied.In -= n * size
	a.publish(r.Send.Size(), named)
	if err := a.expectAll(r.Send, named); err != nil {
		return err
	}

	operands := a.row
	if room, _, err = a.reserve(n * size); err != nil {
		return err
	}
	operands, a.row = a.row, operands
	err = a.combine(r, datatype.Buffer{}, r.Send.Sub(first+from, n), from*size, room)
	if a.row = operands; err != nil {
		return err
	}
	a.publish(r.Send.Size(), named)
	if a.Me != r.Root && r.Root != Everyone {
		return nil
	}
	for i := 0; err == nil && i < a.Members; i++ {
		member := (a.Me + i) % a.Members
		if err = a.expect(member, r.Send, named); err == nil {
			from, n = share(member)
			err = a.take(member, r.Recv, part{(first + from) * size, n * size})
		}
	}
	if err == nil {
		a.Floor = a.stamp
	}
	return err
}

// A tile is a few elements of all members' operands.
type tile struct {
	*Reduction
	area   *Area
	own    unsafe.Pointer
	count  int // elements
	posted part
	err    error
}

// combine reduces own with what the others have posted from an offset on. The result goes to
// dst, or else in wire form to room.
func (a *Area) combine(r *Reduction, dst, own datatype.Buffer, offset int, room []byte) error {
	size := own.Type.Size()
	if size == 0 {
		return nil
	}
	t, width := tile{Reduction: r, area: a}, own.Count
	if len(r.Temporaries) > 0 && own.Count*size > tileSize {
		width = r.tile()
	}
	for first := 0; first < own.Count; first += width {
		t.count = min(width, own.Count-first)
		t.own, t.posted = own.Sub(first, t.count).Base, part{offset + first*size, t.count * size}
		switch {
		case room == nil:
			t.sum(dst.Sub(first, t.count).Base, 0, a.Members, 0)
		case r.Dense:
			t.sum(unsafe.Pointer(&room[first*size]), 0, a.Members, 0)
		default:
			t.sum(t.temporary(0).Base, 0, a.Members, 0)
			t.temporary(0).Pack(room[first*size:][:t.count*size], 0)
		}
	}
	return t.err
}

func (t *tile) temporary(depth int) datatype.Buffer { return t.Temporaries[depth].Sub(0, t.count) }

// sum stores in dst the sum of two or more members. It may use the temporaries from depth on.
func (t *tile) sum(dst unsafe.Pointer, from, to, depth int) {
	middle := to - (to-from)/2
	left, right := t.operand(from, middle, depth), t.operand(middle, to, depth+1)
	if bits.UintSize < 64 {
		like := func(base unsafe.Pointer) datatype.Buffer {
			return datatype.Buffer{Base: base, Count: t.count, Type: t.Send.Type}
		}
		t.err = cmp.Or(t.err, t.Op.CheckFit(like(left), like(right)))
	}
	t.Kernel(dst, left, right, t.count)
}

// operand returns the sum of one or more members.
func (t *tile) operand(from, to, depth int) unsafe.Pointer {
	switch {
	case to-from > 1:
		t.sum(t.temporary(depth).Base, from, to, depth)
	case from == t.area.Me:
		return t.own
	case t.Dense:
		return unsafe.Pointer(&t.area.data(from, t.posted)[0])
	default:
		t.err = cmp.Or(t.err, t.temporary(depth).Unpack(t.area.data(from, t.posted), 0))
	}
	return t.temporary(depth).Base
}
