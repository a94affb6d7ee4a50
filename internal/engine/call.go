package engine

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

// A Call is addressed to a Service of some rank, in any process. Calls from one
// process are served in the order they were made. No credit bounds them, so a
// caller that sends much must wait for an answer now and then.
type Call struct {
	Service Context
	To      placement.Endpoint
	Source  int // the caller's rank in the group of the object

	Head   []byte          // says what is wanted
	Data   datatype.Buffer // follows it
	Result datatype.Buffer // takes the answer, whose size goes to the request's status
	Skip   int             // bytes of Result's wire form that come before the answer

	// Bulk lets Ask stream large Data, which the service must then Receive. It may
	// arrive after later calls, and is the engine's until the request is complete.
	Bulk bool
	// Contended says that the answer may wait for any other rank, whose loss then fails the call.
	Contended bool
	// Scope, if not nil, bars Ask when it is broken.
	Scope *Scope
	// What names the wait in reports, as in "a window's lock".
	What string
}

// calls is a process's state as a caller and a callee.
type calls struct {
	services map[serviceKey]*registration
	asked    map[uint32]*question
	lastID   uint32
	partial  map[*peer][]byte      // the body of a call that comes in several frames
	pairs    map[pairOfRanks]*peer // under a model
	visit    Visit
	body     []byte // staging
}

// A question is a call that awaits its answer, or a direct access to a peer's memory.
type question struct {
	op       *operation // whose Buffer takes the answer
	id       uint32
	to       *peer // nil within the process
	skip     int
	lent     int // buffers that a transport holds
	answered bool
	size     int
	err      error
}

// Tell makes a call that has no answer. More says that others may follow soon.
func (r *Rank) Tell(c *Call, more bool) error {
	p := r.process
	p.lock()
	defer p.unlock()
	to, err := r.callee(c.To)
	if err == nil {
		p.place(c, to, nil, more)
	}
	return err
}

// Ask makes a call, and returns the request that its answer completes.
func (r *Rank) Ask(c *Call) *Request {
	p := r.process
	p.lock()
	defer p.unlock()
	request, q := r.newQuestion(c)
	if q != nil {
		p.place(c, q.to, q, true)
	}
	return request
}

// callee returns the peer that hosts an endpoint, or nil if r's process does.
func (r *Rank) callee(e placement.Endpoint) (*peer, error) {
	if r.process.loopback != nil && e != r.endpoint {
		r.claimTurn()
		return r.process.acquaintance(r.endpoint.Rank(), e.Rank()), r.unusable()
	}
	if err := cmp.Or(r.unusable(), r.process.deathAt(e)); err != nil || r.process.local(e) != nil {
		return nil, err
	}
	to := r.process.peerAt(e)
	return to, to.lost
}

// newQuestion returns no question if the request has failed already.
func (r *Rank) newQuestion(c *Call) (*Request, *question) {
	p := r.process
	request := p.store.request()
	to, err := r.callee(c.To)
	t := Transfer{Buffer: c.Result, Context: c.Service, Peer: c.To, Scope: c.Scope}
	if err == nil && r.unusual {
		err = p.barrier(&t)
	}
	if err != nil {
		request.Resolve(EmptyStatus, err)
		return request, nil
	}
	if c.Contended {
		t.Source = AnySource
	}
	for p.calls.lastID++; p.calls.lastID == 0 || p.calls.asked[p.calls.lastID] != nil; {
		p.calls.lastID++
	}
	q := &question{op: r.begin(request, external, &t), id: p.calls.lastID, to: to, skip: c.Skip}
	q.op.what = c.What
	if p.calls.asked == nil {
		p.calls.asked = map[uint32]*question{}
	}
	p.calls.asked[q.id] = q
	return request, q
}

// contended reports whether op is a call that only another rank's program can end.
func (op *operation) contended() bool { return op.role == external && op.Source == AnySource }

// place sends a call to a peer, or serves it if to is nil.
func (p *Process) place(c *Call, to *peer, q *question, more bool) {
	h := wire.CallHeader{Kind: wire.Call, Source: int32(c.Source), Dest: int32(c.To.Rank()), Word: uint64(c.Service)}
	if q != nil {
		h.ID = q.id
	}
	if to != nil {
		to.count(+1)
	}
	body, size := append(binary.AppendUvarint(p.calls.body[:0], uint64(len(c.Head))), c.Head...), c.Data.Size()
	if to != nil && q != nil && c.Bulk && size > to.eagerLimit {
		to.sendCall(h, wire.CallPart, body, true)
		q.lent++
		to.link.Stream(h.Encode(&p.header), &stream{Buffer: c.Data, size: size, peer: to, ended: q.returned})
		return
	}
	body = slices.Grow(body, size)[:len(body)+size]
	c.Data.Pack(body[len(body)-size:], 0)
	p.calls.body = body
	if to == nil {
		_, _ = p.serveCall(nil, &h, body, 0) // well formed, having been made here
		return
	}
	to.sendCall(h, wire.Call, body, more)
	if more && to.path.Aggregates && !p.held.Load() {
		p.held.Store(true)
	}
}

