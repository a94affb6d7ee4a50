package bind

import (
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// memoryChecked is set under Valgrind and AddressSanitizer, which must be shown what Go accesses.
var memoryChecked bool

// showBuffer shows an access to the first bytes of b.
func showBuffer(b datatype.Buffer, bytes int, writes bool) {
	for offset, length := range b.Runs() {
		if bytes <= 0 {
			return
		}
		host.ShowAccess(uintptr(b.Base)+uintptr(offset), min(length, bytes), writes)
		bytes -= length
	}
}

// showWhole shows an access to all of b.
func showWhole(b datatype.Buffer, writes bool) {
	if memoryChecked {
		showBuffer(b, b.Size(), writes)
	}
}

// showExposed shows the memory of a window, which other processes may write at any time.
func showExposed(base address, size int) {
	if memoryChecked && base.pointer() != nil && size > 0 {
		host.ShowAccess(uintptr(base), size, true)
	}
}

// messageAccesses shows a receive at the call that completes it, and only as much as has arrived.
type messageAccesses struct{}

// startMemoryChecks follows the loading of the library.
func startMemoryChecks() {
	if memoryChecked = host.ChecksMemory(); memoryChecked {
		onJoin(func() { process.Observe(messageAccesses{}, 1<<engine.RequestActivate|1<<engine.RequestNotify) })
	}
}

func (messageAccesses) Observe(e *engine.Event) {
	if e.Buffer.Type != nil && e.Send == (e.Kind == engine.RequestActivate) {
		showBuffer(e.Buffer, e.Bytes, !e.Send)
	}
}

// showCollective shows the buffers that count on this rank, some of which no message touches.
func showCollective(c *comm.Comm, call *coll.Call) {
	sends, recvs, err := c.Blocks(call)
	if err != nil {
		return
	}
	for _, side := range []struct {
		*coll.Blocks
		n int
	}{{&call.Send, sends}, {&call.Recv, recvs}} {
		if side.Type == nil || side.Counts != nil && side.Offsets == nil {
			continue
		}
		for i := range side.n {
			if b := side.Block(i); b.Count > 0 {
				showWhole(b, side.Blocks == &call.Recv)
			}
		}
	}
}
