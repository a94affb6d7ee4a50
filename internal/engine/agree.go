package engine

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

// Agreement follows the early returning algorithm of Hérault and others (SC15).
// Ballots go up the tree of the live members, and the root's decision comes down.
// A rank returns as soon as it has the decision, and keeps it for late ballots.
// When its parent dies it gives the next one its last decision and its ballot, so
// a new root, which waits for all its children, cannot decide against a survivor.
// Cost: 2 log n latencies, and one more round per death.

// A vote is what a rank, a subtree or finally all members have to say.
type vote struct {
	flags        uint64       // the AND of each side's, in a half each
	failed       *group.Group // according to any
	acknowledged *group.Group // by all
}

func (v *vote) merge(other vote) {
	v.flags &= other.flags
	if other.failed.Size() > 0 {
		v.failed = v.failed.Union(other.failed)
	}
	if other.acknowledged != v.acknowledged {
		v.acknowledged = v.acknowledged.Intersection(other.acknowledged)
	}
}

// A Decision is the outcome of an agreement, the same on all members that survive.
type Decision struct {
	Number uint64       // counts the agreements of the scope
	Flags  uint32       // the AND of those of the peers that took part
	Failed *group.Group // has every member that did not
	Err    error        // the death of one of those, unless all had acknowledged them all
}

type circleKey struct {
	rank    *Rank
	context Context
}

// A circle is one rank's part in the agreements of a communicator, which it makes one at a time.
type circle struct {
	circleKey
	scope    *Scope // nil, and so is the tree, until the rank's first call
	tree     memberTree
	me, side int

	calls    []*agreement
	ballots  []*letter // for the one after decided, and perhaps the next
	parent   int
	reported bool // to that parent
	decided  uint64
	decision vote
}

// An agreement is a call in flight, and the Continuation that ends it.
type agreement struct {
	vote
	rank     *Rank
	request  *Request
	conclude func(Decision) error
	decision Decision
}

func (a *agreement) Continue(error) { a.rank.Complete(a.request, EmptyStatus, a.conclude(a.decision)) }

func (p *Process) circle(r *Rank, context Context) *circle {
	key := circleKey{r, context}
	if p.circles[key] == nil {
		if p.circles == nil {
			p.circles = map[circleKey]*circle{}
		}
		p.circles[key] = &circle{circleKey: key}
	}
	return p.circles[key]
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
	c := p.circle(r, s.Context)
	if c.scope == nil {
		c.scope, c.tree.process = s, p
		c.tree.members, c.side = s.members()
		c.me, _ = c.tree.members.RankOf(r.endpoint)
	}
	failedSet := p.failedSetOf(s)
	own := vote{^(uint64(^flags) << (32 * c.side)), group.Empty, groupOf(failedSet.failed[:failedSet.acknowledged])}
	c.calls = append(c.calls, &agreement{vote: own, rank: r, request: request, conclude: conclude})
	c.advance()
	p.readLetters()
}

func (c *circle) send(kind letterKind, to placement.Endpoint, number uint64, v vote) {
	c.rank.process.post(&letter{kind, c.context, c.rank.endpoint, to, number, v})
}

func (c *circle) read(l *letter) {
	switch {
	case c.rank.dead.Load():
	case l.kind == ballotLetter && l.number == c.decided:
		c.send(decisionLetter, l.from, c.decided, c.decision)
	case l.kind == ballotLetter && l.number > c.decided:
		c.ballots = append(c.ballots, l)
		c.advance()
	case l.number == c.decided+1 && len(c.calls) > 0:
		c.decide(l.vote)
		c.advance()
	}
}

// advance takes every step that c's ballots and the deaths so far allow.
func (c *circle) advance() {
	p := c.rank.process
	for c.scope != nil && !c.rank.dead.Load() {
		if parent := c.tree.parent(c.me); parent != c.parent {
			if c.parent, c.reported = parent, false; parent != noParent && c.decided > 0 {
				c.send(decisionLetter, c.tree.members.Endpoint(parent), c.decided, c.decision)
			}
		}
		// A suspect may have failed a call of this rank, and so must be in its vote; but only the dead may be.
		if len(c.calls) == 0 || c.reported || p.suspected > 0 || !c.heardChildren() {
			return
		}
		joint := c.calls[0].vote
		joint.failed = groupOf(p.failedSetOf(c.scope).failed)
		for _, l := range c.ballots {
			if l.number == c.decided+1 {
				joint.merge(l.vote)
			}
		}
		if c.parent == noParent {
			c.decide(joint)
		} else {
			c.reported = true
			c.send(ballotLetter, c.tree.members.Endpoint(c.parent), c.decided+1, joint)
		}
	}
}

func (c *circle) heardChildren() bool {
	for _, child := range c.tree.children(c.me) {
		e := c.tree.members.Endpoint(child)
		if !slices.ContainsFunc(c.ballots, func(l *letter) bool { return l.from == e && l.number == c.decided+1 }) {
			c.rank.process.ensureLink(e)
			return false
		}
	}
	return true
}

// ensureLink makes a link to a rank of whose death no failure detector would tell.
func (p *Process) ensureLink(e placement.Endpoint) {
	if p.local(e) != nil || p.config.FailureDetector != nil && e.Job() == p.config.Self.Job {
		return
	}
	if other := p.peerAt(e); other.path.Name == "" {
		other.send(&wire.Header{Kind: wire.Hello})
	}
}

func (c *circle) decide(v vote) {
	p, call := c.rank.process, c.calls[0]
	c.calls, c.reported, c.decision = c.calls[1:], false, v
	c.decided++
	c.ballots = slices.DeleteFunc(c.ballots, func(l *letter) bool {
		if l.number == c.decided {
			c.send(decisionLetter, l.from, c.decided, v)
		}
		return l.number == c.decided
	})
	side := c.side
	if c.scope.Local != c.scope.Peers {
		side = 1 - side
	}
	call.decision = Decision{Number: c.decided, Flags: uint32(v.flags >> (32 * side)), Failed: v.failed}
	news := false
	for _, e := range v.failed.All() {
		news = !p.certainlyDead(e) && p.noteDeath(e, p.deathOf(e), true) || news
		if d := p.markReported(p.dead[e]); call.decision.Err == nil && !has(v.acknowledged, e) {
			call.decision.Err = d
		}
	}
	p.due.add(&waiter{next: call})
	if news {
		p.handleFailures()
	}
}

// failAgreements ends those of some ranks, which then take no more part.
func (p *Process) failAgreements(of func(*Rank) bool, err error) {
	for _, c := range p.circles {
		if of(c.rank) {
			for _, call := range c.calls {
				p.complete(call.request.op, EmptyStatus, err)
			}
			c.calls = nil
		}
	}
}
