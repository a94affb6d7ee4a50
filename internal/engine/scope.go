package engine

import (
	"context"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
)

// A Scope is a communicator as far as failures go: whose death, and whose
// revocation, ends an operation. It belongs to one rank. The engine looks at it
// only after something has failed.
type Scope struct {
	Context      Context      // by which it is revoked
	Local, Peers *group.Group // the same but on an intercommunicator; nil if only the named peer matters

	// Whole makes every operation depend on all members, as collectives always do.
	Whole bool

	// Partitioned marks messages that carry the program's data in a context of the library's.
	Partitioned bool

	// Until, if not nil, interrupts the operations when it ends.
	Until context.Context

	Owner Communicator // for reports; may be nil

	base      *Scope // of a view
	failedSet *failedSet
}

// A failedSet is the members of a scope that have failed, in the order they became known.
type failedSet struct {
	seen         int // of the process's deaths
	failed       []*Death
	acknowledged int
}

var noneFailed failedSet

// failedSetOf brings a scope up to date.
func (p *Process) failedSetOf(s *Scope) *failedSet {
	if len(p.deaths) == 0 || s.Local == nil {
		return &noneFailed
	}
	if s = s.Base(); s.failedSet == nil {
		s.failedSet = new(failedSet)
	}
	r := s.failedSet
	for ; r.seen < len(p.deaths); r.seen++ {
		if d := p.deaths[r.seen]; has(s.Local, d.Endpoint) || has(s.Peers, d.Endpoint) {
			r.failed = append(r.failed, d)
		}
	}
	return r
}

func has(g *group.Group, e placement.Endpoint) bool {
	_, member := g.RankOf(e)
	return member
}

// members returns all of s in an order that both sides of an intercommunicator
// share, and the side on which the local group stands.
func (s *Scope) members() (all *group.Group, side int) {
	switch {
	case s.Local == s.Peers:
		return s.Local, 0
	case s.Local.Endpoint(0) < s.Peers.Endpoint(0):
		return group.Concat(s.Local, s.Peers), 0
	}
	return group.Concat(s.Peers, s.Local), 1
}

// scopeError returns why t may not even start, or nil.
func (p *Process) scopeError(t *Transfer) error {
	if t.Scope == nil {
		return nil
	}
	return p.broken(t.Scope, t.Scope.Whole || t.Context&collectiveBit != 0)
}

// broken returns the revocation of s, or with whole the death of any member.
// Without a failure detector other members might never hear of that death, so there a
// collective goes on, and passes the failure along itself.
func (p *Process) broken(s *Scope, whole bool) error {
	if p.ulfm.IsRevoked(uint64(s.Context)) {
		return ErrRevoked
	}
	if whole && p.config.FailureDetector != nil {
		if failed := p.failedSetOf(s).failed; len(failed) > 0 {
			return p.markReported(failed...)
		}
	}
	return nil
}

// Broken returns why no collective can work in s any more, or nil. It is quick while nothing has failed.
func (p *Process) Broken(s *Scope) error {
	if !p.troubled.Load() {
		return nil
	}
	return p.brokenLocking(s, true)
}

// Revoked is Broken for revocation alone.
func (p *Process) Revoked(s *Scope) error {
	if !p.troubled.Load() {
		return nil
	}
	return p.brokenLocking(s, false)
}

func (p *Process) brokenLocking(s *Scope, whole bool) error {
	p.lock()
	defer p.unlock()
	return p.broken(s, whole)
}

// missingSender returns a death that may have robbed a wildcard of its message, or nil.
func (p *Process) missingSender(s *Scope) error {
	if s == nil {
		return p.lost
	}
	r := p.failedSetOf(s)
	for _, d := range r.failed[r.acknowledged:] {
		if has(s.Peers, d.Endpoint) {
			_ = p.markReported(r.failed...) // d is the one to name
			return d
		}
	}
	return nil
}

// Failures acknowledges the first so many failures in s, and returns all that
// are known, oldest first, and how many of them are now acknowledged.
func (p *Process) Failures(s *Scope, acknowledge int) (failed *group.Group, acknowledged int) {
	p.lock()
	defer p.unlock()
	p.pollOnce()
	p.backOff()
	r := p.failedSetOf(s)
	if len(r.failed) > 0 {
		_ = p.markReported(r.failed...) // the program gets them as a group
	}
	if n := min(acknowledge, len(r.failed)); n > r.acknowledged {
		r.acknowledged = n
	}
	return groupOf(r.failed), r.acknowledged
}

func groupOf(deaths []*Death) *group.Group {
	var b group.Builder
	for _, d := range deaths {
		b.Add(d.Endpoint)
	}
	return b.Group()
}

// Troubled reports whether any rank is known to have failed, or any communicator is revoked.
func (p *Process) Troubled() bool { return p.troubled.Load() }
