package shm

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/sharedmem"
)

// A reader grants a ring to a writer that has sent several frames through the queue within a
// short time, and recalls it when it has been idle for as long. Time is measured in the frames
// that the reader receives, so a process that receives nothing does nothing.
//
// The writer switches when it can, and says so through the queue. The reader begins to poll a ring
// when it meets the entry, and empties it when it meets the exit, so frames stay in order.

const (
	// grantAfter is the number of queued frames within one period that earns a ring.
	grantAfter = 8

	// A period is so long that each of several equally busy peers is heard in it, and none loses its ring.
	periodFrames, periodFramesPerPeer = 256, 4

	// While nobody waits for a ring, an idle one costs only a load for each poll, so time passes slowly.
	slowPeriodFrames = 1 << 15
)

type grants struct {
	dataSize int
	granted  []*reader // at most MaxRings
	period   uint32
	queued   int  // frames in this period
	carried  int  // by rings in this period
	wanted   bool // a writer has earned a ring and found none
}

// A grant is a reader's record of its ring.
type grant struct {
	memory   sharedmem.Memory // none if there is no ring
	recalled bool
	reviewed uint64 // CellsRead at the start of the period
	period   uint32 // in which queued was counted
	queued   int
}

// dataSizeFor sizes rings. A ring should exceed a core's own cache: writing a line that the
// reader still holds takes twice as long.
func dataSizeFor(processes int) int {
	if processes <= MaxRings {
		return 2 << 20
	}
	return 256 << 10
}

func (r *reader) countQueued() {
	g := &r.transport.grants
	if r.grant.period != g.period {
		r.grant.period, r.grant.queued = g.period, 0
	}
	if r.grant.queued++; r.grant.queued%grantAfter == 0 && r.grant.memory.Bytes == nil && r.peer.cause == nil {
		r.grantRing()
	}
	g.queued++
	r.transport.review()
}

func (r *reader) grantRing() {
	t := r.transport
	if len(t.grants.granted) == MaxRings {
		t.grants.wanted = true
		return
	}
	size := t.grants.dataSize
	memory, leave, err := sharedmem.Create("navette-ring", ringSize(size))
	if err != nil {
		return // the queue serves too
	}
	r.grant.memory, r.Ring = memory, overlay(memory.Bytes, size, &r.peer.mailbox.asleep)
	t.grants.granted = append(t.grants.granted, r)
	t.call(r.peer, note{Kind: ringNote, DataSize: uint64(size)}, leave, leave.Close)
}

// review ends a period that is over, and recalls the rings that it has left idle.
func (t *Transport) review() {
	g := &t.grants
	if (!g.wanted || g.queued < periodFrames+periodFramesPerPeer*len(t.numbered)) && g.queued+g.carried < slowPeriodFrames {
		return
	}
	g.period, g.queued, g.carried, g.wanted = g.period+1, 0, 0, false
	for _, ring := range t.polled.Readers[:t.polled.Count] {
		r := &ring.peer.reader
		if r.CellsRead == r.grant.reviewed && !r.grant.recalled {
			r.grant.recalled = true
			t.call(r.peer, note{Kind: recallNote}, sharedmem.Grant{}, nil)
		}
		r.grant.reviewed = r.CellsRead
	}
}

func (r *reader) switchRing(enters bool) {
	polled := &r.transport.polled
	switch {
	case r.Cells == nil || enters && slices.Contains(polled.Readers[:polled.Count], &r.RingReader):
		r.damaged()
	case enters:
		r.grant.reviewed = r.CellsRead - 1 // it has a whole period to show its use
		polled.Readers[polled.Count] = &r.RingReader
		polled.Count++
	default:
		for r.pollRing(cellsPerPoll) {
			continue
		}
		r.dropRing()
	}
}

func (r *reader) dropRing() {
	t := r.transport
	t.grants.granted = slices.DeleteFunc(t.grants.granted, func(other *reader) bool { return other == r })
	t.polled.Count = uint32(len(slices.DeleteFunc(t.polled.Readers[:t.polled.Count], func(other *RingReader) bool { return other == &r.RingReader })))
	_ = r.grant.memory.Unmap() // a failure only keeps the memory
	r.grant, r.RingReader = grant{}, RingReader{Receiver: r.Receiver, peer: r.peer}
}

// A ringSwitch is what a writer has been told to do.
type ringSwitch struct {
	due      bool
	memory   sharedmem.Memory // of the ring to enter; none to leave, or to decline one that cannot be mapped
	dataSize int
}

func (w *writer) orderSwitch(s ringSwitch) {
	if w.failure != nil || w.order.due {
		_ = s.memory.Unmap() // a failure only keeps the memory
		return
	}
	if w.order = s; !w.trySwitch() {
		w.becomeBusy()
	}
}

// trySwitch leaves frames on their present way if the pool is short.
func (w *writer) trySwitch() bool {
	enters := min(len(w.order.memory.Bytes), 1)
	if _, _, ok := w.reserveFragment(0, enters); !ok {
		return false
	}
	w.enqueue(switchCell, 0, enters)
	if p := w.peer; p.cells > 0 { // an urgent frame in the old ring is read before the switch is
		p.cells, p.fragments = 0, p.lent
	}
	w.dropRing()
	if enters > 0 {
		w.memory, w.Ring = w.order.memory, overlay(w.order.memory.Bytes, w.order.dataSize, &w.peer.mailbox.asleep)
	}
	w.order = ringSwitch{}
	return true
}

func (w *writer) dropRing() {
	_ = w.memory.Unmap() // a failure only keeps the memory
	w.memory, w.RingWriter = sharedmem.Memory{}, RingWriter{peer: w.peer}
}
