package engine

import "math/bits"

// freeLists recycles a process's records, so that steady traffic allocates nothing.
// What it keeps is bounded; the rest goes to the collector.
type freeLists struct {
	operations  []*operation
	messages    []*message
	requests    []*Request
	freeWaiters []*waiter
	slab        *[slabRequests]Request
	slabLeft    int
	kept        int // how many records of each kind

	buffers     [bits.UintSize][][]byte // by the log of their capacity
	bufferBytes int
}

const (
	keptRecords     = 1 << 14 // and one for each rank, since all may wait at once
	keptBufferBytes = 8 << 20
	slabRequests    = 204 // with the allocator's header, one size class of 8 KiB
)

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
	op.entry.Owner = op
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
	m.entry.Owner = m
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

func (s *freeLists) recycleMessage(m *message) {
	if room := cap(m.data); room > len(m.small) && s.bufferBytes+room <= keptBufferBytes {
		class := bits.Len(uint(room - 1))
		s.buffers[class] = append(s.buffers[class], m.data)
		s.bufferBytes += room
	}
	m.data, m.other, m.dropped = nil, nil, false
	if len(s.messages) < s.kept {
		s.messages = append(s.messages, m)
	}
}
