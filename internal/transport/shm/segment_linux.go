package shm

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/sharedmem"
)

// A segment is a control block, a ring of cells and a ring of data. A frame is
// one cell, and a piece of the data ring if its body does not fit the cell.
// Cells never hold anything else, so old data cannot be taken for a stamp.
type segment struct {
	control *control
	cells   []cell
	data    []byte
	mapping sharedmem.Memory
}

const (
	lineSize    = 64
	controlSize = 4096
	cellRoom    = lineSize - 8
)

// A cell is one cache line, so that a small frame costs one cache miss.
type cell struct {
	// stamp is stored last. Its low half is the cell's number from 1, then come
	// 2 bits of kind, 6 of header length and 24 of body length.
	stamp atomic.Uint64
	room  [cellRoom]byte
}

type cellKind uint64

const (
	frameCell cellKind = iota
	openCell           // begins a streamed frame; its body is an opening
	chunkCell          // the next piece of the oldest open stream
)

func stamp(number uint64, kind cellKind, header, body int) uint64 {
	return uint64(uint32(number+1)) | uint64(kind)<<32 | uint64(header)<<34 | uint64(body)<<40
}

func unstamp(s uint64) (kind cellKind, header, body int) {
	return cellKind(s >> 32 & 3), int(s >> 34 & 63), int(s >> 40)
}

// control has a pair of lines for each group of fields, as processors fetch lines in pairs.
type control struct {
	cellsRead, dataRead atomic.Uint64
	_                   [2*lineSize - 16]byte

	// A side sets its flag to be woken; the other clears it and rings.
	readerAsleep, writerAsleep atomic.Uint32
	attached                   atomic.Uint32
	_                          [2*lineSize - 12]byte

	direct directCopy
}

// dataSizeFor shrinks rings as a host gets more processes, so that a process
// which talks to all the others stays within a few megabytes.
// Where processes share cores, their rings also share caches. Otherwise a ring
// should exceed a core's own cache: writing a line that the reader still holds
// takes twice as long.
func dataSizeFor(processes int, oversubscribed bool) int {
	const least, most = 16 << 10, 2 << 20
	budget := 16 << 20
	if oversubscribed {
		budget = 512 << 10
	}
	return min(max(1<<bits.Len(uint(budget/processes))/2, least), most)
}

// cellsSize is the size of the ring of cells, and of the longest frame that is not streamed.
func cellsSize(dataSize int) int { return min(dataSize/4, 64<<10) }

func segmentSize(dataSize int) int { return controlSize + cellsSize(dataSize) + dataSize }

// overlay lays a segment over aligned, zeroed memory.
func overlay(mapping sharedmem.Memory, dataSize int) segment {
	memory := mapping.Bytes
	return segment{
		control: (*control)(unsafe.Pointer(&memory[0])),
		cells:   unsafe.Slice((*cell)(unsafe.Pointer(&memory[controlSize])), cellsSize(dataSize)/lineSize),
		data:    memory[controlSize+cellsSize(dataSize):],
		mapping: mapping,
	}
}

func (s *segment) cell(number uint64) *cell { return &s.cells[int(number)&(len(s.cells)-1)] }

// place returns where a body of the given size lies when the data ring is at
// position, and the position after it. A body never wraps round.
func (s *segment) place(position uint64, size int) (offset int, next uint64) {
	offset = int(position) & (len(s.data) - 1)
	if offset+size > len(s.data) {
		position += uint64(len(s.data) - offset)
		offset = 0
	}
	return offset, position + uint64(size+lineSize-1)&^(lineSize-1)
}

func createSegment(dataSize int) (s segment, g sharedmem.Grant, err error) {
	memory, g, err := sharedmem.Create("navette", segmentSize(dataSize))
	if err == nil {
		s = overlay(memory, dataSize)
	}
	return s, g, err
}

func mapSegment(g sharedmem.Grant, dataSize int) (s segment, err error) {
	memory, err := g.Map(segmentSize(dataSize))
	if err == nil {
		s = overlay(memory, dataSize)
	}
	return s, err
}

func (s *segment) unmap() error {
	memory := s.mapping
	*s = segment{}
	return memory.Unmap()
}
