package area

import (
	"cmp"
	"slices"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/engine"
)

// A Call is what the steps of one collective have in common.
type Call struct {
	Kind      uint16
	Signature signature.Signature
	Context   engine.Context // with Tag and Scope, of the message that ends a sleep
	Tag       int
	Scope     *engine.Scope
}

// Begin starts the call that a.Call describes. Operations follow, in the same order on all members.
func (a *Area) Begin(sequence uint64) { a.stamp = sequence << StepBits }

// Leave ends a call that has failed. Members that wait for this one then fail too.
func (a *Area) Leave() {
	a.stamp = max(a.stamp|(1<<StepBits-1), a.status(a.Me).Entered.Load())
	a.enter()
	a.announce()
}

// GiveUp leaves all calls, for a cause that is the end of a context.
func (a *Area) GiveUp(cause error) {
	a.status(a.Me).GivenUp.CompareAndSwap(0, uint64(signature.GivenUp(cause)))
	a.stamp = ^uint64(0)
	a.Leave()
}

func (a *Area) advance() {
	a.stamp, a.yields = a.stamp+1, 0
	a.row = int((a.stamp>>StepBits*RowStride + a.stamp) % Depth)
}

func (a *Area) enter() {
	own := a.status(a.Me)
	if sharedmem.StoreRelease(&own.Entered, a.stamp); own.Sleepers.Load() != 0 || own.Naps.Load()%2 != 0 {
		a.announce()
	}
}

// pass takes a step in which this member only reads.
func (a *Area) pass() {
	a.advance()
	a.enter()
}

// A part is a range of the wire form of a buffer.
type part struct{ offset, size int }

// post takes a step in which this member offers a part of b.
func (a *Area) post(b datatype.Buffer, p part, root int) error {
	room, fresh, err := a.reserve(p.size)
	if fresh {
		if p.size > 0 {
			b.Pack(room, p.offset)
		}
		a.publish(b.Size(), root)
	}
	return err
}

// reserve begins a step in which this member posts, and returns the room for its data. If that
// is fresh, publish must follow. Otherwise the C library has posted it, and then left the call to Go.
func (a *Area) reserve(size int) (room []byte, fresh bool, err error) {
	a.advance()
	own, last := a.notice(a.Me), a.Posted[a.row]
	if last == a.stamp {
		a.yields = engine.QuickYieldsPerWait // as it has waited too
		return nil, false, nil
	}
	first, count := 0, 0
	if size > InlineSize {
		first, count = a.cellsFor(size)
		last = max(last, a.lastUse(first, count))
	}
	if last >= a.Floor {
		if err := a.awaitReaders(last); err != nil {
			return nil, false, err
		}
	}
	a.Copied.In += size
	if count == 0 {
		own.Offset = uint64(uintptr(unsafe.Pointer(&own.Inline)) - uintptr(unsafe.Pointer(a.Base)))
		return own.Inline[:size], true, nil
	}
	for i := range count {
		a.Used[first+i] = a.stamp
	}
	offset := a.OwnCells + uint64(first*CellSize)
	own.Offset = offset
	return a.memory.Bytes[offset:][:size], true, nil
}

// cellsFor takes the first cells that are known to be free, which keeps the memory in use
// small, and otherwise those that have rested longest. So does long data on cores of
// its own, since it is slow to overwrite what is still in a reader's nearest caches.
func (a *Area) cellsFor(size int) (first, count int) {
	for count = 1; count*CellSize < size; {
		count *= 2
	}
	for i := 0; i < Cells && (size > CellSize/2 && a.Spins > 0 || a.lastUse(first, count) >= a.Floor); i += count {
		if a.lastUse(i, count) < a.lastUse(first, count) {
			first = i
		}
	}
	return first, count
}

func (a *Area) lastUse(first, count int) uint64 { return slices.Max(a.Used[first:][:count]) }

