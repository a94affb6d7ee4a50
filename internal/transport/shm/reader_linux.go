package shm

import (
	"encoding/binary"
	"errors"

	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/transport"
)

// A reader takes a peer's frames, from the queue or from a ring.
type reader struct {
	RingReader
	transport *Transport
	grant     grant
	streams   transport.Queue[inStream]
	dequeued  uint64 // fragments
	copying   bool   // it is among the transport's readers that copy
	deaf      bool   // its memory is damaged, or its end has been reported
}

type inStream struct {
	sink       transport.Sink // nil to discard
	size, read int
	direct     *directCopy // while a direct copy is on offer
	address    uint64      // in the writer's memory
	blocks     int         // that this side has copied
	memory     []byte      // of the sink, if both sides copy to it
}

var errDamaged = errors.New("its shared memory is damaged")

func (r *reader) damaged() {
	r.deaf = true
	r.transport.end(r.peer, errDamaged)
}

// cellsPerPoll keeps a fast writer from holding the reader for ever.
const cellsPerPoll = 256

// returnEvery is how often a short frame takes the longer path, which returns room.
const returnEvery = 8

func (r *reader) pollRing(cells int) (moved bool) {
	for read := range cells {
		c, stamp, ready := r.next()
		if !ready || r.deaf {
			break
		}
		moved = true
		if read >= behindAfter {
			r.fetchAhead(read == behindAfter)
		} else if cells > 1 {
			sharedmem.Prefetch(&r.cell(r.CellsRead + 1).Room[0]) // which it is about to look at
		}
		kind, headerSize, bodySize := unstamp(stamp)
		if kind == frameCell && headerSize == shortHeader && bodySize <= cellRoom-shortHeader && r.CellsRead%returnEvery != 0 {
			r.CellsRead++
			r.Receiver.Deliver(c.Room[:shortHeader], c.Room[shortHeader:][:bodySize])
			continue
		}
		if headerSize > transport.MaxHeader || uint64(bodySize) > r.DataSize {
			r.damaged()
			break
		}
		var body []byte
		if headerSize+bodySize <= cellRoom {
			body = c.Room[headerSize:][:bodySize]
		} else {
			var offset uint64
			offset, r.DataRead = r.place(r.DataRead, bodySize)
			body = r.data()[offset:][:bodySize]
		}
		r.take(kind, c.Room[:headerSize], body)
		if r.CellsRead++; r.owesRoom() {
			r.transport.grants.carried += int(r.CellsRead - r.CellsTold)
			r.returnRoom()
			r.transport.review()
			if kind == chunkCell {
				break
			}
		}
	}
	sharedmem.StoreRelease(&r.Control.seen, r.CellsRead)
	return moved
}

// A reader that finds many cells in a row is behind, and can fetch later ones
// without taking them from under the writer.
const behindAfter, cellsFetched = 12, 6

func (r *reader) fetchAhead(first bool) {
	for i := uint64(1); first && i < cellsFetched; i++ {
		sharedmem.Prefetch(&r.cell(r.CellsRead + i).Room[0])
	}
	sharedmem.Prefetch(&r.cell(r.CellsRead + cellsFetched).Room[0])
}

func (r *reader) take(kind cellKind, header, body []byte) {
	switch kind {
	case frameCell:
		r.Receiver.Deliver(header, body)
	case openCell:
		r.open(header, body)
	case chunkCell:
		r.chunk(body)
	default:
		r.damaged()
	}
}

func (r *reader) open(header, opening []byte) {
	if len(opening) != openingSize {
		r.damaged()
		return
	}
	order := binary.NativeEndian
	s := inStream{size: int(order.Uint64(opening)), address: order.Uint64(opening[8:])}
	s.direct = r.peer.mailbox.directCopyAt(order.Uint32(opening[16:]))
	s.sink = r.Receiver.Land(header, s.size)
	if s.direct != nil {
		r.answerOffer(&s)
	}
	r.streams.Push(s)
	r.peer.await()
}

func (r *reader) chunk(piece []byte) {
	if r.streams.Empty() || r.streams.Front().direct != nil || len(piece) > r.streams.Front().size-r.streams.Front().read {
		r.damaged()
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
	sink := r.streams.Pop().sink
	if !r.streams.Empty() && r.streams.Front().direct != nil {
		r.startCopying()
	}
	if sink != nil {
		sink.Landed(err)
	}
}
