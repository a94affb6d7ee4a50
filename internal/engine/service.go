package engine

import (
	"encoding/binary"
	"fmt"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

// A Service handles the calls made to an object of a rank, such as a window.
// Whoever makes progress runs it, so it needs nothing of the rank's program.
type Service interface {
	// Serve runs under the engine's lock, and may call only the methods of visits
	// and tickets. Unless it answers, receives or defers, the caller gets its error
	// or else an empty answer. The error of a Tell is dropped.
	Serve(v *Visit) error
}

type serviceKey struct {
	context Context
	rank    *Rank
}

type registration struct {
	service  Service
	streams  int      // that read or write the service's memory
	leaving  *Request // of Unregister, which waits for them
	exposure transport.Exposure
}

// Register makes s serve the calls to r that name a context. Calls that come
// earlier, or after Unregister, are refused.
func (r *Rank) Register(context Context, s Service) {
	p := r.process
	p.lock()
	defer p.unlock()
	if p.calls.services == nil {
		p.calls.services = map[serviceKey]*registration{}
	}
	p.calls.services[serviceKey{context, r}] = &registration{service: s}
}

// Unregister ends a service, and returns once no transport uses its memory.
func (r *Rank) Unregister(context Context) {
	p := r.process
	p.lock()
	defer p.unlock()
	key := serviceKey{context, r}
	reg := p.calls.services[key]
	if reg == nil {
		return
	}
	delete(p.calls.services, key)
	if reg.streams > 0 {
		reg.leaving = new(Request)
		r.begin(reg.leaving, external, &Transfer{}).what = "the end of other ranks' transfers"
		p.waitFor(reg.leaving)
	}
	if reg.exposure != nil && p.lifetime.Err() == nil {
		reg.exposure.Withdraw()
	}
}

// LocalService returns the service of a rank that p hosts, or nil.
func (p *Process) LocalService(context Context, e placement.Endpoint) Service {
	p.lock()
	defer p.unlock()
	if reg := p.calls.services[serviceKey{context, p.local(e)}]; reg != nil {
		return reg.service
	}
	return nil
}

// A Visit is a call as its service sees it. It and its slices are valid during Serve only.
type Visit struct {
	Source int // as in Call, and unchecked
	Head   []byte
	Data   []byte // nil if it is streamed
	Size   int    // of the data

	ticket  Ticket
	callee  *registration
	settled bool
	sink    *stream
}

// A Ticket is the right to answer a call once, from any Serve of the process.
type Ticket struct {
	process *Process
	to      *peer // nil within the process
	id      uint32
}

// Answer gives the caller a copy of data, or else err.
func (t Ticket) Answer(data []byte, err error) {
	p, h := t.process, wire.CallHeader{Kind: wire.AnswerPart, ID: t.id}
	switch {
	case t.id == 0:
	case t.to == nil:
		if q := p.calls.asked[t.id]; q != nil {
			q.store(data, 0)
			q.end(err)
		}
	case t.to.lost != nil:
	case err != nil:
		t.to.count(+1)
		text := err.Error()
		h.Kind, h.Word = wire.Refusal, uint64(fault.ClassOf(err))
		t.to.link.Send(h.Encode(&p.header), []byte(text[:min(len(text), transport.MinBody)]), false)
	default:
		for piece := t.to.path.MaxBody &^ (transport.Granule - 1); len(data) > piece; data = data[piece:] {
			t.to.link.Send(h.Encode(&p.header), data[:piece], true)
			h.Word += uint64(piece)
		}
		h.Kind = wire.Answer
		t.to.count(+1)
		t.to.link.Send(h.Encode(&p.header), data, false)
	}
}

// Asked reports whether the caller awaits an answer.
func (v *Visit) Asked() bool { return v.ticket.id != 0 }

// Answer gives the caller a copy of data.
func (v *Visit) Answer(data []byte) {
	v.settled = true
	v.ticket.Answer(data, nil)
}

// Defer leaves the answer to a later Serve. It fails once a member of s has
// died, since that may be the one who would have made the later call.
func (v *Visit) Defer(s *Scope) (Ticket, error) {
	lost := v.ticket.process.missingSender(s)
	v.settled = lost == nil
	return v.ticket, lost
}

// AnswerFrom answers with the data of a buffer, which if large is read as it leaves.
func (v *Visit) AnswerFrom(b datatype.Buffer) {
	p, to, size := v.ticket.process, v.ticket.to, b.Size()
	switch {
	case !v.Asked():
	case to == nil || size <= to.eagerLimit:
		v.Answer(p.wireForm(&Transfer{Buffer: b}, size))
	default:
		v.settled = true
		to.count(+1)
		h := wire.CallHeader{Kind: wire.Answer, ID: v.ticket.id}
		to.link.Stream(h.Encode(&p.header), v.newStream(b, size, func(error) {}))
	}
}

// Receive stores the call's data in b, which has room for it. Streamed data is
// answered for when it has all arrived.
func (v *Visit) Receive(b datatype.Buffer) error {
	if len(v.Data) == v.Size {
		return b.Unpack(v.Data, 0)
	}
	ticket := v.ticket
	v.settled, v.sink = true, v.newStream(b, v.Size, func(err error) { ticket.Answer(nil, err) })
	return nil
}

func (v *Visit) newStream(b datatype.Buffer, size int, ended func(error)) *stream {
	p, callee := v.ticket.process, v.callee
	callee.streams++
	return &stream{Buffer: b, size: size, peer: v.ticket.to, ended: func(err error) {
		ended(err)
		if callee.streams--; callee.streams == 0 && callee.leaving != nil {
			p.complete(callee.leaving.op, EmptyStatus, nil)
		}
	}}
}

// A stream is the transport.Source or transport.Sink of a call or an answer.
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
	if !wire.IsCall(header) {
		from.deliverControl(header, body)
	} else if err := from.deliverCall(header, body); err != nil {
		from.Lost(fmt.Errorf("protocol error: %w", err))
	}
}

