package engine

import (
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine/ulfm"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

// Agreement and revocation are package ulfm's. Its messages travel out of band, so
// they are handled whatever the program is doing.

// ErrRevoked is the error of an operation on a revoked communicator.
var ErrRevoked = fault.New(fault.Revoked, "the communicator has been revoked; shrink it to get one that works")

// Revoke ends the unmatched operations of a scope on all its members, and bars new ones.
func (r *Rank) Revoke(s *Scope) error {
	p := r.process
	p.lock()
	defer p.unlock()
	if err := r.unusable(); err != nil {
		return err
	}
	members, _ := s.members()
	p.ulfm.Revoke(uint64(s.Context), members)
	return nil
}

// isRevoked reports whether m takes up room although nothing can ever receive it.
// The senders of RTS frames take those back themselves.
func (r *Rank) isRevoked(m *message) bool {
	return m.form <= pooled && r.process.ulfm.IsRevoked(m.entry.Key.Context&^collectiveBit)
}

func (r *Rank) dropRevoked() {
	for m := range r.unexpected.All() {
		if r.isRevoked(m) {
			r.unexpected.Remove(&m.entry)
			r.drop(m)
		}
	}
}

// A Decision is the outcome of an agreement, the same on all members that survive.
type Decision struct {
	Number uint64       // counts the agreements of the scope
	Flags  uint32       // the AND of those of the peers that took part
	Failed *group.Group // has every member that did not
	Err    error        // the death of one of those, unless all had acknowledged them all
}

// Agree starts an agreement among the members of a scope, revoked or not, in a
// request. Conclude runs as a Continuation does, and gives the request's error.
func (r *Rank) Agree(request *Request, s *Scope, flags uint32, conclude func(Decision) error) {
	p := r.process
	p.lock()
	defer p.unlock()
	if err := r.unusable(); err != nil {
		request.Resolve(EmptyStatus, err)
		return
	}
	r.begin(request, external, &Transfer{Context: s.Context, Source: AnySource}).what = "an agreement, which every live rank must join"
	members, side := s.members()
	known := p.failedSetOf(s)
	p.ulfm.Agree(r.endpoint, uint64(s.Context), members, &agreeCall{
		rank: r, request: request, scope: s, side: side, flags: flags, acknowledged: groupOf(known.failed[:known.acknowledged]), conclude: conclude,
	})
}

// An agreeCall is a ulfm.Call, and the Continuation that ends it. Each side of an
// intercommunicator has half of the flags to itself, and gets the other's.
type agreeCall struct {
	rank         *Rank
	request      *Request
	scope        *Scope
	side         int
	flags        uint32
	acknowledged *group.Group
	conclude     func(Decision) error
	decision     Decision
}

func (c *agreeCall) Contribution() ulfm.Value {
	failed := groupOf(c.rank.process.failedSetOf(c.scope).failed)
	return ulfm.Value{Flags: ^(uint64(^c.flags) << (32 * c.side)), Failed: failed, Acknowledged: c.acknowledged}
}

func (c *agreeCall) Decided(number uint64, v ulfm.Value) {
	p, side := c.rank.process, c.side
	if c.scope.Local != c.scope.Peers {
		side = 1 - side
	}
	c.decision = Decision{Number: number, Flags: uint32(v.Flags >> (32 * side)), Failed: v.Failed}
	news := false
	for _, e := range v.Failed.All() {
		news = !p.certainlyDead(e) && p.noteDeath(e, p.deathOf(e), true) || news
		if d := p.markReported(p.dead[e]); c.decision.Err == nil && !has(v.Acknowledged, e) {
			c.decision.Err = d
		}
	}
	p.due.add(&waiter{next: c})
	if news {
		p.handleFailures()
	}
}

func (c *agreeCall) Aborted(err error) { c.rank.process.complete(c.request.op, EmptyStatus, err) }

func (c *agreeCall) Continue(error) { c.rank.Complete(c.request, EmptyStatus, c.conclude(c.decision)) }

// ulfmHost is a Process as package ulfm sees it.
type ulfmHost struct{ *Process }

func (h ulfmHost) Dead(e placement.Endpoint) bool { return h.certainlyDead(e) }
func (h ulfmHost) Suspects() bool                 { return h.suspected > 0 }

func (h ulfmHost) ProcessOf(e placement.Endpoint) placement.Process { return h.processOf(e) }

// Monitor makes a link to a rank of whose death no failure detector would tell.
func (h ulfmHost) Monitor(e placement.Endpoint) {
	if h.local(e) != nil || h.config.FailureDetector != nil && !h.foreign(e.Job()) {
		return
	}
	if other := h.peerAt(e); other.path.Name == "" {
		other.send(&wire.Header{Kind: wire.Hello})
	}
}

func (h ulfmHost) Send(m *ulfm.Message) {
	if to := h.peerAt(m.To); to.lost == nil {
		to.count(+1)
		h.sendOOB(to, recoveryTopic, m.Encode())
	}
}

func (h ulfmHost) Revoked(context uint64) {
	h.spreadRevocation(context)
	h.troubled.Store(true)
	h.updateSlowPath()
	h.failWaiting(h.lossOf)
	for i := range h.ranks {
		h.ranks[i].dropRevoked()
	}
}

func (p *Process) handleULFM(from placement.Process, data []byte) {
	p.peer(from).count(-1)
	m, err := ulfm.Parse(data)
	if err == nil {
		err = p.ulfm.Step(m)
	}
	if err != nil {
		p.peer(from).protocolError(err)
	}
}
