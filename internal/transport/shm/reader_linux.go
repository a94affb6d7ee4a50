package shm

import (
	"encoding/binary"
	"errors"

	"github.com/navette-mpi/navette/internal/transport"
)

// A reader is the reading end of a peer's segment.
type reader struct {
	segment
	end
	transport *Transport
	receiver  transport.Receiver

	cellsRead, dataRead uint64
	cellsTold, dataTold uint64 // what the writer can see of them

	streams transport.Queue[inStream]
	landed  uint64 // streams
	copying bool   // the oldest stream is being copied directly
	pulling bool   // to a sink that has no memory
	failure error
}

type inStream struct {
	sink       transport.Sink // nil to discard
	size, read int
	address    uint64 // in the writer's memory, while a direct copy is on offer
}

var errDamaged = errors.New("its shared memory is damaged")

func (r *reader) next() (c *cell, stamp uint64, ready bool) {
	c = r.cell(r.cellsRead)
	stamp = c.stamp.Load()
	return c, stamp, uint32(stamp) == uint32(r.cellsRead+1)
}

// cellsPerPoll keeps a fast writer from holding the reader for ever.
const cellsPerPoll = 256

// returnEvery is how often a short frame takes the longer path, which returns room.
const returnEvery = 8

func (r *reader) poll() (moved bool) {
	for read := range cellsPerPoll {
		c, stamp, ready := r.next()
		if !ready || r.failure != nil {
			break
		}
		moved = true
		if read >= behindAfter {
			r.fetchAhead(read == behindAfter)
		}
		kind, headerSize, bodySize := unstamp(stamp)
		if kind == frameCell && headerSize == shortHeader && bodySize <= cellRoom-shortHeader && r.cellsRead%returnEvery != 0 {
			r.cellsRead++
			r.receiver.Deliver(c.room[:shortHeader], c.room[shortHeader:][:bodySize])
			continue
		}
		if headerSize > transport.MaxHeader || bodySize > len(r.data) {
			r.failure = errDamaged
			break
		}
		var body []byte
		if headerSize+bodySize <= cellRoom {
			body = c.room[headerSize:][:bodySize]
		} else {
			var offset int
			offset, r.dataRead = r.place(r.dataRead, bodySize)
			body = r.data[offset:][:bodySize]
		}
		switch kind {
		case frameCell:
			r.receiver.Deliver(c.room[:headerSize], body)
		case openCell:
			r.open(c.room[:headerSize], body)
		default:
			r.chunk(body)
		}
		r.cellsRead++
		// Room is returned an eighth of a ring at a time, and no frame needs over half.
		if r.cellsRead-r.cellsTold >= uint64(len(r.cells)/8) || r.dataRead-r.dataTold >= uint64(len(r.data)/8) {
			r.returnRoom()
			if kind == chunkCell {
				break
			}
		}
	}
	if r.copying {
		return r.pollDirect() || moved
	}
	return moved
}

// A reader that finds many cells in a row is behind, and can fetch later ones
// without taking them from under the writer.
const behindAfter, cellsFetched = 12, 6

func (r *reader) fetchAhead(first bool) {
	for i := uint64(1); first && i < cellsFetched; i++ {
		fetchCell(r.cell(r.cellsRead + i))
	}
	fetchCell(r.cell(r.cellsRead + cellsFetched))
}

func (r *reader) returnRoom() {
	r.cellsTold, r.dataTold = r.cellsRead, r.dataRead
	r.control.cellsRead.Store(r.cellsRead)
	r.control.dataRead.Store(r.dataRead)
	r.wake(&r.control.writerAsleep)
}

func (r *reader) open(header, opening []byte) {
	if len(opening) != openingSize {
		r.failure = errDamaged
		return
	}
	size := int(binary.NativeEndian.Uint64(opening))
	first := r.streams.Empty()
	r.streams.Push(inStream{sink: r.receiver.Land(header, size), size: size, address: binary.NativeEndian.Uint64(opening[8:])})
	if first {
		r.answerOffer()
	}
}

func (r *reader) chunk(piece []byte) {
	if r.streams.Empty() || r.copying || len(piece) > r.streams.Front().size-r.streams.Front().read {
		r.failure = errDamaged
		return
	}
	s := r.streams.Front()
	if s.sink != nil {
		s.sink.Unpack(piece, s.read)
	}
	if s.read += len(piece); s.read == s.size {
		r.land(nil)
	}
}

// land ends the oldest stream.
func (r *reader) land(err error) {
	sink := r.streams.Front().sink
	r.streams.Pop()
	r.landed++
	if err == nil && !r.streams.Empty() {
		r.answerOffer()
	}
	if sink != nil {
		sink.Landed(err)
	}
}

// stalled reports whether poll can do nothing until the writer acts.
func (r *reader) stalled() bool {
	_, _, ready := r.next()
	return !ready && (!r.copying || r.directStalled())
}
