package shm

import (
	"encoding/binary"
	"time"

	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/transport"
)

// A writer is the link to a peer. It writes to a ring if it has been granted one, and else to the peer's queue.
type writer struct {
	RingWriter
	transport *Transport
	memory    sharedmem.Memory // of the ring
	order     ringSwitch
	reserved  uint32 // the offset of the fragment that is being filled
	busy      bool   // it is among the transport's writers that are not idle

	backlog transport.Queue[byte] // frames that found no room: a stamp, a header and a body each
	streams transport.Queue[outStream]
	failure error
}

type outStream struct {
	source  transport.Source
	memory  []byte
	written int
	blocks  int    // that this side has copied
	direct  uint32 // the offset of its directCopy, while one is on offer
}

// An opening is the size of a streamed body, then its address and the offset of a
// directCopy if the reader may copy it directly.
const openingSize = 20

func (w *writer) Path() transport.Path {
	return transport.Path{Name: "shm", Latency: 250 * time.Nanosecond, Bandwidth: 8e9, MaxBody: maxBody}
}

// HasRoom implements transport.RoomyLink. Only a ring takes such frames, so none waits in the backlog, whence it might have to enter a queue.
func (w *writer) HasRoom(body int) bool {
	return w.Cells != nil && w.failure == nil && w.backlog.Empty() && w.RingWriter.fits(shortHeader, body)
}

// shortHeader is the length of most headers.
const shortHeader = 24

func (w *writer) Send(header, body []byte, _ bool) {
	if len(header) != shortHeader || len(body) > cellRoom-shortHeader || w.CellsWritten >= w.CellLimit {
		w.send(frameCell, header, body)
		return
	}
	c := w.cell(w.CellsWritten)
	// By words, as the header has just been written that way and wider loads would stall.
	order := binary.NativeEndian
	order.PutUint64(c.Room[0:], order.Uint64(header[0:]))
	order.PutUint64(c.Room[8:], order.Uint64(header[8:]))
	order.PutUint64(c.Room[16:], order.Uint64(header[16:]))
	copy(c.Room[shortHeader:], body)
	sharedmem.StoreRelease(&c.Stamp, stamp(w.CellsWritten, frameCell, shortHeader, len(body)))
	sharedmem.PrefetchForWrite(&w.cell(w.CellsWritten + cellsPrefetched).Room[0], 1)
	w.CellsWritten++
	if w.PeerAsleep.Load()&wakeForFrames != 0 {
		w.peer.ring()
	}
}

func (w *writer) send(kind cellKind, header, body []byte) {
	if w.failure != nil {
		return
	}
	if w.flushBacklog(); w.backlog.Empty() && w.write(kind, header, body) {
		return
	}
	if spare := &w.transport.spareBacklogs; w.backlog.Empty() && !spare.Empty() {
		w.backlog = spare.Pop()
	}
	var word [8]byte
	binary.NativeEndian.PutUint64(word[:], stamp(0, kind, len(header), len(body)))
	w.backlog.PushAll(word[:])
	w.backlog.PushAll(header)
	w.backlog.PushAll(body)
	w.becomeBusy()
}

func (w *writer) becomeBusy() {
	if t := w.transport; !w.busy {
		w.busy, t.busy = true, append(t.busy, w)
		t.addChore()
	}
	w.peer.await()
}

func (w *writer) flushBacklog() (moved bool) {
	for ; !w.backlog.Empty(); moved = true {
		kind, header, body := w.oldestFrame()
		if !w.write(kind, header, body) {
			break
		}
		w.backlog.Drop(8 + len(header) + len(body))
	}
	if moved && w.backlog.Empty() {
		w.transport.spareBacklogs.Push(w.backlog)
		w.backlog = transport.Queue[byte]{}
	}
	if moved && w.peer.backlog {
		w.Urge()
	}
	return moved
}

func (w *writer) oldestFrame() (kind cellKind, header, body []byte) {
	rest := w.backlog.All()
	kind, headerSize, bodySize := unstamp(binary.NativeEndian.Uint64(rest))
	return kind, rest[8:][:headerSize], rest[8+headerSize:][:bodySize]
}

// Taking a line back from the reader costs more than writing it, and the writer's
// next atomic operation waits for that. So it prefetches lines beforehand.
const (
	cellsPrefetched = 4
	briefPrefetch   = 2 << 10
	longestPrefetch = 64 << 10
)

// prefetch is for a body of the given size, which is likely to come next. Mostly
// the writer has nothing to do but wait for an answer meanwhile.
func (w *writer) prefetch(size int) {
	if w.Cells == nil {
		return
	}
	if size = min(size, longestPrefetch, int(w.DataSize/4)); w.transport.oversubscribed {
		size = min(size, briefPrefetch)
	}
	offset, _ := w.place(w.DataWritten, size)
	sharedmem.PrefetchForWrite(&w.data()[offset], size)
}

