package engine

import (
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine/match"
)

// EventKind is a step in the life of a request or a message, numbered as in PERUSE.
type EventKind uint8

// The events.
const (
	RequestActivate EventKind = iota
	RequestMatchUnexpected
	PostedInsert
	PostedRemove
	TransferBegin
	TransferContinue
	TransferEnd
	RequestComplete
	RequestNotify
	MessageArrived
	UnexpectedInsert
	UnexpectedRemove
	MessageMatchPosted
	PostedSearchBegin
	PostedSearchEnd
	UnexpectedSearchBegin
	UnexpectedSearchEnd
	EventKinds // how many there are
)

// An Event is one such step. It is valid during Observe only.
//
// A receive has the source and tag that it asked for until it matches, and
// those of its message from then on. RequestNotify comes once, from the first
// wait or test that finds the request complete.
type Event struct {
	Kind    EventKind
	Send    bool
	Eager   bool // in TransferBegin: the data went with its envelope, since the previous event
	Rank    *Rank
	ID      uint64 // the same in all events of a request; 0 for a message alone
	Context Context
	Source  int                // the sender's rank in the communicator, or AnySource
	Peer    placement.Endpoint // as in Transfer
	Tag     int
	Buffer  datatype.Buffer
	Bytes   int    // of the message or the fragment; in a receive's RequestActivate, its room
	Mode    Mode   // of a send
	Scope   *Scope // of a request, or nil
	conn    *Conn
}

// Internal reports whether the event belongs to a step of a collective.
func (e *Event) Internal() bool { return e.Context&collectiveBit != 0 }

// Conn returns the connection that a send takes, or nil within the process. A peer's usual
// connection keeps its address, and gets its network once the peer has been found.
func (e *Event) Conn() *Conn {
	p := e.Rank.process
	if e.conn != nil || p.local(e.Peer) != nil {
		return e.conn
	}
	return &p.peerAt(e.Peer).Conn
}

// eventOf makes the process's event one of op. It returns nil for operations that have no events.
func (p *Process) eventOf(op *operation) *Event {
	if op.role != sending && op.role != receiving && op.role != claiming {
		return nil
	}
	if op.eventID == 0 {
		p.events.requests++
		op.eventID = p.events.requests
	}
	e := &p.events.current
	e.Send, e.Rank, e.ID, e.Context, e.Peer = op.role == sending, op.rank, op.eventID, op.Context, op.Peer
	e.Source, e.Tag, e.Buffer, e.conn = op.Source, op.Tag, op.Buffer, op.Conn
	e.Mode, e.Scope = op.Mode, op.Scope
	return e
}

func (p *Process) emit(kind EventKind, op *operation, bytes int) {
	if p.wants(kind) && p.eventOf(op) != nil {
		p.dispatch(kind, bytes)
	}
}

// emitMatched is emit for a send, or for a receive that has matched a message.
func (p *Process) emitMatched(kind EventKind, op *operation, source, tag, bytes int) {
	if !p.wants(kind) {
		return
	}
	if e := p.eventOf(op); e != nil {
		if !e.Send {
			e.Source, e.Tag = source, tag
		}
		p.dispatch(kind, bytes)
	}
}

func (r *Rank) emitMessage(kind EventKind, key match.Key, bytes int) {
	if r.process.wants(kind) {
		r.describeMessage(key)
		r.process.dispatch(kind, bytes)
	}
}

// describeMessage makes the process's event one of a message.
func (r *Rank) describeMessage(key match.Key) {
	e := &r.process.events.current
	e.Send, e.Rank, e.ID, e.Context, e.Peer = false, r, 0, Context(key.Context), 0
	e.Source, e.Tag, e.Buffer, e.Scope = int(key.Source), int(key.Tag), datatype.Buffer{}, nil
}

// show is for steps in a row that share the description of one event.
func (p *Process) show(kind EventKind, bytes int) {
	if p.wants(kind) {
		p.dispatch(kind, bytes)
	}
}

func (p *Process) emitActivate(op *operation) {
	op.eventID = 0
	p.emit(RequestActivate, op, op.Buffer.Size())
	if p.audit != nil {
		p.auditBegin(op)
	}
}

func (p *Process) emitMove(kind EventKind, op *operation, bytes int) {
	p.emitMatched(kind, op, op.status.Source, op.status.Tag, bytes)
}

// emitTransfer reports data that went with its envelope.
func (p *Process) emitTransfer(op *operation) {
	if op.size == 0 {
		return
	}
	if e := p.eventOf(op); e != nil {
		if e.Eager = true; !e.Send {
			e.Source, e.Tag = op.status.Source, op.status.Tag
		}
		p.show(TransferBegin, op.size)
		p.show(TransferEnd, op.size)
	}
}

