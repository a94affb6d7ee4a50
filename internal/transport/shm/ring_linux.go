package shm

import (
	"sync/atomic"
	"unsafe"

	"github.com/navette-mpi/navette/internal/transport"
)

// A Ring carries the frames of one writer to one reader. It is a control block, a ring of
// cells and a ring of data. A frame is one cell, and a piece of the data ring if its body does
// not fit the cell. Cells never hold anything else, so old data cannot be taken for a stamp.
//
// The exported types of this file are flat, because the C fast path works on them too,
// with the host's lock held.
type Ring struct {
	Cells              *Cell          `c:"shared"` // nil while there is no ring
	Data               *byte          `c:"shared"`
	Control            *RingControl   `c:"shared"`
	CellMask, DataSize uint64         `c:"shared"`
	PeerAsleep         *atomic.Uint32 `c:"shared"` // the doorbell word of the other end
}

// RingControl is how far the reader has returned room.
type RingControl struct {
	CellsRead, DataRead atomic.Uint64 `c:"shared"`
	seen                atomic.Uint64 // cells, told after each poll for the sake of urgent frames
}

// A RingWriter is the writing end of a link's ring. It shows no room, by a CellLimit
// of 0, while the link has no ring, has a backlog, or is lost.
type RingWriter struct {
	Ring
	CellsWritten, DataWritten uint64 `c:"shared"`
	CellLimit, DataLimit      uint64 `c:"shared"` // how far the rings were last seen to be free
	peer                      *peer
}

// A RingReader is the reading end of a ring.
type RingReader struct {
	Ring
	CellsRead, DataRead uint64             `c:"shared"`
	CellsTold, DataTold uint64             `c:"shared"` // what the writer can see of them
	Receiver            transport.Receiver `c:"shared"`
	peer                *peer
}

// MaxRings is how many rings a process reads at most.
const MaxRings = 8

// Polled is all that an empty poll looks at. The readers may be read at any time.
type Polled struct {
	Inbound *atomic.Uint64        `c:"shared"` // not 0 if the inbound queue holds a frame
	Chores  uint32                `c:"shared"` // not 0 if there is a backlog, a stream, or an end to report
	Count   uint32                `c:"shared"` // of Readers
	Readers [MaxRings]*RingReader `c:"shared"`
}

const (
	lineSize    = 64
	controlSize = 4096
	cellRoom    = lineSize - 8
)

// A Cell is one cache line, so that a small frame costs one cache miss.
type Cell struct {
	// Stamp is stored last. Its low half is the cell's number from 1, then come
	// 2 bits of kind, 6 of header length and 24 of body length.
	Stamp atomic.Uint64  `c:"shared"`
	Room  [cellRoom]byte `c:"shared"`
}

type cellKind uint64

const (
	frameCell  cellKind = iota
	openCell            // begins a streamed frame; its body is an opening
	chunkCell           // the next piece of the oldest open stream
	switchCell          // only in a queue: the writer enters its ring if there is a body, and else has left it
)

func stamp(number uint64, kind cellKind, header, body int) uint64 {
	return uint64(uint32(number+1)) | uint64(kind)<<32 | uint64(header)<<34 | uint64(body)<<40
}

func unstamp(s uint64) (kind cellKind, header, body int) {
	return cellKind(s >> 32 & 3), int(s >> 34 & 63), int(s >> 40)
}

func cellsSize(dataSize int) int { return min(dataSize/4, 64<<10) }

func ringSize(dataSize int) int { return controlSize + cellsSize(dataSize) + dataSize }

// overlay lays a ring over aligned, zeroed memory.
func overlay(memory []byte, dataSize int, peerAsleep *atomic.Uint32) Ring {
	return Ring{
		Control:    (*RingControl)(unsafe.Pointer(&memory[0])),
		Cells:      (*Cell)(unsafe.Pointer(&memory[controlSize])),
		Data:       &memory[controlSize+cellsSize(dataSize)],
		CellMask:   uint64(cellsSize(dataSize)/lineSize - 1),
		DataSize:   uint64(dataSize),
		PeerAsleep: peerAsleep,
	}
}

func (r *Ring) cell(number uint64) *Cell {
	return (*Cell)(unsafe.Add(unsafe.Pointer(r.Cells), (number&r.CellMask)*lineSize))
}

func (r *Ring) data() []byte { return unsafe.Slice(r.Data, r.DataSize) }

// place returns where a body of the given size lies when the data ring is at
// position, and the position after it. A body never wraps round.
func (r *Ring) place(position uint64, size int) (offset, next uint64) {
	offset = position & (r.DataSize - 1)
	if offset+uint64(size) > r.DataSize {
		position += r.DataSize - offset
		offset = 0
	}
	return offset, position + uint64(size+lineSize-1)&^(lineSize-1)
}

// dataAfter returns the position of the data ring after one more frame.
func (w *RingWriter) dataAfter(header, body int) uint64 {
	if header+body <= cellRoom {
		return w.DataWritten
	}
	_, next := w.place(w.DataWritten, body)
	return next
}

func (w *RingWriter) limits() (cells, data uint64) {
	return w.Control.CellsRead.Load() + w.CellMask + 1, w.Control.DataRead.Load() + w.DataSize
}

func (w *RingWriter) fits(header, body int) bool {
	cells, data := w.limits()
	return w.CellsWritten < cells && w.dataAfter(header, body) <= data
}

// reserve returns the room for the next frame, unless the rings are full.
func (w *RingWriter) reserve(header, body int) (headerRoom, bodyRoom []byte, ok bool) {
	next := w.dataAfter(header, body)
	if w.CellsWritten >= w.CellLimit || next > w.DataLimit {
		if w.CellLimit, w.DataLimit = w.limits(); w.CellsWritten >= w.CellLimit || next > w.DataLimit {
			w.CellLimit = 0
			return nil, nil, false
		}
	}
	c := w.cell(w.CellsWritten)
	if header+body <= cellRoom {
		return c.Room[:header], c.Room[header:][:body], true
	}
	offset, _ := w.place(w.DataWritten, body)
	w.DataWritten = next
	return c.Room[:header], w.data()[offset:][:body], true
}

func (r *RingReader) next() (c *Cell, stamp uint64, ready bool) {
	c = r.cell(r.CellsRead)
	stamp = c.Stamp.Load()
	return c, stamp, uint32(stamp) == uint32(r.CellsRead+1)
}

// owesRoom is true for each eighth of a ring. No frame needs over a quarter.
func (r *RingReader) owesRoom() bool {
	return r.CellsRead-r.CellsTold >= (r.CellMask+1)/8 || r.DataRead-r.DataTold >= r.DataSize/8
}

func (r *RingReader) returnRoom() {
	r.CellsTold, r.DataTold = r.CellsRead, r.DataRead
	r.Control.CellsRead.Store(r.CellsRead)
	r.Control.DataRead.Store(r.DataRead)
	if r.PeerAsleep.Load()&wakeForRoom != 0 {
		r.peer.roomReturned()
	}
}
