package engine

import "math/bits"

// store recycles a process's records, so that steady traffic allocates nothing.
// What it keeps is bounded; the rest goes to the collector.
type store struct {
	operations, keptMessages int
	freeOperation            *operation
	freeMessage              *message
	freeWaiters              []*waiter
	slab                     []Request

	buffers     [bits.UintSize][][]byte // by the log of their capacity
	bufferBytes int
}

const (
	keptRecords     = 1 << 14
	keptBufferBytes = 8 << 20
	slabRequests    = 255 // with the allocator's header, one size class of 8 KiB
)

func (s *store) request() *Request {
	if len(s.slab) == 0 {
		s.slab = make([]Request, slabRequests)
	}
	r := &s.slab[0]
	s.slab = s.slab[1:]
	return r
}

func (s *store) operation() *operation {
	op := s.freeOperation
	if op == nil {
		op = new(operation)
		op.entry.Owner = op
		return op
	}
	s.freeOperation = op.nextFree
	s.operations--
	return op
}

func (s *store) recycleOperation(op *operation) {
	if s.operations == keptRecords {
		return
	}
	op.Buffer.Base, op.Combiner, op.request, op.err = nil, nil, nil, nil
	op.message, op.claim, op.allocate, op.done = nil, nil, nil, nil
	op.watchers = op.watchers[:0]
	op.nextFree, s.freeOperation = s.freeOperation, op
	s.operations++
}

func (s *store) message() *message {
	m := s.freeMessage
	if m == nil {
		m = new(message)
		m.entry.Owner = m
		return m
	}
	s.freeMessage = m.nextFree
	s.keptMessages--
	return m
}

// hold gives m room for its data.
func (s *store) hold(m *message) {
	if m.size <= len(m.small) {
		m.data = m.small[:m.size]
		return
	}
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

func (s *store) recycleMessage(m *message) {
	if room := cap(m.data); room > len(m.small) && s.bufferBytes+room <= keptBufferBytes {
		class := bits.Len(uint(room - 1))
		s.buffers[class] = append(s.buffers[class], m.data)
		s.bufferBytes += room
	}
	if s.keptMessages == keptRecords {
		return
	}
	m.data, m.from, m.sender, m.taker, m.err = nil, nil, nil, nil, nil
	m.nextFree, s.freeMessage = s.freeMessage, m
	s.keptMessages++
}