func (w *writer) write(kind cellKind, header, body []byte) bool {
	headerRoom, bodyRoom, ok := w.reserve(len(header), len(body))
	if !ok {
		return false
	}
	copy(bodyRoom, body)
	copy(headerRoom, header)
	w.publish(kind, len(header), len(body))
	if len(header)+len(body) > cellRoom {
		w.prefetch(min(len(body), maxBody))
	}
	return true
}

// reserve returns the room for the next frame. If there is none, it wakes those who can make some.
func (w *writer) reserve(header, body int) (headerRoom, bodyRoom []byte, ok bool) {
	if w.Cells == nil {
		return w.reserveFragment(header, body)
	}
	headerRoom, bodyRoom, ok = w.RingWriter.reserve(header, body)
	if !ok && w.transport.noteShortage(shortOfRing) {
		headerRoom, bodyRoom, ok = w.RingWriter.reserve(header, body)
	}
	if !ok {
		sharedmem.Fence()
		w.peer.wake(wakeForUrgent)
	}
	return headerRoom, bodyRoom, ok
}

func (w *writer) publish(kind cellKind, header, body int) {
	if w.Cells == nil {
		w.enqueue(kind, header, body)
	} else {
		sharedmem.StoreRelease(&w.cell(w.CellsWritten).Stamp, stamp(w.CellsWritten, kind, header, body))
		w.CellsWritten++
	}
	if kind == frameCell {
		w.peer.wake(wakeForFrames)
	} else {
		w.peer.wake(wakeForUrgent)
	}
}

func (w *writer) fits(header, body int) bool {
	if w.Cells == nil {
		return w.fitsQueue(body)
	}
	return w.RingWriter.fits(header, body)
}

func (w *writer) fitsQueue(body int) bool {
	return w.peer.connected() && w.transport.pool.canLend(classFor(body), w.peer)
}

func (w *writer) Stream(header []byte, body transport.Source) {
	s := outStream{source: body, memory: body.Bytes()}
	var opening [openingSize]byte
	binary.NativeEndian.PutUint64(opening[:], uint64(body.Len()))
	if w.offer(&s) {
		binary.NativeEndian.PutUint64(opening[8:], addressOf(s.memory))
		binary.NativeEndian.PutUint32(opening[16:], s.direct)
	}
	w.send(openCell, header, opening[:])
	w.streams.Push(s)
	w.becomeBusy()
	w.Urge()
}

// pump moves the backlog and then the oldest stream along.
func (w *writer) pump() (moved bool) {
	if w.failure != nil {
		for ; !w.streams.Empty() && !w.transport.crossing.underway; moved = true {
			w.streams.Pop().source.Release(w.failure)
		}
		return moved
	}
	moved = w.order.due && w.trySwitch()
	// A stream's chunks must not overtake its opening, which may be in the backlog.
	if moved = w.flushBacklog() || moved; !w.backlog.Empty() || w.streams.Empty() {
		return moved
	}
	if s := w.streams.Front(); s.direct == 0 {
		return w.pumpChunks(s) || moved
	}
	return w.pumpDirect() || moved
}

// chunksPerPump lets a poll also serve the opposite direction.
const chunksPerPump = 2

func (w *writer) pumpChunks(s *outStream) (moved bool) {
	for range chunksPerPump {
		size := w.nextChunk(s)
		_, room, ok := w.reserve(0, size)
		if !ok {
			break
		}
		if moved = true; s.memory != nil {
			copy(room, s.memory[s.written:])
		} else {
			s.source.Pack(room, s.written)
		}
		w.publish(chunkCell, 0, size)
		if s.written += size; s.written == s.source.Len() {
			w.Urge()
			w.prefetch(s.written)
			w.streams.Pop().source.Release(nil)
			break
		}
		w.prefetch(briefPrefetch)
	}
	return moved
}

// nextChunk cuts small bodies finely, so that both sides copy at once from the start.
func (w *writer) nextChunk(s *outStream) int {
	const least, most, parts = 8 << 10, 32 << 10, 16
	size, limit := s.source.Len(), maxBody
	if w.Cells != nil {
		limit = min(most, int(w.DataSize/8))
	}
	return min(max(size/parts&^(least-1), least), limit, size-s.written)
}

func (w *writer) drained() bool { return w.backlog.Empty() && w.streams.Empty() }

func (w *writer) idle() bool { return w.drained() && !w.order.due }

// stalled reports whether pump can do nothing until a reader acts.
func (w *writer) stalled() bool {
	switch {
	case w.idle():
		return true
	case w.failure != nil, w.order.due && w.fitsQueue(1):
		return false
	case !w.backlog.Empty():
		_, header, body := w.oldestFrame()
		return !w.fits(len(header), len(body))
	case w.streams.Empty():
		return true
	case w.streams.Front().direct != 0:
		return w.directStalled()
	}
	return !w.fits(0, w.nextChunk(w.streams.Front()))
}

// fail drops what waits. The next Poll releases the sources.
func (w *writer) fail(cause error) {
	if w.failure == nil {
		_ = w.order.memory.Unmap() // a failure only keeps the memory
		w.failure, w.backlog, w.order, w.CellLimit = cause, transport.Queue[byte]{}, ringSwitch{}, 0
	}
}