func (from *peer) deliverCall(header, body []byte) error {
	p := from.process
	var h wire.CallHeader
	if err := h.Parse(header); err != nil || from.lost != nil || p.failure != nil {
		return err
	}
	switch h.Kind {
	case wire.CallPart:
		if p.calls.partial == nil {
			p.calls.partial = map[*peer][]byte{}
		}
		p.calls.partial[from] = append(p.calls.partial[from], body...)
		return nil
	case wire.Call:
		_, err := p.serveCall(from, &h, from.wholeBody(body), 0)
		return err
	}
	return from.heardAnswer(&h, body)
}

// wholeBody returns the body of a call that ends with last.
func (from *peer) wholeBody(last []byte) []byte {
	partial := from.process.calls.partial
	if len(partial) == 0 || partial[from] == nil {
		return last
	}
	defer delete(partial, from)
	return append(partial[from], last...)
}

// landCall is Land for a call or an answer.
func (from *peer) landCall(header []byte, size int) transport.Sink {
	var h wire.CallHeader
	var sink *stream
	err := h.Parse(header)
	switch {
	case err != nil:
	case h.Kind == wire.Call:
		sink, err = from.process.serveCall(from, &h, from.wholeBody(nil), size)
	case h.Kind == wire.Answer:
		sink = from.landAnswer(&h, size)
	default:
		err = wire.ErrMalformed
	}
	if err != nil {
		from.Lost(fmt.Errorf("protocol error: %w", err))
	}
	if sink == nil {
		return nil
	}
	return sink
}

// serveCall hands a call to its service, and returns where its streamed bytes go, if any.
func (p *Process) serveCall(from *peer, h *wire.CallHeader, body []byte, streamed int) (*stream, error) {
	headSize, n := binary.Uvarint(body)
	if n <= 0 || headSize > uint64(len(body)-n) {
		return nil, wire.ErrMalformed
	}
	if from != nil {
		from.count(-1)
	}
	v, end := &p.calls.visit, n+int(headSize)
	*v = Visit{Source: int(h.Source), Head: body[n:end], Data: body[end:], Size: len(body) - end, ticket: Ticket{p, from, h.ID}}
	if streamed > 0 {
		v.Data, v.Size = nil, streamed
	}
	var err error
	if v.callee = p.calls.services[serviceKey{Context(h.Word), p.destination(h.Dest)}]; v.callee != nil {
		err = v.callee.service.Serve(v)
	} else {
		err = fault.New(fault.Other, "world rank %d has freed the object, or has not made it yet", h.Dest)
	}
	if !v.settled {
		v.ticket.Answer(nil, err)
	}
	return v.sink, nil
}