func (a *Area) publish(bytes, root int) {
	own := a.notice(a.Me)
	own.Bytes, own.Kind, own.Root, own.Signature = uint64(bytes), a.Kind, uint16(root), uint32(a.Signature)
	sharedmem.StoreRelease(&own.Stamp, a.stamp)
	a.Posted[a.row] = a.stamp
	a.enter()
}

// expect waits for a member's notice of this step, and checks that it stands for a buffer like b.
func (a *Area) expect(member int, b datatype.Buffer, root int) error {
	n := a.notice(member)
	if n.Stamp.Load() != a.stamp {
		if err := a.awaitNotice(member); err != nil {
			return err
		}
	}
	if n.Bytes != uint64(b.Size()) || n.Kind != a.Kind || n.Root != uint16(root) || !signature.Signature(n.Signature).Fits(a.Signature) {
		return a.compare(member, b, root)
	}
	return nil
}

// expectAll is expect for all other members, and so learns that they have come this far.
func (a *Area) expectAll(b datatype.Buffer, root int) error {
	for member := range a.Members {
		if member != a.Me {
			if err := a.expect(member, b, root); err != nil {
				return err
			}
		}
	}
	a.Floor = a.stamp
	return nil
}

// data returns a part of what a member has posted in this step.
func (a *Area) data(member int, p part) []byte {
	if a.Copied.Out += p.size; a.nodes != nil && a.peers[member].Node != a.peers[a.Me].Node {
		a.Copied.Far += p.size
	}
	return a.memory.Bytes[a.notice(member).Offset:][p.offset:][:p.size]
}

// take stores all that a member has posted in this step as a part of b.
func (a *Area) take(member int, b datatype.Buffer, p part) error {
	if p.size == 0 {
		return nil
	}
	return b.Unpack(a.data(member, part{size: p.size}), p.offset)
}

// compare says how a notice differs from what this member expects, unless that is harmless.
func (a *Area) compare(member int, b datatype.Buffer, root int) error {
	n := a.notice(member)
	m := signature.Message{Signature: signature.Signature(n.Signature), Source: a.peers[member].Rank, Bytes: int(n.Bytes)}
	if n.Kind != a.Kind {
		return a.elsewhere(member)
	}
	if err := a.Signature.Check(m, b, a.Scope.Local.Size()); err != nil {
		return err
	}
	switch {
	case n.Root != uint16(root) && !a.namesCounts:
		return fault.New(fault.NotSame, "the ranks disagree on the root: rank %d names another than this rank", m.Source)
	case m.Bytes != b.Size():
		return a.Signature.Inexact(m, b.Type, b.Size())
	case n.Root != uint16(root):
		return fault.New(fault.NotSame, "the ranks disagree on the counts: rank %d has others than this rank", m.Source)
	}
	return nil
}

// elsewhere is the error for a member that has no part in this step.
func (a *Area) elsewhere(member int) error {
	rank := a.peers[member].Rank
	givenUp := signature.Message{Signature: signature.Signature(a.status(member).GivenUp.Load()), Source: rank}
	return cmp.Or(a.Signature.Check(givenUp, datatype.Buffer{}, 0), fault.Secondary(fault.New(fault.NotSame,
		"rank %d has not done its part in this call; the ranks disagree on the operation, its root or its lengths, or it has failed on another rank", rank)))
}

// claimRoot keeps two members of a Go program from both being the root, which no reader would notice.
func (a *Area) claimRoot() error {
	if a.Signature != signature.Any && a.roots[a.row].stamp.Swap(a.stamp) == a.stamp {
		return fault.New(fault.NotSame, "the ranks disagree on the root: this rank and another each name themselves")
	}
	return nil
}

// endAt ends an operation in which members take different steps, at a stamp beyond them all.
func (a *Area) endAt(stamp uint64, err error) error {
	if err == nil {
		a.stamp = stamp
		a.pass()
	}
	return a.end(err)
}

// end follows the last step of an operation.
func (a *Area) end(err error) error {
	a.announce()
	return err
}
