package engine

import (
	"github.com/navette-mpi/navette/internal/datatype"
	"github.com/navette-mpi/navette/internal/engine/match"
	"github.com/navette-mpi/navette/internal/placement"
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
)

// An Event is one such step. RequestNotify has only Kind and Request, and comes
// each time a wait or test returns the request.
type Event struct {
	Kind    EventKind
	Rank    *Rank
	Request *Request // identifies the operation; nil for a message alone
	Context Context
	Source  int                // the sender's rank in the communicator, or AnySource
	Peer    placement.Endpoint // as in Transfer
	Tag     int
	Send    bool
	Buffer  datatype.Buffer
	Bytes   int
}

// An Observer sees the events of a process. It runs under the engine's lock and must not call it.
type Observer interface{ Observe(Event) }

// SetObserver replaces the observer. With nil, events cost one comparison each.
func (p *Process) SetObserver(o Observer) {
	p.lock()
	defer p.unlock()
	p.observer = o
	p.reconsider()
}

func (p *Process) emit(kind EventKind, op *operation, bytes int) {
	if op.role == fetching || op.role == external || op.role == probing {
		return
	}
	p.observer.Observe(Event{
		Kind: kind, Rank: op.rank, Request: op.request, Context: op.Context, Source: op.Source,
		Peer: op.Peer, Tag: op.Tag, Send: op.role == sending, Buffer: op.Buffer, Bytes: bytes,
	})
}

func (r *Rank) emitMessage(kind EventKind, key match.Key, bytes int) {
	r.process.observer.Observe(Event{
		Kind: kind, Rank: r, Context: Context(key.Context), Source: int(key.Source), Tag: int(key.Tag), Bytes: bytes,
	})
}

func (p *Process) emitNotify(request *Request) {
	p.observer.Observe(Event{Kind: RequestNotify, Request: request})
}

// emitTransfer reports data that moved in one piece.
func (p *Process) emitTransfer(op *operation, bytes int) {
	if bytes > 0 {
		p.emit(TransferBegin, op, bytes)
		p.emit(TransferEnd, op, bytes)
	}
}

func (op *operation) emitPiece(bytes int) {
	if op.stage == streaming && op.rank.process.observer != nil {
		op.rank.process.emit(TransferContinue, op, bytes)
	}
}

// emitPosting reports a new receive, which has found the message m or nil.
func (p *Process) emitPosting(op *operation, m *message) {
	p.emit(RequestActivate, op, op.Buffer.Size())
	p.emit(UnexpectedSearchBegin, op, 0)
	if m != nil {
		p.emit(RequestMatchUnexpected, op, m.size)
		op.rank.emitMessage(UnexpectedRemove, m.entry.Key, m.size)
	}
	p.emit(UnexpectedSearchEnd, op, 0)
}

func (r *Rank) emitProbe(key match.Key, m *message, claims bool) {
	r.emitMessage(UnexpectedSearchBegin, key, 0)
	if m != nil && claims {
		r.emitMessage(UnexpectedRemove, m.entry.Key, m.size)
	}
	r.emitMessage(UnexpectedSearchEnd, key, 0)
}

// emitArrival reports a new envelope, which has matched the receive op or nil.
func (r *Rank) emitArrival(key match.Key, bytes int, op *operation) {
	r.emitMessage(MessageArrived, key, bytes)
	r.emitMessage(PostedSearchBegin, key, bytes)
	if op != nil {
		r.process.emit(PostedRemove, op, bytes)
		r.process.emit(MessageMatchPosted, op, bytes)
	} else {
		r.emitMessage(UnexpectedInsert, key, bytes)
	}
	r.emitMessage(PostedSearchEnd, key, bytes)
}
