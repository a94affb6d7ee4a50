// Package memcheck shows Valgrind and AddressSanitizer which of the program's memory Go accesses.
package memcheck

import (
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/gpu"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// Enabled is set under Valgrind and AddressSanitizer, which must be shown what Go accesses.
var Enabled bool

// showBuffer shows an access to the first bytes of b.
func showBuffer(b datatype.Buffer, bytes int, writes bool) {
	for offset, length := range b.Runs() {
		if bytes <= 0 || gpu.Holds(uintptr(b.Base)+uintptr(offset)) {
			return
		}
		program.C.ShowAccess(uintptr(b.Base)+uintptr(offset), min(length, bytes), writes)
		bytes -= length
	}
}

// Buffer shows an access to all of b.
func Buffer(b datatype.Buffer, writes bool) {
	if Enabled {
		showBuffer(b, b.Size(), writes)
	}
}

// Window shows the memory of a window, which other processes may write at any time.
func Window(base cmem.Address, size int) {
	if Enabled && base.Pointer() != nil && size > 0 && !gpu.Holds(uintptr(base)) {
		program.C.ShowAccess(uintptr(base), size, true)
	}
}

// messageAccesses shows a receive at the call that completes it, and only as much as has arrived.
type messageAccesses struct{}

// Start follows the loading of the library.
func Start() {
	if Enabled = program.C.ChecksMemory(); Enabled {
		self.OnJoin(func() { self.Process.Observe(messageAccesses{}, 1<<engine.RequestActivate|1<<engine.RequestNotify) })
	}
}

func (messageAccesses) Observe(e *engine.Event) {
	if e.Buffer.Type != nil && e.Send == (e.Kind == engine.RequestActivate) {
		showBuffer(e.Buffer, e.Bytes, !e.Send)
	}
}

// Collective shows the buffers that count on this rank, some of which no message touches.
func Collective(c *comm.Comm, call *coll.Call) {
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
				Buffer(b, side.Blocks == &call.Recv)
			}
		}
	}
}
