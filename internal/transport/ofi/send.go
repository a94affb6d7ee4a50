package ofi

import (
	"time"

	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
)

// An outbox takes a record through three stages, each in order: into the open
// packet; into the backlog, to wait for credit and a buffer; and, numbered, into
// the queue of operations that the provider has yet to take.
type outbox struct {
	open    packet
	backlog transport.Queue[packet]
	ready   transport.Queue[*operation]

	sent, acked uint32 // numbered packets
	asked       uint32 // the value of sent when an acknowledgement was last asked for
	askDue      bool
	burst       int // the last burst in which a packet left
}

// A packet lies in a buffer if it is sure to leave next, and else on the heap.
type packet struct {
	bytes  []byte
	class  class
	buffer *buffer
}

// Send implements transport.Link.
func (l *link) Send(header, body []byte, more bool) {
	l.transport.endIdleness()
	l.transport.counts.frames[l.classOf(len(body))]++
	l.add(record{frame, header, body})
	l.leave(more)
}

func (l *link) classOf(body int) class {
	if body <= l.agreed.Mailbox {
		return mailboxClass
	}
	return poolClass
}

// add appends a record to what is to be sent.
func (l *link) add(r record) {
	if l.cause != nil {
		return
	}
	if r.size() > cap(l.open.bytes)-len(l.open.bytes) {
		l.makeRoom(l.classOf(len(r.body)))
	}
	l.open.bytes = r.appendTo(l.open.bytes)
}

func (l *link) makeRoom(c class) {
	old := l.open
	if old.bytes != nil && c == poolClass && len(old.bytes) <= headSize+piggybackSize {
		l.openPacket(c)
		l.open.bytes = append(l.open.bytes, old.bytes[headSize:]...)
		old.buffer.release()
		return
	}
	if old.bytes != nil {
		l.backlog.Push(old)
		l.open = packet{}
		l.flush()
	}
	l.openPacket(c)
}

func (l *link) openPacket(c class) {
	size := l.agreed.packetSize(c)
	l.open = packet{class: c}
	l.keepWatch()
	if l.backlog.Len()+l.ready.Len() == 0 && l.hasCredit() {
		l.open.buffer, _ = l.transport.sending[c].take()
	}
	if l.open.buffer != nil {
		l.open.bytes = l.open.buffer.bytes[:headSize:size]
	} else {
		l.open.bytes = make([]byte, headSize, size)
	}
}

// tell adds a record of the protocol, from inside Poll.
func (l *link) tell(kind recordKind, n descriptor, body []byte) {
	header := n.encode()
	l.add(record{kind, header[:], body})
	l.markPending()
}

// leave sees to it that the records added so far are sent. Those of one Poll share
// a packet, and so do those of a burst between two polls, but for its first.
// With more set, those of a Poll wait for the next, to ride with the program's reply.
func (l *link) leave(more bool) {
	t := l.transport
	switch {
	case l.cause != nil:
		return
	case more && t.polling && l.open.class == mailboxClass:
		t.holding = append(t.holding, l)
		t.pushSoon()
		return
	case l.open.class == poolClass || !t.polling && (!more || l.burst != t.burst):
		// A large packet that has left already spares the push its timer, whose wake-ups cost more than a look.
		large := l.open.class == poolClass
		l.burst = t.burst
		if l.flush(); (l.unsent() || large) && !more && !t.polling && t.reap() {
			l.flush()
		}
	}
	if l.unsent() {
		l.markPending()
	}
	if !t.polling && t.needsPush() {
		t.pushSoon()
	}
}

func (l *link) hasCredit() bool { return int(l.sent-l.acked) < l.agreed.Credits }

func (l *link) unsent() bool { return l.open.bytes != nil || l.backlog.Len()+l.ready.Len() > 0 }

// settled reports whether the peer has all records.
func (l *link) settled() bool { return l.acked == l.sent && !l.unsent() }

// flush posts what it can. A packet that cannot leave stays open, and gathers more.
func (l *link) flush() {
	for l.postReady() && l.hasCredit() {
		next := &l.open
		if l.backlog.Len() > 0 {
			next = l.backlog.Front()
		}
		if next.bytes == nil || !l.number(next) {
			break
		}
		if *next = (packet{}); next != &l.open {
			l.backlog.Pop()
		}
	}
	if (l.ackDue || l.askDue) && l.known && l.cause == nil && l.ready.Len() == 0 {
		if o := l.barePacket(0); o != nil {
			l.ready.Push(o)
			l.postReady()
		}
	}
}

// number makes a packet ready, if there is a buffer for it.
func (l *link) number(p *packet) bool {
	if p.buffer == nil {
		if p.buffer, _ = l.transport.sending[p.class].take(); p.buffer == nil {
			return false
		}
		copy(p.buffer.bytes, p.bytes)
	}
	l.ready.Push(l.stamp(p.buffer, len(p.bytes), p.class, numbered))
	l.sent++
	return true
}

// barePacket returns the operation that sends a head alone, or nil if there is no buffer.
func (l *link) barePacket(flags uint32) *operation {
	b, _ := l.transport.sending[mailboxClass].take()
	if b == nil {
		return nil
	}
	if l.askDue {
		flags, l.askDue, l.asked = flags|wantsAck, false, l.sent
	}
	return l.stamp(b, headSize, mailboxClass, flags)
}

func (l *link) stamp(b *buffer, size int, c class, flags uint32) *operation {
	t := l.transport
	head{flags, t.identity.Self.Index, l.ownToken, l.sent, l.received}.encode(b.bytes)
	l.told, l.ackDue = l.received, false
	t.counts.packets++
	o := t.newOperation(fabric.Send, l)
	o.Tag = uint64(c)
	o.use(b, size)
	return o
}

// askOnce asks the peer to acknowledge all that is sent, unless that was done.
func (l *link) askOnce() {
	l.askDue = l.askDue || l.asked != l.sent && l.acked != l.sent && !l.unsent()
	l.flush()
	if l.unsent() {
		l.list()
	}
}

func (l *link) dropUnsent() {
	l.backlog.Push(l.open)
	l.open = packet{}
	for l.backlog.Len() > 0 {
		l.backlog.Pop().buffer.release()
	}
	for l.ready.Len() > 0 {
		l.transport.drop(l.ready.Pop())
	}
}

// postGoodbye tries once. A peer that misses it finds out by its own watch.
func (l *link) postGoodbye() {
	t := l.transport
	if !l.known {
		return
	}
	if o := l.barePacket(goodbye); o != nil {
		o.replayed = true
		if t.goodbyes++; t.fabric.Post(&o.Op) != nil {
			t.sent(o)
		}
	}
}

// goodbyePatience is how long Close lets the provider work on goodbyes.
const goodbyePatience = 100 * time.Millisecond

func (t *Transport) sayGoodbye() {
	for _, l := range t.links {
		if l.cause == nil {
			l.postGoodbye()
		}
	}
	for start := time.Now(); t.goodbyes > 0 && time.Since(start) < goodbyePatience; {
		if !t.reap() {
			time.Sleep(50 * time.Microsecond)
		}
	}
}
