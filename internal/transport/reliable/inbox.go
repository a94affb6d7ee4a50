package reliable

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/navette-mpi/navette/internal/transport"
)

// ackAfter bounds the bytes that a peer keeps for want of an
// acknowledgement, when nothing flows back to carry one.
const ackAfter = 256 << 10

// inbox is the receiving half of a channel.
type inbox struct {
	received       uint64          // all packets up to this one have arrived
	early          map[uint64]bool // later ones that have too
	unacknowledged int             // bytes

	expected uint64 // bodies announced
	bodies   map[uint64]*inStream
	partial  map[uint64]*piece // by sequence number
}

// An inStream is a streamed body on its way in.
type inStream struct {
	number    uint64
	sink      transport.Sink // nil to discard
	memory    []byte         // nil if the sink unpacks
	size      int
	unclaimed int // by any piece
	missing   int
}

// A piece is shared by all rails that bring it: a rail that the peer has given
// up may still deliver while the replay arrives.
type piece struct {
	sequence           uint64
	body               *inStream
	start, stored, end int // offsets in the body
}

func (c *Channel) has(sequence uint64) bool {
	return sequence <= c.received || len(c.early) > 0 && c.early[sequence]
}

// mark records a new packet.
func (c *Channel) mark(sequence uint64, rail *Rail) {
	if sequence != c.received+1 {
		if c.early == nil {
			c.early = map[uint64]bool{}
		}
		c.early[sequence] = true
		return
	}
	for c.received++; len(c.early) > 0 && c.early[c.received+1]; c.received++ {
		delete(c.early, c.received+1)
		rail.owesAck = true // the gap held back the one that was asked for
	}
}

// countKept counts bytes of which the peer keeps a copy.
func (c *Channel) countKept(bytes int, rail *Rail) {
	if c.unacknowledged += bytes; c.unacknowledged >= ackAfter {
		rail.owesAck = true
	}
}

func (c *Channel) takeBatch(h *head, batch []byte, rail *Rail) error {
	if c.has(h.sequence) {
		return nil
	}
	c.mark(h.sequence, rail)
	c.countKept(headSize+len(batch), rail)
	for len(batch) > 0 {
		header, body, rest, streamed, err := cutFrame(batch)
		if err != nil {
			return err
		}
		if !streamed {
			c.Receiver().Deliver(header, body)
		} else if err := c.expect(header, binary.LittleEndian.Uint64(body)); err != nil {
			return err
		}
		batch = rest
	}
	return nil
}

func (c *Channel) expect(header []byte, size uint64) error {
	if size == 0 || size > math.MaxInt {
		return malformed("a body of %d bytes", size)
	}
	c.expected++
	body := &inStream{number: c.expected, size: int(size), unclaimed: int(size), missing: int(size)}
	if body.sink = c.Receiver().Land(header, body.size); body.sink != nil {
		body.memory = body.sink.Bytes()
	}
	if c.bodies == nil {
		c.bodies, c.partial = map[uint64]*inStream{}, map[uint64]*piece{}
	}
	c.bodies[body.number] = body
	return nil
}

// findPiece returns the piece that h opens. One that has arrived before is
// returned as wholly stored.
func (c *Channel) findPiece(h *head) (*piece, error) {
	if h.length == 0 {
		return nil, malformed("an empty piece")
	}
	if c.has(h.sequence) {
		return &piece{stored: h.length, end: h.length}, nil
	}
	if p := c.partial[h.sequence]; p != nil {
		if h.body != p.body.number || h.offset != uint64(p.start) || h.length != p.end-p.start {
			return nil, malformed("piece %d differs from its first copy", h.sequence)
		}
		return p, nil
	}
	body := c.bodies[h.body]
	if body == nil || h.length > body.unclaimed || h.offset > uint64(body.size-h.length) {
		return nil, malformed("%d bytes at %d of body %d, which has no room for them", h.length, h.offset, h.body)
	}
	start := int(h.offset)
	p := &piece{h.sequence, body, start, start, start + h.length}
	if start%transport.Granule != 0 || p.end%transport.Granule != 0 && p.end != body.size {
		return nil, malformed("a piece from %d to %d cuts a granule", start, p.end)
	}
	body.unclaimed -= h.length
	c.partial[h.sequence] = p
	return p, nil
}

// store takes what is new in data, which belongs at offset, and returns how
// much of data it is done with.
func (p *piece) store(data []byte, offset int) int {
	if offset < p.stored {
		return min(len(data), p.stored-offset)
	}
	switch body := p.body; {
	case body.memory != nil:
		copy(body.memory[offset:], data)
	case body.sink != nil:
		if offset+len(data) < p.end {
			data = data[:len(data)&^(transport.Granule-1)]
		}
		if len(data) > 0 {
			body.sink.Unpack(data, offset)
		}
	}
	p.stored += len(data)
	return len(data)
}

// finish records a piece whose last byte is stored, unless another rail did.
func (c *Channel) finish(p *piece, rail *Rail) {
	if c.partial[p.sequence] != p {
		return
	}
	delete(c.partial, p.sequence)
	if c.mark(p.sequence, rail); c.Copies {
		c.countKept(p.end-p.start, rail)
	}
	body := p.body
	if body.missing -= p.end - p.start; body.missing > 0 {
		return
	}
	delete(c.bodies, body.number)
	// The peer's send ends with this acknowledgement, so it travels in a batch:
	// this end is then not drained, and does not exit, before the peer has it.
	c.reserve(0)
	rail.owesAck = true
	if body.sink != nil {
		body.sink.Landed(nil)
	}
}

func (c *Channel) unfinishedSinks() (sinks []transport.Sink) {
	for _, number := range slices.Sorted(maps.Keys(c.bodies)) {
		if sink := c.bodies[number].sink; sink != nil {
			sinks = append(sinks, sink)
		}
	}
	return sinks
}
