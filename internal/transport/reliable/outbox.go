package reliable

import (
	"encoding/binary"

	"github.com/navette-mpi/navette/internal/transport"
)

// outbox is the sending half of a channel.
type outbox struct {
	open      *packet // the batch that still takes frames; it ends the current chunk
	current   *chunk
	borrowing *packet

	numbered     uint64 // the last packet made
	acknowledged uint64
	asked        uint64 // the last packet for whose acknowledgement Drained has asked
	announced    uint64 // bodies

	kept            transport.Queue[*packet] // all that are not yet collected, in order
	batches, pieces transport.Queue[*packet] // those that wait for a rail
	uncut           transport.Queue[*outStream]
	copied          transport.Queue[*outStream] // wholly, and not yet released
}

type packet struct {
	head
	rail    *Rail // that took it last
	written bool  // so no rail or queue refers to it

	chunk    *chunk
	data     []byte // a batch with its head
	borrowed []byte // what the end of data is yet to be filled with
	body     *outStream
	payload  []byte // of a piece, while a rail writes it
	ownHead  [pieceHeadSize]byte
}

// An outStream is a streamed body on its way out.
type outStream struct {
	source       transport.Source
	number       uint64
	announcement uint64 // the batch
	size, cut    int
}

// Send adds a frame to the open batch.
func (c *Channel) Send(header, body []byte) { copy(c.addFrame(0, header, len(body)), body) }

// Borrow is like Send but leaves the copy to Return, which must come before
// any other frame, or any input. Output in between spares the frame the delay.
func (c *Channel) Borrow(header, body []byte) {
	c.addFrame(0, header, len(body))
	c.borrowing, c.open.borrowed = c.open, body
	c.seal()
}

// Return copies the borrowed body, if there is one.
func (c *Channel) Return() {
	if p := c.borrowing; p != nil {
		copy(p.data[len(p.data)-len(p.borrowed):], p.borrowed)
		p.borrowed, c.borrowing = nil, nil
	}
}

// Stream announces a body, which is released once the peer has all of it, or it is copied.
func (c *Channel) Stream(header []byte, source transport.Source) {
	if c.Lost() {
		c.orphans = append(c.orphans, source)
		return
	}
	size := source.Len()
	binary.LittleEndian.PutUint64(c.addFrame(streamedBit, header, 8), uint64(size))
	if len(c.rails) > 1 {
		c.open.flags = wantsAck // striping starts with that acknowledgement
	}
	c.announced++
	c.uncut.Push(&outStream{source: source, number: c.announced, announcement: c.open.sequence, size: size})
}

// Full reports whether a batch is waiting that can take no more frames.
func (c *Channel) Full() bool { return !c.batches.Empty() }

// Drained reports whether the peer has acknowledged everything, or is lost. If not,
// it makes output that asks the peer to.
func (c *Channel) Drained() bool {
	if c.Lost() || c.kept.Empty() && c.uncut.Empty() {
		return true
	}
	if c.asked < c.numbered {
		c.reserve(0)
		c.open.flags, c.asked = wantsAck, c.numbered
		c.seal()
	}
	return false
}

// addFrame returns the room for the body.
func (c *Channel) addFrame(mark byte, header []byte, bodyLength int) []byte {
	bodyStart := frameHeadSize + len(header)
	frame := c.reserve(bodyStart + bodyLength)
	putFrameHead(frame, mark, header, bodyLength)
	return frame[bodyStart:]
}

// reserve extends the open batch, or a new one, by size bytes.
func (c *Channel) reserve(size int) []byte {
	if c.open == nil || c.current.used+size > len(c.current.data) {
		c.openBatch(size)
	}
	start := c.current.used
	c.current.used += size
	c.open.length += size
	return c.current.data[start:c.current.used]
}

func (c *Channel) openBatch(room int) {
	c.seal()
	if need := headSize + room; c.current == nil && need <= smallChunkSize {
		c.current = c.pool.chunk(smallChunkSize)
	} else if c.current == nil || c.current.used+need > len(c.current.data) {
		c.current = c.pool.chunk(chunkSize)
	}
	c.open = c.number(kindBatch)
	c.open.chunk = c.current
	c.current.users++
	c.current.used += headSize
}

