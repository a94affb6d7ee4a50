package reliable

// lookAhead is what a read asks for beyond a known need. It is small because
// what follows may be a piece, whose bytes should go straight to their sink.
const lookAhead = 1 << 10

// reader is the receiving half of a rail.
type reader struct {
	buffer *chunk // held only while it has bytes
	wanted int    // of the batch that the buffer begins with

	piece    *piece // being read
	position int    // of the next byte in its body
	timed    bool
	timedIn  uint64 // bytes

	peerMarks bool
}

// PeerMarks returns the other end's Marks, as of the last packet that has begun to arrive.
func (l *Rail) PeerMarks() bool { return l.peerMarks }

// Space returns where the rail's next bytes should be read to. Filled must
// follow, before any other use of the channel.
func (l *Rail) Space() []byte {
	if space := l.SinkSpace(); space != nil {
		return space
	}
	if l.buffer == nil {
		l.buffer = l.channel.pool.chunk(chunkSize)
	}
	space := l.buffer.data[l.buffer.used:]
	if l.wanted > 0 || l.piece == nil && len(l.channel.bodies) > 0 {
		return space[:min(len(space), l.wanted+lookAhead)]
	}
	return space
}

// SinkSpace returns Space if that lies in a sink, and otherwise nil. Filled need not follow at
// once: meanwhile the channel may be used, but neither take input nor fail, and the rail must stay.
func (l *Rail) SinkSpace() []byte {
	if !l.direct() {
		return nil
	}
	return l.piece.body.memory[l.position:l.piece.end]
}

func (l *Rail) direct() bool {
	p := l.piece
	return p != nil && l.buffer == nil && l.position == p.stored && p.body.memory != nil
}

// Filled takes n bytes that were read into Space, and delivers what they
// complete. After ErrSuspended the rail must be removed, and after any other error the channel can only fail.
func (l *Rail) Filled(n int) error {
	if l.direct() {
		l.piece.stored += n
		l.advance(n)
		return nil
	}
	buffer := l.buffer
	if n > 0 {
		rest, err := l.consume(buffer.data[:buffer.used+n])
		if err != nil {
			return err
		}
		if len(rest) < buffer.used+n {
			copy(buffer.data, rest)
		}
		buffer.used = len(rest)
	}
	if buffer.used == 0 {
		l.dropInput()
	}
	return nil
}

// OwesOutput reports whether input may have left the channel with more to send than an open batch.
func (l *Rail) OwesOutput() bool {
	c := l.channel
	return l.owesAck || !c.batches.Empty() || !c.pieces.Empty() || !c.uncut.Empty()
}

func (l *Rail) dropInput() {
	if l.buffer != nil {
		l.channel.pool.putChunk(l.buffer)
		l.buffer = nil
	}
}

// consume returns the end of data that cannot be used yet.
func (l *Rail) consume(data []byte) (rest []byte, err error) {
	l.wanted = 0
	for len(data) > 0 {
		var n int
		if p := l.piece; p != nil {
			n = p.store(data[:min(len(data), p.end-l.position)], l.position)
			l.advance(n)
		} else if n, err = l.begin(data); err != nil {
			return nil, err
		}
		if n == 0 {
			break
		}
		data = data[n:]
	}
	return data, nil
}

// begin takes a whole packet, or just the head of a piece, or nothing.
func (l *Rail) begin(data []byte) (int, error) {
	var h head
	if whole, err := h.parse(data); !whole {
		return 0, err
	}
	c := l.channel
	l.peerMarks = h.flags&marked != 0
	if err := c.acknowledge(h.acknowledged); err != nil {
		return 0, err
	}
	switch h.kind {
	case kindBatch:
		end := headSize + h.length
		if end > len(data) {
			l.wanted = end - len(data)
			return 0, nil
		}
		err := c.takeBatch(&h, data[headSize:end], l)
		l.owesAck = l.owesAck || h.flags&wantsAck != 0
		return end, err
	case kindPiece:
		p, err := c.findPiece(&h)
		if err != nil {
			return 0, err
		}
		l.piece, l.position, l.timed = p, p.start, h.flags&wantsAck != 0
		return pieceHeadSize, nil
	case kindSuspend:
		return 0, ErrSuspended
	case kindAck:
		l.offered = l.offered || h.flags&offersSuspension != 0
		if h.sequence == l.confirmed {
			return headSize, nil
		}
		return headSize, l.confirm(h.sequence, c.pool.now())
	}
	return 0, ErrGoodbye
}

// advance moves past n bytes of the piece.
func (l *Rail) advance(n int) {
	p := l.piece
	if l.position += n; l.position < p.end {
		return
	}
	l.piece = nil
	l.channel.finish(p, l)
	if l.timed {
		l.timedIn += uint64(p.end - p.start)
		l.owesAck = true
	}
}
