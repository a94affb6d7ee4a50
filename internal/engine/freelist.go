package engine

import (
	"math"
	"math/bits"
)

// freeLists recycles a process's records, so that steady traffic allocates nothing.
// What it keeps is bounded; the rest goes to the collector.
type freeLists struct {
	operations  []*operation `c:"shared"`
	messages    []*message   `c:"shared"`
	requests    []*Request
	freeWaiters []*waiter
	slab        *[slabRequests]Request
	slabLeft    int
	kept        int // how many records of each kind

	// C moves pointers to operations and messages unseen by the collector. In a C
	// program all are therefore kept, and held here too.
	sharedWithC bool
	immortal    []any

	buffers     [bits.UintSize][][]byte // by the log of their capacity
	bufferBytes int                     `c:"shared"`
	keptBytes   int
}

const (
	keptRecords     = 1 << 14 // and one for each rank, since all may wait at once
	keptBufferBytes = 8 << 20
	slabRequests    = 204 // with the allocator's header, one size class of 8 KiB
)

func newFreeLists(config Config, ranks int) freeLists {
	if config.SharedWithC {
		return freeLists{kept: math.MaxInt, keptBytes: keptBufferBytes, sharedWithC: true}
	}
	if config.Model != nil { // where all ranks have the records and buffers of a whole exchange at once
		const recordsPerRank = 16
		return freeLists{kept: keptRecords + recordsPerRank*ranks, keptBytes: keptBufferBytes + ranks*(creditPerRank/8)}
	}
	return freeLists{kept: keptRecords + ranks, keptBytes: keptBufferBytes}
}

func (s *freeLists) adopt(record any) {
	if s.sharedWithC {
		s.immortal = append(s.immortal, record)
	}
}

func (s *freeLists) request() *Request {
	if last := len(s.requests) - 1; last >= 0 {
		r := s.requests[last]
		s.requests = s.requests[:last]
		return r
	}
	if s.slabLeft == 0 {
		s.slab, s.slabLeft = new([slabRequests]Request), slabRequests
	}
	s.slabLeft--
	return &s.slab[slabRequests-1-s.slabLeft]
}

// pop returns the last of some free records, or a new one.
func pop[T any](free *[]*T) *T {
	last := len(*free) - 1
	if last < 0 {
		return new(T)
	}
	record := (*free)[last]
	*free = (*free)[:last]
	return record
}

func (s *freeLists) operation() *operation {
	op := pop(&s.operations)
	if op.entry.Owner == nil {
		op.entry.Owner = op
		s.adopt(op)
	}
	return op
}

func (s *freeLists) recycleOperation(op *operation) {
	op.Buffer.Base, op.allocate, op.err, op.watchers = nil, nil, nil, op.watchers[:0]
	if len(s.operations) < s.kept {
		s.operations = append(s.operations, op)
	}
}

func (s *freeLists) message() *message {
	m := pop(&s.messages)
	if m.entry.Owner == nil {
		m.entry.Owner = m
		s.adopt(m)
	} else if cap(m.data) > len(m.small) { // C has left its buffer with it
		s.bufferBytes -= cap(m.data)
		s.recycleBuffer(m)
	}
	return m
}

// hold gives m room for its data.
func (s *freeLists) hold(m *message) {
	if m.size <= len(m.small) {
		m.data = m.small[:m.size]
	} else {
		s.holdLarge(m)
	}
}

func (s *freeLists) holdLarge(m *message) {
	class := bits.Len(uint(m.size - 1))
	kept := s.buffers[class]
	if len(kept) == 0 {
		m.data = make([]byte, m.size, 1<<class)
		return
	}
	last := len(kept) - 1
	m.data, kept[last], s.buffers[class] = kept[last][:m.size], nil, kept[:last]
	s.bufferBytes -= 1 << class
}

func (s *freeLists) recycleBuffer(m *message) {
	if room := cap(m.data); room > len(m.small) && s.bufferBytes+room <= s.keptBytes {
		class := bits.Len(uint(room - 1))
		s.buffers[class] = append(s.buffers[class], m.data)
		s.bufferBytes += room
	}
	m.data = nil
}

func (s *freeLists) recycleMessage(m *message) {
	s.recycleBuffer(m)
	m.other, m.dropped = nil, false
	if len(s.messages) < s.kept {
		s.messages = append(s.messages, m)
	}
}
