package engine

import (
	"cmp"
	"errors"

	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

// A rendezvous would leave a long link empty for a round trip. So there a copy of the
// message's first bytes, its eager part, goes ahead of the RTS, as far as credit reaches.
// The CTS says how much the receiver has, and the Data brings the rest, if there is any.
// A standard send that has gone whole is complete.

var errBadEagerPart = errors.New("an eager part exceeds its credit, or comes twice")

func (c *Conn) far() bool { return c.path.Latency >= farLatency }

// sendEagerPart returns the part, or nil. It leaves some credit to small messages.
func (p *Process) sendEagerPart(op *operation, to *peer) []byte {
	if !to.far() || op.Conn != nil || op.size <= p.pool.eagerLimit || p.audit != nil || p.loopback != nil {
		return nil
	}
	size := min(op.size, (to.credit-to.firstAllowance()/4-cost(0))&^(transport.Granule-1))
	if size < transport.MinBody {
		return nil
	}
	to.credit -= cost(size)
	part := make([]byte, size)
	op.Buffer.Pack(part, 0)
	h := wire.Header{Kind: wire.EagerPart, SendID: op.id}
	to.link.Stream(h.Encode(&p.header), ownBytes(part))
	return part
}

// ownBytes is a transport.Source that nobody waits for.
type ownBytes []byte

func (b ownBytes) Len() int                    { return len(b) }
func (b ownBytes) Bytes() []byte               { return b }
func (b ownBytes) Pack(dst []byte, offset int) { copy(dst, b[offset:]) }
func (b ownBytes) Release(error)               {}

// A sentRest is the transport.Source of what follows an eager part.
type sentRest struct {
	*operation
	start int
}

func (r sentRest) Len() int                    { return r.size - r.start }
func (r sentRest) Bytes() []byte               { return r.bytesFrom(r.start) }
func (r sentRest) Pack(dst []byte, offset int) { r.operation.Pack(dst, r.start+offset) }

func (op *operation) bytesFrom(start int) []byte {
	if whole := op.Bytes(); whole != nil {
		return whole[start:]
	}
	return nil
}

// eagerParts are those that a peer has sent.
type eagerParts struct {
	unanswered map[uint32]*eagerPart // by send ID
	restDue    map[uint32]*eagerPart // by receive ID, until the Data begins
}

// An eagerPart is the transport.Sink of one. It may land before or after the rest.
type eagerPart struct {
	from *peer
	data []byte // nil once its credit is returned
	err  error

	op   *operation // the receive, if one has matched
	used int        // of data

	landed, answered bool
	holdsReceive     bool // op is streaming, so nothing else ends it
	restDue          bool
}

func (from *peer) landEagerPart(sendID uint32, size int) transport.Sink {
	parts := &from.parts
	if size > from.allowance || parts.unanswered[sendID] != nil {
		from.protocolError(errBadEagerPart)
		return nil
	}
	if parts.unanswered == nil {
		parts.unanswered, parts.restDue = map[uint32]*eagerPart{}, map[uint32]*eagerPart{}
	}
	part := &eagerPart{from: from, data: make([]byte, size)}
	parts.unanswered[sendID] = part
	return part
}

// sizeOf returns that of an RTS's eager part, or 0.
func (parts *eagerParts) sizeOf(sendID uint32) int {
	if part := parts.unanswered[sendID]; part != nil {
		return len(part.data)
	}
	return 0
}

// answer follows the answer to an RTS, and gives its eager part, if any, to the receive or with nil to nobody.
func (parts *eagerParts) answer(sendID uint32, op *operation) {
	part := parts.unanswered[sendID]
	if part == nil {
		return
	}
	delete(parts.unanswered, sendID)
	if part.answered = true; op != nil && op.size > 0 {
		part.op, part.used, part.restDue = op, min(len(part.data), op.size), op.size > len(part.data)
		if part.holdsReceive = !part.restDue; part.restDue {
			parts.restDue[op.id] = part
		} else {
			op.beginStream()
		}
	}
	part.advance()
}

// sinkOf returns where the Data for a receive lands, or nil if its size is wrong.
func (parts *eagerParts) sinkOf(op *operation, size int) transport.Sink {
	switch part := parts.restDue[op.id]; {
	case part == nil && size == op.size:
		return op
	case part != nil && size == op.size-part.used:
		delete(parts.restDue, op.id)
		part.holdsReceive = true
		return landingRest{part}
	}
	return nil
}

// heldCredit is that of the parts that wait for a receive.
func (parts *eagerParts) heldCredit() (sum int) {
	for _, part := range parts.unanswered {
		if part.landed {
			sum += cost(len(part.data))
		}
	}
	return sum
}

func (e *eagerPart) Bytes() []byte                 { return e.data }
func (e *eagerPart) Unpack(src []byte, offset int) { copy(e.data[offset:], src) }

func (e *eagerPart) Landed(err error) {
	e.landed, e.err = true, cmp.Or(e.err, err)
	e.advance()
}

func (e *eagerPart) advance() {
	if !e.landed || !e.answered {
		return
	}
	if data := e.data; data != nil {
		failed := !e.holdsReceive && (e.from.lost != nil || e.from.process.failure != nil) // and op has ended with that
		if e.data = nil; e.op != nil && e.err == nil && !failed {
			e.op.Unpack(data[:e.used], 0)
		}
		e.from.returnCredit(len(data))
	}
	if e.holdsReceive && !e.restDue {
		e.op.Landed(e.err)
	}
}

// A landingRest is the transport.Sink of what follows an eager part.
type landingRest struct{ part *eagerPart }

func (r landingRest) Bytes() []byte                 { return r.part.op.bytesFrom(r.part.used) }
func (r landingRest) Unpack(src []byte, offset int) { r.part.op.Unpack(src, r.part.used+offset) }

func (r landingRest) Landed(err error) {
	r.part.restDue, r.part.err = false, cmp.Or(r.part.err, err)
	r.part.advance()
}

// lendForEagerParts follows a message that a long link has had to wait for. The next one like it should not.
func (p *Process) lendForEagerParts(from *peer, size int) {
	if !from.far() || size <= p.pool.eagerLimit || p.audit != nil || p.loopback != nil {
		return
	}
	for before := -1; from.allowance > before && (before < 0 || from.allowance/2 < size); {
		before = from.allowance
		p.growAllowance(from)
	}
}
