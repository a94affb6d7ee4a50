package coll

import (
	"errors"
	"sync"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/diag/hang"
	"github.com/navette-mpi/navette/internal/engine"
)

// A process of very many ranks cannot afford a plan for each rank, call and
// communicator. Its ranks borrow plans from one pool for the length of a call,
// and the leaves of a tree, who are nearly all, do without. That halves the memory
// of a process whose ranks wait in a collective.

// manyRanks is the least number of ranks at which a process pools its plans.
const manyRanks = 512

// A planPool is what the members of a communicator in such a process share.
type planPool struct {
	plans    *sync.Pool // of the whole process
	everyone subgroup   // as rank 0 sees it
}

// borrow returns a plan for m, which is still built if m was the last to use it.
func (c *planPool) borrow(m *Member) *plan {
	p, ok := c.plans.Get().(*plan)
	if !ok {
		return newPlan(m)
	}
	if p.member != m {
		p.assign(m)
	}
	return p
}

// A leaf is a rank's whole part in a call: a message to its parent, one from it, or both in that order.
type leaf struct {
	parent   int
	up, down datatype.Buffer // absent if there is no such message
}

// locate reports whether m is a leaf in a call. The messages are those of its plan.
func (l *leaf) locate(m *Member, c *Call) bool {
	if m.remote != nil || m.checker != nil || c.Bounded != nil || m.interrupted.Load() || c.Op != nil && !c.Op.Commutative() {
		return false
	}
	var t subgroup
	if !m.layout.nearestSubgroup(&t, m.me) {
		return false
	}
	root, top := c.Root, t.ranks() == m.layout.size
	var up, down family
	switch c.Kind {
	case Barrier:
		root, l.up, l.down = 0, nothing, nothing
		if up, down = gatherFamily, bcastFamily; top {
			up, down = barrierFamily, barrierFamily
		}
	case Allreduce:
		if root, l.up, l.down = 0, c.Send.Buffer, c.Recv.Buffer; c.InPlace {
			l.up = l.down
		}
		if m.layout.leadersFor(l.down) > 1 {
			return false
		}
		if up, down = reduceFamily, bcastFamily; top {
			up, down = allreduceFamily, allreduceFamily
		}
	case Bcast:
		l.down, up, down = c.Recv.Buffer, bcastFamily, bcastFamily
	case Reduce:
		l.up, up, down = c.Send.Buffer, reduceFamily, reduceFamily
	case Gather:
		l.up, up, down = c.Send.Buffer, gatherFamily, gatherFamily
	default:
		return false
	}
	if t.rootAt(root, m.layout.positionOf(root)); t.me == t.root {
		return false
	}
	return l.findParent(m, c, &t, up, down)
}

// findParent reports whether the two families choose one tree, in which t's own member has no children.
func (l *leaf) findParent(m *Member, c *Call, t *subgroup, up, down family) bool {
	data := l.up
	if absent(data) {
		data = l.down
	}
	if absent(data) {
		return false
	}
	if c.Op != nil {
		if _, err := c.Op.Kernel(data.Type); err != nil {
			return false // a plan refuses it
		}
	}
	s := Situation{Members: m.layout.size, Bytes: data.Size(), Level: m.pool.everyone.level, Oversubscribed: m.pool.everyone.oversubscribed}
	if c.Kind == Gather && m.forced.choose(gatherFamily, s).flat {
		return false
	}
	s.Members, s.Level, s.Oversubscribed = t.size, t.level, t.oversubscribed
	radix := m.forced.choose(up, s).radix
	if radix == 0 || down != up && m.forced.choose(down, s).radix != radix {
		return false
	}
	parent, childless := parentOfLeaf(t, radix)
	if childless {
		l.parent = t.rank(parent)
	}
	return childless
}

// run goes on after an error, as a plan does.
func (l *leaf) run(m *Member, c *Call, tag int) (err error) {
	t := engine.Transfer{Buffer: l.up, Context: m.contexts[0], Scope: m.scope, Peer: m.local.Endpoint(l.parent), Source: m.me, Tag: tag}
	if t.Signature = m.signatureOf(c); !absent(l.up) {
		err = m.rank.Send(&t)
	}
	if !absent(l.down) {
		t.Buffer, t.Source, t.Mode = l.down, l.parent, engine.Exact
		if _, failure := m.rank.Recv(&t); err == nil {
			err = failure
		}
	}
	if errors.Is(err, signature.ErrGivenUp) && !m.interrupted.Swap(true) {
		m.refused(uint64(hang.SequenceOf(tag)), err)
	}
	return err
}
