package comm

import (
	"errors"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

var errOwnBlockShort = errors.New("each block must have the same length on both sides")

// ToleratesAliasing reports whether a block that is its own destination is a harmless breach,
// as in Open MPI, and not an error, as in MPICH. The C library sets it, once.
var ToleratesAliasing = func() bool { return false }

// checkToRun is checkCollective for a call that starts now, so that its input can be
// copied. Where that makes a breach harmless, it turns the call into a right one.
func (c *Comm) checkToRun(call *coll.Call) error {
	err := c.checkCollective(call)
	if err == nil || fault.Tolerate == nil {
		return err
	}
	return c.mend(call, err)
}

// mend tolerates a call that was refused with err, if it can. Its large frame stays off the usual path.
func (c *Comm) mend(call *coll.Call, err error) error {
	var s shape
	_ = c.shapeOf(call, &s) // a failure is in err
	switch me := c.Rank(); {
	case errors.Is(err, errOwnBlockShort) && (call.Kind == coll.Allgather || call.Kind == coll.Allgatherv):
		_ = datatype.Copy(call.Recv.Block(me), call.Send.Buffer) // it fits
		call.InPlace = true
	case errors.Is(err, errBuffersOverlap) && call.Send.Types == nil &&
		(ToleratesAliasing() || c.ownBlock(&s.send, &call.Send) != c.ownBlock(&s.recv, &call.Recv)):
		call.Send = copyOfBlocks(call.Send, max(s.send.blocks, 1))
	default:
		return err
	}
	fault.Tolerate(err)
	return c.checkCollective(call)
}

func (c *Comm) ownBlock(s *side, b *coll.Blocks) unsafe.Pointer {
	if s.blocks == 0 || s.peers != nil || c.IsInter() || b.Counts != nil && b.Offsets == nil {
		return b.Base
	}
	return b.Block(c.Rank()).Base
}

// copyOfBlocks returns n blocks of one type in memory of their own.
func copyOfBlocks(b coll.Blocks, n int) coll.Blocks {
	copied, total := b, n*b.Count
	if b.Counts != nil {
		copied.Offsets, total = make([]int, n), 0
		for i, count := range b.Counts {
			copied.Offsets[i], total = total, total+count
		}
	}
	room := datatype.Scratch(b.Type, total)
	copied.Base = room.Base
	for i := range n {
		_ = datatype.Copy(copied.Block(i), b.Block(i)) // it fits
	}
	return copied
}