// emitBegin reports the start of a body that moves apart from its envelope.
func (p *Process) emitBegin(op *operation) {
	if op.unreported, p.events.current.Eager = op.size, false; op.size > 0 {
		p.emitMove(TransferBegin, op, op.size)
	}
}

// emitPiece counts no byte twice, though a transport may read one again to resend it.
func (op *operation) emitPiece(bytes int) {
	if p := op.rank.process; op.stage == streaming && p.observed() && op.unreported > 0 {
		bytes = min(bytes, op.unreported)
		op.unreported -= bytes
		p.emitMove(TransferContinue, op, bytes)
	}
}

// emitEnd reports as one fragment whatever has moved from memory to memory, unseen by the engine.
func (p *Process) emitEnd(op *operation) {
	if op.unreported > 0 {
		p.emitMove(TransferContinue, op, op.unreported)
		op.unreported = 0
	}
	if op.size > 0 {
		p.emitMove(TransferEnd, op, op.size)
	}
}

// emitComplete follows Resolve, and leaves in the request what emitNotify needs.
func (p *Process) emitComplete(op *operation, s Status) {
	e := p.eventOf(op)
	if e == nil {
		if o := p.events.ofRequests; o != nil && op.role == external {
			o.Completed(op.request)
		}
		return
	}
	switch {
	case s.Cancelled:
		e.Bytes = 0
	case e.Send:
		e.Bytes = op.size
	default:
		e.Source, e.Tag, e.Bytes = s.Source, s.Tag, s.Bytes
	}
	if p.wants(RequestNotify) {
		if op.request.errorStatus == nil {
			op.request.errorStatus = pop(&p.events.spare)
		}
		m := op.request.errorStatus
		m.notify = *e
		m.session = p.events.session
	}
	op.eventID = 0
	p.show(RequestComplete, e.Bytes)
}

// notice follows when a wait or test has found a request complete.
func (p *Process) notice(request *Request) {
	if p.observed() {
		p.emitNotify(request)
	}
}

// emitNotify changes a request that is complete. Nobody reads that yet, unless
// they found it so while nothing was observed, which ended its session.
func (p *Process) emitNotify(request *Request) {
	if p.audit != nil {
		p.audit.auditor.Noticed(request)
	}
	if o := p.events.ofRequests; o != nil {
		o.Noticed(request)
	}
	m := request.errorStatus
	if m == nil || m.session != p.events.session {
		return
	}
	p.events.current = m.notify
	m.notify.Buffer.Base, m.notify.Scope, m.session = nil, nil, 0
	if m.err == nil && !m.cancelled && m.outcome == nil {
		request.errorStatus = nil
		if len(p.events.spare) < keptRecords {
			p.events.spare = append(p.events.spare, m)
		}
	}
	p.show(RequestNotify, p.events.current.Bytes)
}

// findObserved is the search for the message of a new receive.
func (r *Rank) findObserved(op *operation) *message {
	p := r.process
	if p.emitActivate(op); r.startError(&op.Transfer) != nil {
		return nil
	}
	p.emit(UnexpectedSearchBegin, op, 0)
	m := r.unexpected.Find(op.key())
	if m != nil {
		p.emitMatched(RequestMatchUnexpected, op, int(m.entry.Key.Source), int(m.entry.Key.Tag), m.size)
		r.emitMessage(UnexpectedRemove, m.entry.Key, m.size)
	}
	p.emit(UnexpectedSearchEnd, op, 0)
	return m
}

// peekObserved is the search of a probe.
func (r *Rank) peekObserved(key match.Key, claims bool) *message {
	r.emitMessage(UnexpectedSearchBegin, key, 0)
	m := r.unexpected.Find(key)
	if m != nil && claims {
		r.emitMessage(UnexpectedRemove, m.entry.Key, m.size)
	}
	r.emitMessage(UnexpectedSearchEnd, key, 0)
	return m
}

// takeObserved is the search for the receive of a new envelope.
func (r *Rank) takeObserved(key match.Key, bytes int) *operation {
	p := r.process
	r.describeMessage(key)
	p.show(MessageArrived, bytes)
	p.show(PostedSearchBegin, bytes)
	op := r.posted.Take(key)
	if op != nil {
		op.stage = running
		p.emitMatched(PostedRemove, op, int(key.Source), int(key.Tag), bytes)
		p.emitMatched(MessageMatchPosted, op, int(key.Source), int(key.Tag), bytes)
		r.describeMessage(key)
	} else {
		p.show(UnexpectedInsert, bytes)
	}
	p.show(PostedSearchEnd, bytes)
	return op
}