// sendCall cuts a call's body into frames, of which the last has the given kind.
func (to *peer) sendCall(h wire.CallHeader, last wire.Kind, body []byte, more bool) {
	for h.Kind = wire.CallPart; len(body) > to.path.MaxBody; body = body[to.path.MaxBody:] {
		to.link.Send(h.Encode(&to.process.header), body[:to.path.MaxBody], true)
	}
	h.Kind = last
	to.link.Send(h.Encode(&to.process.header), body, more)
}

// store takes bytes of the answer.
func (q *question) store(data []byte, offset int) {
	q.size += len(data)
	if err := q.op.Buffer.Unpack(data, q.skip+offset); err != nil && q.err == nil {
		q.err = err
	}
}

// end says that no more of the answer will come.
func (q *question) end(err error) {
	p := q.op.rank.process
	if q.err == nil {
		q.err = err
	}
	q.answered = true
	delete(p.calls.asked, q.id)
	if q.lent == 0 {
		p.complete(q.op, Status{Source: AnySource, Tag: AnyTag, Bytes: q.size}, q.err)
	}
}

// returned follows the end of a transport's use of a buffer.
func (q *question) returned(err error) {
	if q.lent--; err != nil || q.answered {
		if err != nil {
			err = q.op.blame(err)
		}
		q.end(err)
	}
}

// failQuestions is failWaiting for calls.
func (p *Process) failQuestions(why func(*operation) error) {
	for _, q := range p.calls.asked {
		if err := why(q.op); err != nil {
			q.end(err)
		}
	}
}

// question returns the one that an answer is for, or nil if it has failed meanwhile.
func (from *peer) question(h *wire.CallHeader) *question {
	if q := from.process.calls.asked[h.ID]; q != nil && q.to == from {
		return q
	}
	return nil
}

func (from *peer) heardAnswer(h *wire.CallHeader, body []byte) error {
	if h.Kind != wire.AnswerPart {
		from.count(-1)
	}
	q := from.question(h)
	switch {
	case q == nil:
	case h.Kind == wire.Refusal:
		q.end(fault.New(fault.Class(h.Word), "%s", body))
	case h.Word > uint64(q.op.Buffer.Size()-q.skip):
		return wire.ErrMalformed
	default:
		if q.store(body, int(h.Word)); h.Kind == wire.Answer {
			q.end(nil)
		}
	}
	return nil
}

// landAnswer returns where a streamed answer goes, or nil.
func (from *peer) landAnswer(h *wire.CallHeader, size int) *stream {
	from.count(-1)
	q := from.question(h)
	if q == nil {
		return nil
	}
	if room := q.op.Buffer.Size() - q.skip; size > room {
		q.end(fault.New(fault.Truncate, "an answer of %d bytes does not fit a buffer of %d", size, room))
		return nil
	}
	q.lent, q.size = q.lent+1, size
	q.end(nil)
	return &stream{Buffer: q.op.Buffer, skip: q.skip, size: size, peer: from, ended: q.returned}
}

// Follow puts request in flight until leader is complete, and gives it the leader's error.
func (r *Rank) Follow(request, leader *Request) {
	p := r.process
	p.lock()
	defer p.unlock()
	op := leader.op
	if op == nil {
		_, err := leader.Result()
		request.Resolve(EmptyStatus, err)
		return
	}
	r.begin(request, external, &Transfer{Context: op.Context, Peer: op.Peer, Source: op.Source}).what = op.what
	w := &waiter{next: follower{r, request, leader}}
	w.watch(leader)
	p.background.add(w)
}

type follower struct {
	rank            *Rank
	request, leader *Request
}

func (f follower) Continue(error) {
	_, err := f.leader.Result()
	f.rank.Complete(f.request, EmptyStatus, err)
}

// Pause is for a caller that may be polling memory in a loop. It makes progress,
// and lets those run who could change that memory.
func (r *Rank) Pause() error {
	p := r.process
	p.lock()
	defer p.unlock()
	p.glance()
	p.missed()
	return r.unusable()
}
