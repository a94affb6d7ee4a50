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

// An ActiveMessage is addressed to a Handler of some rank, in any process. Those from one
// process are handled in the order they were sent. No credit bounds them, so an
// origin that sends much must wait for a reply now and then.
type ActiveMessage struct {
	Handler Context
	To      placement.Endpoint
	Source  int // the origin's rank in the group of the object

	Head   []byte          // says what is wanted
	Data   datatype.Buffer // follows it
	Result datatype.Buffer // takes the reply, whose size goes to the request's status
	Skip   int             // bytes of Result's wire form that come before the reply

	// Bulk lets RequestAM stream large Data, which the handler must then Receive. It may
	// arrive after later messages, and is the engine's until the request is complete.
	Bulk bool
	// Contended says that the reply may wait for any other rank, whose loss then fails the message.
	Contended bool
	// Prompt has SendAM wake a target that computes at once, as others wait for the effect.
	Prompt bool
	// Scope, if not nil, bars RequestAM when it is broken.
	Scope *Scope
	// What names the wait in reports, as in "a window's lock".
	What string
}

// amState is a process's state as an origin and a target.
type amState struct {
	handlers map[handlerKey]*registration
	pending  map[uint32]*amRequest
	lastID   uint32
	partial  map[*peer][]byte      // the body of a message that comes in several frames
	pairs    map[pairOfRanks]*peer // under a model
	incoming Incoming
	body     []byte // staging

	promptHandlers int // those that are not rare
}

// An amRequest is an active message that awaits its reply, or a direct access to a peer's memory.
type amRequest struct {
	op      *operation // whose Buffer takes the reply
	id      uint32
	to      *peer // nil within the process
	skip    int
	pinned  int // buffers that a transport holds
	replied bool
	size    int
	err     error
}

// SendAM sends an active message that has no reply. More says that others may follow soon.
func (r *Rank) SendAM(m *ActiveMessage, more bool) error {
	p := r.process
	p.lock()
	defer p.unlock()
	to, err := r.targetOf(m.To)
	if err == nil {
		p.issue(m, to, nil, more)
	}
	return err
}

// RequestAM sends an active message, and returns the request that its reply completes.
func (r *Rank) RequestAM(m *ActiveMessage) *Request {
	p := r.process
	p.lock()
	defer p.unlock()
	request, q := r.newAMRequest(m)
	if q != nil {
		p.issue(m, q.to, q, true)
	}
	return request
}

// targetOf returns the peer that hosts an endpoint, or nil if r's process does.
func (r *Rank) targetOf(e placement.Endpoint) (*peer, error) {
	if r.process.loopback != nil && e != r.endpoint {
		r.claimTurn()
		return r.process.pairPeer(r.endpoint.Rank(), e.Rank()), r.unusable()
	}
	if err := cmp.Or(r.unusable(), r.process.deathAt(e)); err != nil || r.process.local(e) != nil {
		return nil, err
	}
	to := r.process.peerAt(e)
	return to, to.lost
}

// newAMRequest returns no amRequest if the request has failed already.
func (r *Rank) newAMRequest(m *ActiveMessage) (*Request, *amRequest) {
	p := r.process
	request := p.free.request()
	to, err := r.targetOf(m.To)
	t := Transfer{Buffer: m.Result, Context: m.Handler, Peer: m.To, Scope: m.Scope}
	if err == nil && r.slowPath {
		err = p.scopeError(&t)
	}
	if err != nil {
		request.Resolve(EmptyStatus, err)
		return request, nil
	}
	if m.Contended {
		t.Source = AnySource
	}
	for p.am.lastID++; p.am.lastID == 0 || p.am.pending[p.am.lastID] != nil; {
		p.am.lastID++
	}
	q := &amRequest{op: r.begin(request, external, &t), id: p.am.lastID, to: to, skip: m.Skip}
	q.op.what = m.What
	p.am.pending[q.id] = q
	return request, q
}

// contended reports whether op is a message that only another rank's program can end.
func (op *operation) contended() bool { return op.role == external && op.Source == AnySource }

