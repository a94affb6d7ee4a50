package engine

import (
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
)

// A revocation floods the tree of the live members. Each process passes it on
// when it first hears, and again after every death, so it reaches all survivors
// if it reaches any.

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
	p.revoke(s.Context, members)
	return nil
}

func (p *Process) revoke(context Context, members *group.Group) {
	if p.revoked[context] != nil {
		return
	}
	if p.revoked == nil {
		p.revoked = map[Context]*memberTree{}
		p.troubled.Store(true)
	}
	p.revoked[context] = &memberTree{p, members}
	p.updateSlowPath()
	p.spreadRevocation(context)
	p.failWaiting(p.lossOf)
	for i := range p.ranks {
		p.ranks[i].dropRevoked()
	}
}

func (p *Process) spreadRevocation(context Context) {
	tree, told := p.revoked[context], map[*peer]bool{}
	for i := range p.ranks {
		r := &p.ranks[i]
		me, member := tree.members.RankOf(r.endpoint)
		if !member || r.dead.Load() {
			continue
		}
		for _, neighbour := range append(tree.children(me), tree.parent(me)) {
			if neighbour == noParent {
				continue
			}
			if to := tree.members.Endpoint(neighbour); p.local(to) == nil && !told[p.peerAt(to)] {
				told[p.peerAt(to)] = true
				p.post(&letter{kind: revocationLetter, context: context, from: r.endpoint, to: to, vote: vote{failed: tree.members, acknowledged: group.Empty}})
			}
		}
	}
}

// isRevoked reports whether m takes up room although nothing can ever receive it.
// The senders of RTS frames take those back themselves.
func (r *Rank) isRevoked(m *message) bool {
	return m.form <= pooled && r.process.revoked[Context(m.entry.Key.Context)&^collectiveBit] != nil
}

func (r *Rank) dropRevoked() {
	var dropped []*message
	for m := range r.unexpected.All() {
		if r.isRevoked(m) {
			dropped = append(dropped, m)
		}
	}
	for _, m := range dropped {
		r.unexpected.Remove(&m.entry)
		r.drop(m)
	}
}
