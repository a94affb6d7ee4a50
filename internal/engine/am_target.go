package engine

import (
	"bytes"
	"encoding/binary"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

// A Handler handles the active messages to an object of a rank, such as a window.
// Whoever makes progress runs it, so it needs nothing of the rank's program.
type Handler interface {
	// Handle runs under the engine's lock, and may call only the methods of Incoming
	// and Token. Unless it replies, receives or defers, the origin gets its error
	// or else an empty reply. The error of a SendAM is dropped.
	Handle(in *Incoming) error
}

type handlerKey struct {
	context Context
	rank    *Rank
}

type registration struct {
	handler  Handler
	prompt   bool
	streams  int      // that read or write the handler's memory
	leaving  *Request // of Unregister, which waits for them
	exposure transport.Exposure
}

// Register makes s handle the messages to r that name a context. Those that come
// earlier, or after Unregister, are refused.
func (r *Rank) Register(context Context, s Handler) {
	r.register(context, &registration{handler: s, prompt: true})
}

// RegisterRare is Register for messages that can wait some milliseconds. Networks are
// not kept armed for them, which would wake a thread for each early message of the program.
func (r *Rank) RegisterRare(context Context, s Handler) {
	r.register(context, &registration{handler: s})
}

func (r *Rank) register(context Context, reg *registration) {
	p := r.process
	p.lock()
	defer p.unlock()
	p.am.handlers[handlerKey{context, r}], p.unsettled = reg, true
	if reg.prompt {
		p.am.promptHandlers++
	}
}

// Unregister ends a handler, and returns once no transport uses its memory.
func (r *Rank) Unregister(context Context) {
	p := r.process
	p.lock()
	defer p.unlock()
	key := handlerKey{context, r}
	reg := p.am.handlers[key]
	if reg == nil {
		return
	}
	if delete(p.am.handlers, key); reg.prompt {
		p.am.promptHandlers--
	}
	if reg.streams > 0 {
		reg.leaving = new(Request)
		r.begin(reg.leaving, external, &Transfer{}).what = "the end of other ranks' transfers"
		p.waitFor(reg.leaving)
	}
	if reg.exposure != nil && p.lifetime.Err() == nil {
		reg.exposure.Withdraw()
	}
}

// LocalHandler returns the handler of a rank that p hosts, or nil.
func (p *Process) LocalHandler(context Context, e placement.Endpoint) Handler {
	p.lock()
	defer p.unlock()
	if reg := p.am.handlers[handlerKey{context, p.local(e)}]; reg != nil {
		return reg.handler
	}
	return nil
}

// An Incoming is an active message as its handler sees it. It and its slices are valid during Handle only.
type Incoming struct {
	Source int // as in ActiveMessage, and unchecked
	Head   []byte
	Data   []byte // nil if it is streamed
	Size   int    // of the data

	token   Token
	target  *registration
	settled bool
	sink    *stream
}

// A Token is the right to reply to a message once, from any Handle of the process.
type Token struct {
	process *Process
	to      *peer // nil within the process
	id      uint32
}

// Reply gives the origin a copy of data, or else err.
func (t Token) Reply(data []byte, err error) {
	p, h := t.process, wire.AMHeader{Kind: wire.AMReplyPart, ID: t.id}
	switch {
	case t.id == 0:
	case t.to == nil:
		if q := p.am.pending[t.id]; q != nil {
			q.store(data, 0)
			q.end(err)
		}
	case t.to.lost != nil:
	case err != nil:
		t.to.count(+1)
		text := err.Error()
		h.Kind, h.Word = wire.AMError, uint64(fault.ClassOf(err))
		t.to.link.Send(h.Encode(&p.header), []byte(text[:min(len(text), transport.MinBody)]), false)
	default:
		for piece := t.to.path.MaxBody &^ (transport.Granule - 1); len(data) > piece; data = data[piece:] {
			t.to.link.Send(h.Encode(&p.header), data[:piece], true)
			h.Word += uint64(piece)
		}
		h.Kind = wire.AMReply
		t.to.count(+1)
		t.to.link.Send(h.Encode(&p.header), data, false)
	}
}

// WantsReply reports whether the origin awaits a reply.
func (in *Incoming) WantsReply() bool { return in.token.id != 0 }

// Reply gives the origin a copy of data.
func (in *Incoming) Reply(data []byte) {
	in.settled = true
	in.token.Reply(data, nil)
}

// Defer leaves the reply to a later Handle. It fails once a member of s has
// died, since that may be the one who would have made the later call.
func (in *Incoming) Defer(s *Scope) (Token, error) {
	lost := in.token.process.missingSender(s)
	in.settled = lost == nil
	return in.token, lost
}

// ReplyFrom replies with the data of a buffer, which if large is read as it leaves.
func (in *Incoming) ReplyFrom(b datatype.Buffer) {
	p, to, size := in.token.process, in.token.to, b.Size()
	switch {
	case !in.WantsReply():
	case to == nil || size <= to.eagerLimit:
		in.Reply(p.wireForm(&Transfer{Buffer: b}, size))
	default:
		in.settled = true
		to.count(+1)
		h := wire.AMHeader{Kind: wire.AMReply, ID: in.token.id}
		to.link.Stream(h.Encode(&p.header), in.newStream(b, size, func(error) {}).asSource())
	}
}

// Receive stores the message's data in b, which has room for it. Streamed data is
// answered for when it has all arrived.
func (in *Incoming) Receive(b datatype.Buffer) error {
	if len(in.Data) == in.Size {
		return b.Unpack(in.Data, 0)
	}
	token := in.token
	in.settled, in.sink = true, in.newStream(b, in.Size, func(err error) { token.Reply(nil, err) })
	return nil
}

func (in *Incoming) newStream(b datatype.Buffer, size int, ended func(error)) *stream {
	p, target := in.token.process, in.target
	target.streams++
	return &stream{Buffer: b, size: size, peer: in.token.to, ended: func(err error) {
		ended(err)
		if target.streams--; target.streams == 0 && target.leaving != nil {
			p.complete(target.leaving.op, EmptyStatus, nil)
		}
	}}
}

// A stream is the transport.Source or transport.Sink of a message or a reply.
type stream struct {
	datatype.Buffer
	skip  int // of a sink
	size  int
	peer  *peer
	err   error
	ended func(error)
}

func (s *stream) Len() int { return s.size }

func (s *stream) Bytes() []byte {
	if memory, ok := s.Buffer.Bytes(); ok {
		return memory[s.skip:][:s.size]
	}
	return nil
}

func (s *stream) Unpack(src []byte, offset int) {
	if err := s.Buffer.Unpack(src, s.skip+offset); err != nil && s.err == nil {
		s.err = err
	}
}

func (s *stream) Release(err error) { s.Landed(err) }

func (s *stream) Landed(err error) {
	if err != nil {
		s.err = s.peer.lostUnderway(err)
	}
	s.ended(s.err)
}

// deliverOther takes any frame but a well-formed eager one from a live peer.
func (from *peer) deliverOther(header, body []byte) {
	from.process.otherFrames++
	from.process.unsettled = true
	if !wire.IsAM(header) {
		from.deliverControl(header, body)
	} else if err := from.deliverAM(header, body); err != nil {
		from.protocolError(err)
	}
}

func (from *peer) deliverAM(header, body []byte) error {
	p := from.process
	var h wire.AMHeader
	if err := h.Parse(header); err != nil || from.lost != nil || p.failure != nil {
		return err
	}
	switch h.Kind {
	case wire.AMPart:
		p.am.partial[from] = append(p.am.partial[from], body...)
		return nil
	case wire.AMRequest:
		_, err := p.runHandler(from, &h, from.reassemble(body), 0)
		return err
	case wire.OOB:
		return from.deliverOOB(h.Word, bytes.Clone(from.reassemble(body)))
	}
	return from.handleReply(&h, body)
}

// reassemble returns the body of a message that ends with last.
func (from *peer) reassemble(last []byte) []byte {
	partial := from.process.am.partial
	if len(partial) == 0 || partial[from] == nil {
		return last
	}
	defer delete(partial, from)
	return append(partial[from], last...)
}

// landAM is Land for a message or a reply.
func (from *peer) landAM(header []byte, size int) transport.Sink {
	var h wire.AMHeader
	var sink *stream
	err := h.Parse(header)
	switch {
	case err != nil:
	case h.Kind == wire.AMRequest:
		sink, err = from.process.runHandler(from, &h, from.reassemble(nil), size)
	case h.Kind == wire.AMReply:
		sink = from.landReply(&h, size)
	default:
		err = wire.ErrMalformed
	}
	if err != nil {
		from.protocolError(err)
	}
	if sink == nil {
		return nil
	}
	return sink.asSink()
}

// runHandler hands a message to its handler, and returns where its streamed bytes go, if any.
func (p *Process) runHandler(from *peer, h *wire.AMHeader, body []byte, streamed int) (*stream, error) {
	headSize, n := binary.Uvarint(body)
	if n <= 0 || headSize > uint64(len(body)-n) {
		return nil, wire.ErrMalformed
	}
	if from != nil {
		from.count(-1)
	}
	in, end := &p.am.incoming, n+int(headSize)
	*in = Incoming{Source: int(h.Source), Head: body[n:end], Data: body[end:], Size: len(body) - end, token: Token{p, from, h.ID}}
	if streamed > 0 {
		in.Data, in.Size = nil, streamed
	}
	var err error
	if in.target = p.am.handlers[handlerKey{Context(h.Word), p.destination(h.Dest)}]; in.target != nil {
		err = in.target.handler.Handle(in)
	} else {
		err = fault.New(fault.Other, "world rank %d has freed the object, or has not made it yet", h.Dest)
	}
	if !in.settled {
		in.token.Reply(nil, err)
	}
	return in.sink, nil
}
