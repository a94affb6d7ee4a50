package ulfm

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
)

// Agreement follows the early returning algorithm of Hérault and others (SC15).
// Contributions go up the tree of the live members, and the root's decision comes down.
// A rank returns as soon as it has the decision, and keeps it for late contributions.
// When its parent dies it gives the next one its last decision and its contribution, so
// a new root, which waits for all its children, cannot decide against a survivor.
// Cost: 2 log n latencies, and one more round per death.

// A Value is what a rank or a subtree contributes, or what all members decide.
type Value struct {
	Flags        uint64       // the AND of all
	Failed       *group.Group // according to any
	Acknowledged *group.Group // by all
}

func (v *Value) merge(other Value) {
	v.Flags &= other.Flags
	if other.Failed.Size() > 0 {
		v.Failed = v.Failed.Union(other.Failed)
	}
	if other.Acknowledged != v.Acknowledged {
		v.Acknowledged = v.Acknowledged.Intersection(other.Acknowledged)
	}
}

// A Call is one rank's wait for an agreement. Either Decided or Aborted ends it.
type Call interface {
	// Contribution is asked anew after a death, and must name every member known to be dead.
	Contribution() Value
	// Decided gets the agreement's number in its context, from 1. It may call the Node.
	Decided(number uint64, decision Value)
	Aborted(err error)
}

type participant struct {
	rank    placement.Endpoint
	context uint64
}

// An agreement is one rank's part in those of a communicator, which it makes one at a time.
type agreement struct {
	participant
	node *Node
	tree *tree // nil until the rank's first call
	me   int

	calls         []Call
	contributions []*Message // to the one after decided, and perhaps the next
	parent        int
	contributed   bool // to that parent
	decided       uint64
	decision      Value
}

func (n *Node) agreementOf(p participant) *agreement {
	if n.agreements[p] == nil {
		n.agreements[p] = &agreement{participant: p, node: n}
	}
	return n.agreements[p]
}

// Agree starts a rank's next agreement in a context, revoked or not. All give the members in one order.
func (n *Node) Agree(rank placement.Endpoint, context uint64, members *group.Group, call Call) {
	a := n.agreementOf(participant{rank, context})
	if a.tree == nil {
		a.tree = &tree{members, n.host.Dead}
		a.me, _ = members.RankOf(rank)
	}
	a.calls = append(a.calls, call)
	a.advance()
	n.drain()
}

// Abort ends the calls of some ranks, which then take no more part.
func (n *Node) Abort(of func(placement.Endpoint) bool, err error) {
	for _, a := range n.agreements {
		if of(a.rank) {
			for _, call := range a.calls {
				call.Aborted(err)
			}
			a.calls = nil
		}
	}
}

func (a *agreement) send(kind Kind, to placement.Endpoint, number uint64, v Value) {
	a.node.send(&Message{kind, a.context, a.rank, to, number, v})
}

func (a *agreement) step(m *Message) {
	switch {
	case a.node.host.Dead(a.rank):
	case m.Kind == Contribution && m.Number == a.decided:
		a.send(Decision, m.From, a.decided, a.decision)
	case m.Kind == Contribution && m.Number > a.decided:
		a.contributions = append(a.contributions, m)
		a.advance()
	case m.Number == a.decided+1 && len(a.calls) > 0:
		a.decide(m.Value)
		a.advance()
	}
}

// advance takes every step that the contributions and deaths so far allow.
func (a *agreement) advance() {
	host := a.node.host
	for a.tree != nil && !host.Dead(a.rank) {
		if parent := a.tree.parent(a.me); parent != a.parent {
			if a.parent, a.contributed = parent, false; parent != noParent && a.decided > 0 {
				a.send(Decision, a.tree.members.Endpoint(parent), a.decided, a.decision)
			}
		}
		// A suspect may have failed a call of this rank, and so must be in its contribution; but only the dead may be.
		if len(a.calls) == 0 || a.contributed || host.Suspects() || !a.heardChildren() {
			return
		}
		joint := a.calls[0].Contribution()
		for _, m := range a.contributions {
			if m.Number == a.decided+1 {
				joint.merge(m.Value)
			}
		}
		if a.parent == noParent {
			a.decide(joint)
		} else {
			a.contributed = true
			a.send(Contribution, a.tree.members.Endpoint(a.parent), a.decided+1, joint)
		}
	}
}

func (a *agreement) heardChildren() bool {
	for _, child := range a.tree.children(a.me) {
		e := a.tree.members.Endpoint(child)
		if !slices.ContainsFunc(a.contributions, func(m *Message) bool { return m.From == e && m.Number == a.decided+1 }) {
			a.node.host.Monitor(e)
			return false
		}
	}
	return true
}

func (a *agreement) decide(v Value) {
	call := a.calls[0]
	a.calls, a.contributed, a.decision = a.calls[1:], false, v
	a.decided++
	a.contributions = slices.DeleteFunc(a.contributions, func(m *Message) bool {
		if m.Number == a.decided {
			a.send(Decision, m.From, a.decided, v)
		}
		return m.Number == a.decided
	})
	call.Decided(a.decided, v)
}