// issue sends a message to a peer, or serves it if to is nil.
func (p *Process) issue(m *ActiveMessage, to *peer, q *amRequest, more bool) {
	h := wire.AMHeader{Kind: wire.AMRequest, Source: int32(m.Source), Dest: int32(m.To.Rank()), Word: uint64(m.Handler)}
	if q != nil {
		h.ID = q.id
	}
	if to != nil {
		to.count(+1)
	}
	body, size := append(binary.AppendUvarint(p.am.body[:0], uint64(len(m.Head))), m.Head...), m.Data.Size()
	if to != nil && q != nil && m.Bulk && size > to.eagerLimit {
		to.sendFragments(h, wire.AMPart, body, true)
		q.pinned++
		to.link.Stream(h.Encode(&p.header), (&stream{Buffer: m.Data, size: size, peer: to, ended: q.returned}).asSource())
		p.unsettled = true
		return
	}
	body = slices.Grow(body, size)[:len(body)+size]
	m.Data.Pack(body[len(body)-size:], 0)
	p.am.body = body
	if to == nil {
		_, _ = p.runHandler(nil, &h, body, 0) // well formed, having been made here
		return
	}
	to.sendFragments(h, wire.AMRequest, body, more && p.batch(&to.Conn))
	if q != nil {
		p.urge(&to.Conn)
	} else if p.urgeOneWay(&to.Conn); m.Prompt {
		p.insist()
	}
}

// sendFragments cuts a message's body into frames, of which the last has the given kind.
func (to *peer) sendFragments(h wire.AMHeader, last wire.Kind, body []byte, more bool) {
	for h.Kind = wire.AMPart; len(body) > to.path.MaxBody; body = body[to.path.MaxBody:] {
		to.link.Send(h.Encode(&to.process.header), body[:to.path.MaxBody], true)
	}
	h.Kind = last
	to.link.Send(h.Encode(&to.process.header), body, more)
}

// store takes bytes of the reply.
func (q *amRequest) store(data []byte, offset int) {
	q.size += len(data)
	if err := q.op.Buffer.Unpack(data, q.skip+offset); err != nil && q.err == nil {
		q.err = err
	}
}

// end says that no more of the reply will come.
func (q *amRequest) end(err error) {
	p := q.op.rank.process
	if q.err == nil {
		q.err = err
	}
	q.replied = true
	delete(p.am.pending, q.id)
	if q.pinned == 0 {
		p.complete(q.op, Status{Source: AnySource, Tag: AnyTag, Bytes: q.size}, q.err)
	}
}

// returned follows the end of a transport's use of a buffer.
func (q *amRequest) returned(err error) {
	if q.pinned--; err != nil || q.replied {
		if err != nil {
			err = q.op.attribute(err)
		}
		q.end(err)
	}
}

// failAMRequests is failWaiting for active messages.
func (p *Process) failAMRequests(why func(*operation) error) {
	for _, q := range p.am.pending {
		if err := why(q.op); err != nil {
			q.end(err)
		}
	}
}

// amRequestFor returns the one that a reply is for, or nil if it has failed meanwhile.
func (from *peer) amRequestFor(h *wire.AMHeader) *amRequest {
	if q := from.process.am.pending[h.ID]; q != nil && q.to == from {
		return q
	}
	return nil
}

func (from *peer) handleReply(h *wire.AMHeader, body []byte) error {
	if h.Kind != wire.AMReplyPart {
		from.count(-1)
	}
	q := from.amRequestFor(h)
	switch {
	case q == nil:
	case h.Kind == wire.AMError:
		q.end(fault.New(fault.Class(h.Word), "%s", body))
	case h.Word > uint64(q.op.Buffer.Size()-q.skip):
		return wire.ErrMalformed
	default:
		if q.store(body, int(h.Word)); h.Kind == wire.AMReply {
			q.end(nil)
		}
	}
	return nil
}

// landReply returns where a streamed reply goes, or nil.
func (from *peer) landReply(h *wire.AMHeader, size int) *stream {
	from.count(-1)
	q := from.amRequestFor(h)
	if q == nil {
		return nil
	}
	if room := q.op.Buffer.Size() - q.skip; size > room {
		q.end(fault.New(fault.Truncate, "an answer of %d bytes does not fit a buffer of %d", size, room))
		return nil
	}
	q.pinned, q.size = q.pinned+1, size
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
	p.unsettled = true
}

type follower struct {
	rank            *Rank
	request, leader *Request
}

func (f follower) Continue(error) {
	_, err := f.leader.Result()
	f.rank.Complete(f.request, EmptyStatus, err)
}

// Pause is for an origin that may be polling memory in a loop. It makes progress,
// and lets those run who could change that memory.
func (r *Rank) Pause() error {
	p := r.process
	p.lock()
	defer p.unlock()
	p.pollOnce()
	p.backOff()
	return r.unusable()
}
