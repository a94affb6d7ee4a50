package engine

import (
	"errors"

	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/engine/match"
	"github.com/navette-mpi/navette/internal/transport"
)

// A message is an envelope that has arrived, with its data or the way to get it.
type message struct {
	entry   match.Entry[message] `c:"shared"`
	size    int                  `c:"shared"`
	from    *peer                `c:"shared"` // nil within the process
	data    []byte               `c:"shared"` // credited, pooled and beingFetched
	small   [32]byte             `c:"shared"`
	form    form                 `c:"shared"`
	dropped bool                 // beingFetched, and nothing can receive it

	signature signature.Signature `c:"shared"`
	sendID    uint32              // remoteRTS
	fetch     fetchLinks          // remoteRTS

	// other is the send if localSend, and if beingFetched the receive that has matched.
	other *operation
}

// form says where the data of a message is.
type form uint8

const (
	credited     form = iota // here, on its sender's credit
	pooled                   // here, charged to the pool
	remoteRTS                // in another process, which has sent its RTS
	localSend                // in the buffer of a send of this process
	beingFetched             // on its way into the pool
	dataLost                 // gone, with its sender
)

var errDataLost = errors.New("its message did not arrive whole")

func (m *message) status() Status {
	return Status{Source: int(m.entry.Key.Source), Tag: int(m.entry.Key.Tag), Bytes: m.size}
}

// Recv returns when a message has arrived in t's buffer.
func (r *Rank) Recv(t *Transfer) (Status, error) {
	p := r.process
	p.lock()
	if p.inline.set(t) && r.recvInline(t.Peer) {
		s := p.inline.status()
		p.unlock()
		return s, nil
	}
	return r.recvLocked(t)
}

// recvLocked is the slow path of a blocking receive. It releases the lock.
func (r *Rank) recvLocked(t *Transfer) (Status, error) {
	p := r.process
	p.inline.into = nil // it may be large
	w := p.newWaiter(r)
	r.post(r.begin(&w.own, receiving, t))
	s, err := p.finish(w)
	p.unlock()
	return s, err
}

// release frees a message whose data was here, and the room that it took.
func (p *Process) release(m *message) {
	if m.form == credited {
		m.from.returnCredit(m.size)
	} else {
		p.pool.free += cost(m.size)
	}
	p.free.recycleMessage(m)
}

// Irecv starts a receive. With an allocator, t's buffer is unused.
func (r *Rank) Irecv(t *Transfer, allocate Allocator) *Request {
	p := r.process
	p.lock()
	request := p.free.request()
	op := r.begin(request, receiving, t)
	op.allocate = allocate
	r.post(op)
	p.unlock()
	return request
}

// StartRecv starts a receive in a request of the caller's.
func (r *Rank) StartRecv(request *Request, t *Transfer) {
	r.process.lock()
	r.post(r.begin(request, receiving, t))
	r.process.unlock()
}

// post matches a receive or a matched probe with the oldest message that it
// accepts, or queues it. It may release the lock meanwhile.
func (r *Rank) post(op *operation) {
	p := r.process
	key := op.key()
	var m *message
	if p.observed() {
		m = r.findObserved(op)
	} else if r.unexpected.Len() > 0 {
		m = r.unexpected.Find(key)
	}
	if err := r.startError(&op.Transfer); err != nil {
		p.fail(op, err)
		return
	}
	if m != nil {
		r.unexpected.Remove(&m.entry)
		p.matched(op, m)
		return
	}
	if p.lost != nil {
		if err := p.lossOf(op); err != nil {
			p.fail(op, err)
			return
		}
	}
	op.entry.Key, op.stage = key, queued
	if r.posted.Add(&op.entry); op.allocate != nil || op.role == receiving && op.Buffer.Size() > longReceive {
		p.markLong(op)
	}
	if p.observed() {
		p.emit(PostedInsert, op, 0)
	}
	if len(p.throttledPeers) > 0 {
		r.advertise(&op.Transfer)
	}
}

// takePosted returns the receive that an arriving envelope matches, or nil.
func (r *Rank) takePosted(key match.Key, size int) *operation {
	if r.process.observed() {
		return r.takeObserved(key, size)
	}
	op := r.posted.Take(key)
	if op != nil {
		op.stage = running
	}
	return op
}

// deliverEager takes a message together with its data, which it does not keep, for
// the operation that it has matched or nil. It returns false if the message had
// to be stored, and so still costs room.
func (r *Rank) deliverEager(op *operation, key match.Key, sent signature.Signature, data []byte, from *peer, form form) (consumed bool) {
	p := r.process
	if op != nil && op.role == receiving {
		op.stage = running
		p.receiveEager(op, key, sent, data)
		return true
	}
	m := p.newMessage(key, sent, len(data), from, form)
	p.free.hold(m)
	copy(m.data, data)
	r.matchOrQueue(m, op)
	return false
}

func (p *Process) newMessage(key match.Key, sent signature.Signature, size int, from *peer, form form) *message {
	m := p.free.message()
	m.entry.Key, m.signature, m.size, m.from, m.form = key, sent, size, from, form
	return m
}

// matchOrQueue gives a new message to the operation that it matched, or queues it if none did.
func (r *Rank) matchOrQueue(m *message, op *operation) {
	p := r.process
	if op != nil {
		p.matched(op, m)
		return
	}
	if r.slowPath && r.isRevoked(m) && m.form == credited || r.retired != nil && r.retired.has(Context(m.entry.Key.Context)) {
		r.drop(m)
		return
	}
	r.unexpected.Add(&m.entry)
	p.inline.rank = nil // it might let a later message overtake this one
	if r.probes == nil {
		return
	}
	for probe := r.probes.Take(m.entry.Key); probe != nil; probe = r.probes.Take(m.entry.Key) {
		p.complete(probe, m.status(), nil)
	}
}

// matched joins an operation and a message that have matched; neither is queued.
// It releases the lock meanwhile only if the sender is of this process.
func (p *Process) matched(op *operation, m *message) {
	small := m.fetch.listed && m.size <= transport.MinBody
	if p.pool.unlist(m); m.form == localSend {
		m.other.stage = running
	}
	if op.role == claiming {
		op.rank.claim(op.claim, m)
		p.complete(op, m.status(), nil)
		return
	}
	if p.audit != nil {
		p.audit.matched(op, m)
	}
	switch m.form {
	case credited, pooled:
		p.receiveEager(op, m.entry.Key, m.signature, m.data)
		p.release(m)
		return
	case remoteRTS:
		op.fit(m.entry.Key, m.signature, m.size)
		if p.sendCTS(op, m.from, m.sendID, false); small {
			p.prefetch() // or each of them would cost a round trip
		}
	case localSend:
		op.fit(m.entry.Key, m.signature, m.size)
		p.copyLocal(op, m.other)
	case beingFetched:
		m.other = op
		return
	case dataLost:
		op.status.Source = m.status().Source
		p.complete(op, Status{Source: m.status().Source, Tag: m.status().Tag}, op.attribute(m.from.lossError(errDataLost)))
	}
	p.free.recycleMessage(m)
}

func (p *Process) receiveEager(op *operation, key match.Key, sent signature.Signature, data []byte) {
	op.fit(key, sent, len(data))
	if op.size > 0 {
		op.Unpack(data[:op.size], 0)
	}
	if p.observed() {
		p.emitTransfer(op)
	}
	p.complete(op, op.status, op.err)
}
