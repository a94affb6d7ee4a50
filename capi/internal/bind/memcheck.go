package bind

import (
	"regexp"

	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/diag/hook"
	"github.com/navette-mpi/navette/internal/engine"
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

func showMessages() {
	process.Observe(messageAccesses{}, 1<<engine.RequestActivate|1<<engine.RequestNotify)
}

func (messageAccesses) Observe(e *engine.Event) {
	if e.Buffer.Type != nil && e.Send == (e.Kind == engine.RequestActivate) {
		showBuffer(e.Buffer, e.Bytes, !e.Send)
	}
}

// showCollective shows the buffers that count on this rank, some of which no message touches.
func showCollective(c *communicator, call *coll.Call) {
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

// showSpans shows the buffers of a call on a window or a file.
func showSpans(number int, f *Frame) {
	if o := &outlines[number]; o.kind == hook.OneSided || o.kind == hook.File {
		for i, at := range o.spans {
			if b, err := f.span(int(at) - 2).buffer(); err == nil {
				showWhole(b, i > 0 || fillsFirstSpan.MatchString(entries[number].name))
			}
		}
	}
}

var fillsFirstSpan = regexp.MustCompile(`^MPI_(Get|Rget)(_c)?$|^MPI_File_i?read`)
