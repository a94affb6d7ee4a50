package shm

import (
	"encoding/binary"
	"time"

	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/transport"
)

// A writer is the link to a peer: the writing end of a segment.
type writer struct {
	segment
	end
	transport *Transport
	maxBody   int

	cellsWritten, dataWritten uint64
	cellLimit, dataLimit      uint64 // how far the rings were last seen to be free

	backlog  transport.Queue[byte] // frames that found the rings full: a stamp, a header and a body each
	streams  transport.Queue[outStream]
	released uint64 // streams
	busy     bool   // there is a backlog or a stream
	failure  error
}

type outStream struct {
	source  transport.Source
	memory  []byte
	written int
	direct  bool // a direct copy is on offer
}

// An opening is the size of a streamed body, and its address if the reader may copy it directly.
const openingSize = 16

func (w *writer) Path() transport.Path {
	return transport.Path{Name: "shm", Latency: 250 * time.Nanosecond, Bandwidth: 8e9, MaxBody: w.maxBody}
}

// shortHeader is the length of most headers.
const shortHeader = 24

func (w *writer) Send(header, body []byte, _ bool) {
	if len(header) != shortHeader || len(body) > cellRoom-shortHeader || w.cellsWritten >= w.cellLimit || w.busy {
		w.send(frameCell, header, body)
		return
	}
	c := w.cell(w.cellsWritten)
	// By words, as the header has just been written that way and wider loads would stall.
	order := binary.NativeEndian
	order.PutUint64(c.room[0:], order.Uint64(header[0:]))
	order.PutUint64(c.room[8:], order.Uint64(header[8:]))
	order.PutUint64(c.room[16:], order.Uint64(header[16:]))
	copy(c.room[shortHeader:], body)
	sharedmem.StoreRelease(&c.stamp, stamp(w.cellsWritten, frameCell, shortHeader, len(body)))
	prefetchForWrite(&w.cell(w.cellsWritten + cellsPrefetched).room[0], 1)
	w.cellsWritten++
	w.wake(&w.control.readerAsleep)
}

func (w *writer) send(kind cellKind, header, body []byte) {
	if w.failure != nil {
		return
	}
	if w.backlog.Empty() || w.flushBacklog() {
		if w.write(kind, header, body) {
			return
		}
	}
	var word [8]byte
	binary.NativeEndian.PutUint64(word[:], stamp(0, kind, len(header), len(body)))
	w.backlog.PushAll(word[:])
	w.backlog.PushAll(header)
	w.backlog.PushAll(body)
	w.becomeBusy()
}

func (w *writer) becomeBusy() {
	if !w.busy {
		w.busy = true
		w.transport.busy = append(w.transport.busy, w)
		w.transport.wakeIfArmed()
	}
}

// flushBacklog reports whether the backlog is empty afterwards.
func (w *writer) flushBacklog() bool {
	for !w.backlog.Empty() {
		kind, header, body := w.oldestFrame()
		if !w.write(kind, header, body) {
			return false
		}
		w.backlog.Drop(8 + len(header) + len(body))
	}
	return true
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
	if size = min(size, longestPrefetch, len(w.data)/4); w.transport.oversubscribed {
		size = min(size, briefPrefetch)
	}
	offset, _ := w.place(w.dataWritten, size)
	prefetchForWrite(&w.data[offset], size)
}

func (w *writer) write(kind cellKind, header, body []byte) bool {
	c, room := w.reserve(len(header), len(body))
	if c == nil {
		return false
	}
	copy(room, body)
	copy(c.room[:], header)
	w.publish(c, kind, len(header), len(body))
	if len(header)+len(body) > cellRoom {
		w.prefetch(len(body))
	}
	return true
}

// reserve returns the next cell and the room for its body, or nil if the rings are full.
func (w *writer) reserve(header, body int) (*cell, []byte) {
	if !w.fits(header, body) {
		return nil, nil
	}
	c := w.cell(w.cellsWritten)
	if header+body <= cellRoom {
		return c, c.room[header:][:body]
	}
	var offset int
	offset, w.dataWritten = w.place(w.dataWritten, body)
	return c, w.data[offset:][:body]
}

