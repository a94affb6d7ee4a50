package gateway

import "github.com/navette-mpi/navette/internal/wan/circuit"

type block struct {
	next       *block
	start, end int
	data       []byte
}

// A blockPool makes forwarding leave no garbage, so that the heap is no larger
// than the windows.
type blockPool struct {
	idle   *block
	used   int
	needed bool // since the last trim
}

func (p *blockPool) get() *block {
	p.used, p.needed = p.used+1, true
	b := p.idle
	if b == nil {
		return &block{data: make([]byte, circuit.MaxBody)}
	}
	p.idle, b.next, b.start, b.end = b.next, nil, 0, 0
	return b
}

func (p *blockPool) put(b *block) {
	p.used--
	p.idle, b.next = b, p.idle
}

// trim drops the idle blocks if none was needed since the last call.
func (p *blockPool) trim() {
	if !p.needed {
		p.idle = nil
	}
	p.needed = false
}

// A queue holds bytes, first in, first out.
type queue struct{ first, last *block }

func (q *queue) isEmpty() bool { return q.first == nil }

func (q *queue) push(pool *blockPool, data []byte) {
	for len(data) > 0 {
		if q.first == nil {
			q.first = pool.get()
			q.last = q.first
		} else if q.last.end == len(q.last.data) {
			q.last.next = pool.get()
			q.last = q.last.next
		}
		n := copy(q.last.data[q.last.end:], data)
		q.last.end += n
		data = data[n:]
	}
}

// front returns the oldest bytes that lie in one piece.
func (q *queue) front() []byte { return q.first.data[q.first.start:q.first.end] }

// pop drops n bytes of the front.
func (q *queue) pop(pool *blockPool, n int) {
	b := q.first
	if b.start += n; b.start == b.end {
		q.first = b.next
		pool.put(b)
	}
}
