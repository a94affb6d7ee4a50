package ofi

import (
	"fmt"

	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
)

// A transfer is RDMA that this process starts, between a range of a local body and
// the peer's memory. It is cut into accesses.
type transfer struct {
	kind   fabric.Kind
	remote fabric.Remote // of the byte at offset

	// The body is memory, or else the source of a write or the sink of a read.
	memory       []byte
	source       transport.Source
	sink         transport.Sink
	offset, size int

	issued, ended int
	done          transport.Completion
}

type transfers struct {
	waiting    transport.Queue[*transfer] // not wholly issued
	unfinished map[*transfer]bool
	accesses   int // issued and not ended
}

// maxAccesses bounds what one peer has in the provider.
const maxAccesses = 64

func (l *link) transferring() bool { return len(l.unfinished) > 0 }

func (l *link) start(m *transfer) {
	t := l.transport
	l.keepWatch()
	if l.cause != nil {
		t.inPoll(func() { m.done.Completed(l.cause) })
		return
	}
	if l.unfinished == nil {
		l.unfinished = map[*transfer]bool{}
	}
	l.unfinished[m] = true
	l.waiting.Push(m)
	// Outside Poll, m's body is memory. Those before it might have to be packed.
	if !t.polling && l.waiting.Len() == 1 {
		l.issueTransfers()
	}
	if l.busy() {
		l.markPending()
	}
}

func (l *link) issueTransfers() {
	for l.waiting.Len() > 0 && l.accesses < maxAccesses && l.postReady() {
		m := l.waiting.Peek()
		o := l.nextAccess(m)
		if o == nil {
			return
		}
		o.transfer, o.offset, o.Remote = m, m.offset+m.issued, m.remote.Plus(int64(m.issued))
		if m.issued += len(o.Memory); m.issued == m.size {
			l.waiting.Pop()
		}
		l.accesses++
		l.ready.Push(o)
		l.postReady()
	}
}

// nextAccess returns nil if it must wait for a buffer.
func (l *link) nextAccess(m *transfer) *operation {
	t := l.transport
	at, left := m.offset+m.issued, m.size-m.issued
	// Copying a few bytes costs less than registering them.
	small := left <= t.own.Mailbox
	if m.memory != nil && (!small || t.info.Modes&fabric.Local == 0) {
		memory, access := m.memory[at:][:min(left, max(t.getLimit, t.chunk))], fabric.Outgoing
		if m.kind == fabric.Read {
			access = fabric.Incoming
		}
		if registration, err := t.registry.Acquire(memory, access); err == nil {
			o := t.newOperation(m.kind, l)
			o.Memory, o.Region, o.registration = memory, registration.Region(), registration
			return o
		}
	}
	from := &t.staging
	if small {
		from = &t.sending[mailboxClass]
	}
	b := l.stage(from)
	if b == nil {
		return nil
	}
	o := t.newOperation(m.kind, l)
	o.use(b, min(left, len(b.bytes)))
	switch {
	case m.kind == fabric.Read:
	case m.memory != nil:
		copy(o.Memory, m.memory[at:])
	default:
		m.source.Pack(o.Memory, at)
	}
	return o
}

// stage returns a buffer for data that cannot travel from or to where it lies, or nil for now.
func (l *link) stage(from *pool) *buffer {
	b, err := from.take()
	if err != nil {
		l.markLost(fmt.Errorf("cannot be served: %w", err))
	}
	if b != nil {
		l.transport.counts.staged++
	}
	return b
}

func (l *link) accessEnded(o *operation) {
	m, size := o.transfer, len(o.Memory)
	switch {
	case l.ended || o.Kind == fabric.Write || o.buffer == nil:
	case m.memory != nil:
		copy(m.memory[o.offset:], o.Memory)
	default:
		m.sink.Unpack(o.Memory, o.offset)
	}
	l.accesses--
	l.transport.recycle(o)
	l.progressed()
	if m.ended += size; m.ended == m.size && !l.ended {
		delete(l.unfinished, m)
		m.done.Completed(nil)
	}
}

func (l *link) failTransfers() {
	unfinished := l.unfinished
	l.waiting, l.unfinished = transport.Queue[*transfer]{}, nil
	for m := range unfinished {
		m.done.Completed(l.cause)
	}
}
