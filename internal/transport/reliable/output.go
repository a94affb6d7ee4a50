package reliable

import "github.com/navette-mpi/navette/internal/transport"

// What one write may gather.
const (
	maxGathered      = 32 // packets
	maxGatheredBytes = 256 << 10

	// MaxVector is the most slices that Output adds.
	MaxVector = 2 * (maxGathered + 1)
)

// A Rail is one end of a byte stream to the peer.
type Rail struct {
	// Marks says that what follows on the rail may be held until the peer's kernel acknowledges.
	Marks bool

	channel *Channel

	writing  transport.Queue[*packet]
	progress int // within the first packet
	owesAck  bool
	control  packet // unnumbered
	speed

	offers, offered bool // suspension

	reader
}

// Output appends to vector the bytes to write next; none if there are none.
// It gives the same bytes again until Wrote is called. Without pieces it starts
// on no piece, and so calls no source.
func (l *Rail) Output(vector [][]byte, pieces bool) [][]byte {
	if l.writing.Empty() {
		l.gather(pieces)
	}
	skip := l.progress
	for _, p := range l.writing.All() {
		first, second := p.parts()
		if skip < len(first) {
			vector = append(vector, first[skip:])
		}
		if len(second) > 0 {
			vector = append(vector, second[max(skip-len(first), 0):])
		}
		skip = 0
	}
	return vector
}

// Wrote says that n bytes of the output have left.
func (l *Rail) Wrote(n int) {
	l.progress += n
	for p := l.writing.Peek(); p != nil && l.progress >= p.size()+p.length; p = l.writing.Peek() {
		l.progress -= p.size() + p.length
		l.channel.endWrite(p)
		l.writing.Pop()
	}
}

// Writing reports whether some of the last output has yet to leave.
func (l *Rail) Writing() bool { return !l.writing.Empty() }

// Goodbye makes the next output tell the peer that the channel is closed,
// unless the rail is in the middle of a write.
func (l *Rail) Goodbye() {
	if l.writing.Empty() && l.primary() {
		l.notify(kindGoodbye)
	}
}

func (l *Rail) primary() bool { return l == l.channel.rails[0] }

func (p *packet) parts() (first, second []byte) {
	if p.kind == kindBatch {
		return p.data[:len(p.data)-len(p.borrowed)], p.borrowed
	}
	return p.ownHead[:p.size()], p.payload
}

func (l *Rail) gather(pieces bool) {
	c := l.channel
	if l.owesAck {
		l.owesAck = false
		l.notify(kindAck)
	}
	if l.primary() {
		c.seal()
		for p := c.waiting(&c.batches); p != nil; p = c.waiting(&c.batches) {
			if l.writing.Len() >= maxGathered {
				return // a piece must not overtake its announcement
			}
			c.batches.Pop()
			l.take(p, p.data)
		}
	}
	for bytes := 0; pieces && bytes < maxGatheredBytes && l.writing.Len() < maxGathered; {
		p := l.nextPiece()
		if p == nil {
			return
		}
		l.takePiece(p)
		bytes += p.length
	}
}

func (l *Rail) notify(kind kind) {
	l.control.head = head{kind: kind, sequence: l.timedIn}
	if l.offers {
		l.control.flags = offersSuspension
	}
	l.take(&l.control, l.control.ownHead[:])
}

// take queues p, with the newest acknowledgement in its head.
func (l *Rail) take(p *packet, room []byte) {
	p.rail, p.acknowledged = l, l.channel.received
	l.channel.unacknowledged = 0
	if p.flags &^= marked; l.Marks {
		p.flags |= marked
	}
	p.put(room)
	l.writing.Push(p)
}

func (l *Rail) takePiece(p *packet) {
	if p.chunk == nil {
		if whole := p.body.source.Bytes(); whole != nil {
			p.payload = whole[p.offset:][:p.length]
		} else {
			l.channel.pack(p)
		}
	}
	if p.chunk != nil {
		p.payload = p.chunk.data[:p.length]
	}
	p.flags = 0
	if len(l.channel.rails) > 1 {
		p.flags = wantsAck
		l.load(p.length, l.channel.pool.now())
	}
	l.take(p, p.ownHead[:])
}

// nextPiece returns the next piece, a replayed one first, if l should carry it.
func (l *Rail) nextPiece() *packet {
	c := l.channel
	p, body := c.waiting(&c.pieces), c.uncut.Peek()
	if p != nil {
		body = p.body
	}
	if body == nil || !l.suits(body) {
		return nil
	}
	if p == nil {
		size := maxPiece
		if c.Copies || body.source.Bytes() == nil {
			size = MaxBody // to be packed into a chunk
		}
		if len(c.rails) > 1 {
			size = min(size, l.pieceSize())
		}
		c.cut(size)
		p = c.pieces.Peek()
	}
	c.pieces.Pop()
	return p
}

func (l *Rail) suits(body *outStream) bool {
	c := l.channel
	if body.announcement > c.acknowledged {
		// Only the primary may start, behind the announcement, and it must
		// leave the other rails their share.
		behind := l.primary() && c.open == nil && c.batches.Empty()
		return behind && (len(c.rails) == 1 || l.timedOut == l.confirmed)
	}
	return len(c.rails) == 1 || l.isSoonest(c.rails, c.pool.now())
}