func (c *Channel) number(kind kind) *packet {
	p := c.pool.packet()
	c.numbered++
	p.kind, p.sequence = kind, c.numbered
	c.kept.Push(p)
	return p
}

func (c *Channel) seal() {
	if p := c.open; p != nil {
		end := c.current.used
		p.data, c.open = c.current.data[end-headSize-p.length:end], nil
		c.batches.Push(p)
	}
}

// cut makes the next piece of the oldest body.
func (c *Channel) cut(size int) {
	body, p := c.uncut.Peek(), c.number(kindPiece)
	p.body, p.head.body, p.offset, p.length = body, body.number, uint64(body.cut), min(size, body.size-body.cut)
	if c.Copies {
		c.pack(p)
	}
	if body.cut += p.length; body.cut == body.size {
		if c.uncut.Pop(); c.Copies {
			c.copied.Push(body)
		}
	}
	c.pieces.Push(p)
}

func (c *Channel) pack(piece *packet) {
	piece.chunk = c.pool.chunk(chunkSize)
	piece.body.source.Pack(piece.chunk.data[:piece.length], int(piece.offset))
}

// holdsSource reports whether p is the piece whose acknowledgement releases its source.
func (c *Channel) holdsSource(p *packet) bool {
	return p.body != nil && !c.Copies && int(p.offset)+p.length == p.body.size
}

// waiting returns the first packet of q that the peer may still lack.
func (c *Channel) waiting(q *transport.Queue[*packet]) *packet {
	for p := q.Peek(); p != nil; p = q.Peek() {
		if p.sequence > c.acknowledged {
			return p
		}
		p.written = true
		q.Pop()
	}
	return nil
}

// recall puts the packets of a removed rail back among the waiting, in order.
func (c *Channel) recall(rail *Rail) {
	c.seal()
	c.batches, c.pieces = transport.Queue[*packet]{}, transport.Queue[*packet]{}
	for _, p := range c.kept.All() {
		if p.rail == rail {
			c.endWrite(p)
			p.rail, p.written = nil, false
		}
		switch {
		case p.rail != nil || p.written:
		case p.sequence <= c.acknowledged:
			p.written = true
		case p.kind == kindBatch:
			c.batches.Push(p)
		default:
			c.pieces.Push(p)
		}
	}
}

// endWrite frees what a piece needed only while a rail was writing it.
func (c *Channel) endWrite(p *packet) {
	p.written = true
	if p.kind == kindPiece && p.chunk != nil && !c.Copies {
		c.pool.putChunk(p.chunk)
		p.chunk = nil
	}
	p.payload = nil
}

func (c *Channel) acknowledge(sequence uint64) error {
	if sequence > c.numbered {
		return malformed("an acknowledgement of packet %d of %d", sequence, c.numbered)
	}
	c.acknowledged = max(c.acknowledged, sequence)
	return nil
}

// Collect frees the packets and releases the sources that the peer has
// acknowledged. It is due after every input, and after output with pieces.
func (c *Channel) Collect() {
	for p := c.kept.Peek(); p != nil && p.written && p.sequence <= c.acknowledged; p = c.kept.Peek() {
		c.kept.Pop()
		if p.kind == kindBatch {
			c.leave(p.chunk)
		} else if c.Copies {
			c.pool.putChunk(p.chunk)
		}
		body, last := p.body, c.holdsSource(p)
		c.pool.putPacket(p)
		if last {
			body.source.Release(nil)
		}
	}
	for body := c.copied.Peek(); body != nil; body = c.copied.Peek() {
		c.copied.Pop()
		body.source.Release(nil)
	}
}

func (c *Channel) leave(chunk *chunk) {
	if chunk.users--; chunk.users == 0 {
		if chunk == c.current {
			c.current = nil
		}
		c.pool.putChunk(chunk)
	}
}

func (c *Channel) unreleasedSources() (sources []transport.Source) {
	for _, p := range c.kept.All() {
		if c.holdsSource(p) {
			sources = append(sources, p.body.source)
		}
	}
	for _, body := range c.uncut.All() {
		sources = append(sources, body.source)
	}
	return sources
}