func (w *writer) fits(header, body int) bool {
	next := w.dataWritten
	if header+body > cellRoom {
		_, next = w.place(next, body)
	}
	if w.cellsWritten < w.cellLimit && next <= w.dataLimit {
		return true
	}
	w.cellLimit = w.control.cellsRead.Load() + uint64(len(w.cells))
	w.dataLimit = w.control.dataRead.Load() + uint64(len(w.data))
	return w.cellsWritten < w.cellLimit && next <= w.dataLimit
}

func (w *writer) publish(c *cell, kind cellKind, header, body int) {
	sharedmem.StoreRelease(&c.stamp, stamp(w.cellsWritten, kind, header, body))
	w.cellsWritten++
	w.wake(&w.control.readerAsleep)
}

func (w *writer) Stream(header []byte, body transport.Source) {
	s := outStream{source: body, memory: body.Bytes()}
	var opening [openingSize]byte
	binary.NativeEndian.PutUint64(opening[:], uint64(body.Len()))
	if s.direct = w.mayCopy && len(s.memory) >= w.transport.directFrom(); s.direct {
		binary.NativeEndian.PutUint64(opening[8:], addressOf(s.memory))
	}
	w.send(openCell, header, opening[:])
	w.streams.Push(s)
	w.becomeBusy()
}

// pump moves the backlog and then the oldest stream along.
func (w *writer) pump() (moved bool) {
	if w.failure != nil {
		for ; !w.streams.Empty(); moved = true {
			w.releaseOldest(w.failure)
		}
		return moved
	}
	before := w.cellsWritten
	// A stream's chunks must not overtake its opening, which may be in the backlog.
	if w.flushBacklog() && !w.streams.Empty() {
		if s := w.streams.Front(); s.direct {
			moved = w.pumpDirect(s)
		} else {
			w.pumpChunks(s)
		}
	}
	return moved || w.cellsWritten != before
}

// chunksPerPump lets a poll also serve the opposite direction.
const chunksPerPump = 2

func (w *writer) pumpChunks(s *outStream) {
	for range chunksPerPump {
		size := w.nextChunk(s)
		c, room := w.reserve(0, size)
		if c == nil {
			return
		}
		if s.memory != nil {
			copy(room, s.memory[s.written:])
		} else {
			s.source.Pack(room, s.written)
		}
		w.publish(c, chunkCell, 0, size)
		if s.written += size; s.written == s.source.Len() {
			w.prefetch(s.written)
			w.releaseOldest(nil)
			return
		}
		w.prefetch(briefPrefetch)
	}
}

// nextChunk cuts small bodies finely, so that both sides copy at once from the start.
func (w *writer) nextChunk(s *outStream) int {
	const least, most, parts = 8 << 10, 32 << 10, 16
	size := s.source.Len()
	return min(max(size/parts&^(least-1), least), most, len(w.data)/8, size-s.written)
}

func (w *writer) releaseOldest(err error) {
	source := w.streams.Front().source
	w.streams.Pop()
	w.released++
	source.Release(err)
}

func (w *writer) idle() bool { return w.backlog.Empty() && w.streams.Empty() }

// stalled reports whether pump can do nothing until the reader acts.
func (w *writer) stalled() bool {
	switch {
	case w.idle():
		return true
	case w.failure != nil:
		return false
	case !w.backlog.Empty():
		_, header, body := w.oldestFrame()
		return !w.fits(len(header), len(body))
	case w.streams.Front().direct:
		return w.directStalled(w.streams.Front())
	}
	return !w.fits(0, w.nextChunk(w.streams.Front()))
}

// fail drops what waits. The next Poll releases the sources.
func (w *writer) fail(cause error) {
	if w.failure == nil {
		w.failure, w.backlog, w.cellLimit = cause, transport.Queue[byte]{}, 0
	}
}
