package comm

import (
	"cmp"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

const (
	// maxPieces bounds the messages that one operation has in flight.
	maxPieces = 64
	// joinedBytes bounds a message of several partitions.
	joinedBytes = 256 << 10
)

// A stretch is consecutive partitions of the sender.
type stretch struct{ first, count int32 }

// A piece is one message in flight.
type piece struct {
	owner    *Partitioned
	exchange engine.Exchange
	transfer [1]engine.Transfer
	stretch        // empty until a receive has matched
	err      error // found under the engine's lock
}

// joined returns the most partitions in one message. Its length tells how many it has.
func (d division) joined() int {
	if d.bytes() == 0 {
		return 1
	}
	return max(joinedBytes/d.bytes(), 1)
}

// enqueue notes that a partition is to be sent.
func (p *Partitioned) enqueue(partition int32) {
	if n := len(p.queue); n > 0 && p.queue[n-1].first+p.queue[n-1].count == partition {
		p.queue[n-1].count++
	} else {
		p.queue = append(p.queue, stretch{partition, 1})
	}
}

// nextPiece returns a message that may start now, or nil. A receive takes any
// tag, so it is posted only if a message of this run is sure to come for it.
func (p *Partitioned) nextPiece() *piece {
	if p.flying == maxPieces || p.receives && p.opening || !p.receives && len(p.queue) == 0 {
		return nil
	}
	joined := p.division.joined()
	if p.receives && p.flying*joined >= p.missing {
		return nil
	}
	k := p.newPiece()
	t := &k.transfer[0]
	if p.receives {
		t.Tag, t.Buffer, t.Combiner = engine.AnyTag, datatype.BytesOf(nil), k
		return k
	}
	next := &p.queue[0]
	k.stretch = stretch{next.first, min(next.count, int32(joined))}
	if next.first, next.count = next.first+k.count, next.count-k.count; next.count == 0 && len(p.queue) == 1 {
		p.queue = p.queue[:0] // keeps its memory
	} else if next.count == 0 {
		p.queue = p.queue[1:]
	}
	each := p.buffer.Count / p.partitions
	t.Tag, t.Buffer = int(k.first)+1, p.buffer.Sub(int(k.first)*each, int(k.count)*each)
	return k
}

func (p *Partitioned) newPiece() (k *piece) {
	if last := len(p.idle) - 1; last >= 0 {
		k, p.idle = p.idle[last], p.idle[:last]
	} else {
		k = &piece{owner: p}
	}
	k.transfer[0], k.stretch, k.err = p.envelope, stretch{}, nil
	p.flying++
	return k
}

// advance starts what may start, or completes the run. It takes p.mu over from its caller.
func (p *Partitioned) advance() {
	for k := p.nextPiece(); k != nil; k = p.nextPiece() {
		p.mu.Unlock()
		k.start()
		p.mu.Lock()
	}
	if p.request == nil || p.flying > 0 || p.missing > 0 {
		p.mu.Unlock()
		return
	}
	request, status, err := p.request, engine.EmptyStatus, p.err
	if p.receives && err == nil {
		status = engine.Status{Source: p.envelope.Source, Tag: p.envelope.Tag, Bytes: p.division.partitions() * p.division.bytes()}
	}
	p.request = nil
	p.mu.Unlock()
	p.rank.Complete(request, status, err)
}

func (k *piece) start() {
	if p := k.owner; p.receives {
		p.rank.StartExchange(&k.exchange, k.transfer[:], nil, k)
	} else {
		p.rank.StartExchange(&k.exchange, nil, k.transfer[:], k)
	}
}

// Place implements engine.Placer. A message that does not fit is taken only to release its sender.
func (k *piece) Place(tag, bytes int) (_ datatype.Buffer, combined bool) {
	p := k.owner
	each, count := p.division.bytes(), 1
	if each > 0 {
		count = bytes / each
	}
	if tag < 1 || count < 1 || count > p.division.joined() || count*each != bytes || tag-1 > p.division.partitions()-count {
		k.err = fault.New(fault.Intern, "a message of %d bytes with tag %d fits no partition of its sender", bytes, tag)
		return datatype.BytesOf(nil), false
	}
	k.stretch = stretch{int32(tag - 1), int32(count)}
	offset, instance := (tag-1)*each, p.buffer.Type.Size()
	switch {
	case bytes == 0 || p.broken != nil:
		return datatype.BytesOf(nil), false
	case offset%instance == 0 && bytes%instance == 0:
		return p.buffer.Sub(offset/instance, bytes/instance), false
	}
	return datatype.Buffer{Count: bytes, Type: datatype.Byte}, true
}

// Combine stores part of a piece that begins or ends inside an instance of the receiver's datatype.
func (k *piece) Combine(src []byte, offset int) {
	p := k.owner
	k.err = cmp.Or(k.err, p.buffer.Unpack(src, int(k.first)*p.division.bytes()+offset))
}

// Continue follows the piece's message.
func (k *piece) Continue(err error) {
	p := k.owner
	p.mu.Lock()
	p.flying, p.idle = p.flying-1, append(p.idle, k)
	p.err, p.missing = cmp.Or(p.err, k.err, err), max(p.missing-int(k.count), 0)
	switch {
	case k.transfer[0].Tag == OpeningTag:
		if p.opening = false; p.receives && err == nil {
			p.learnDivision()
		}
	case !p.receives:
	case k.count == 0: // it has failed unmatched, as would all others
		p.missing = 0
	default:
		for i := range k.count {
			p.marked[k.first+i] = true
		}
	}
	p.advance()
}
