package hang

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A group is the waits in one call that have operations of the same roles.
type group struct {
	ranks   rankSet
	members []*Wait // the first few
	waits   int
	varies  [ShownOps]struct{ peer, offset, tag, amount bool }
}

type groupKey struct {
	call     Call
	ops      int
	roles    [ShownOps]Role
	comms    [ShownOps]string
	sequence int // of a collective
	anyOne   bool
}

// listedAlone is the most waits that get a line each when their peers or tags differ.
const listedAlone = 4

func keyOf(w *Wait) groupKey {
	l := groupKey{call: w.Call, ops: len(w.Ops), anyOne: w.AnyOne}
	if inCollective(w) {
		l.ops, l.roles[0], l.comms[0], l.sequence = 1, Collective, w.Ops[0].Comm, SequenceOf(w.Ops[0].Tag)
		return l
	}
	for i, op := range w.Ops {
		l.roles[i], l.comms[i] = op.Role, op.Comm
	}
	return l
}

func inCollective(w *Wait) bool {
	return len(w.Ops) > 0 && !slices.ContainsFunc(w.Ops, func(op Op) bool { return op.Role != Collective })
}

// groups returns the groups in the order of their first ranks.
func (s *Snapshot) groups() (groups []*group) {
	byKey := map[groupKey]*group{}
	for i := range s.Waits {
		w := &s.Waits[i]
		l := keyOf(w)
		g := byKey[l]
		if g == nil {
			g = new(group)
			byKey[l], groups = g, append(groups, g)
		}
		g.add(w, l.ops, s.WorldSize)
	}
	return groups
}

func (g *group) add(w *Wait, ops, worldSize int) {
	g.ranks.add(w.Rank)
	if g.waits++; g.waits <= listedAlone {
		g.members = append(g.members, w)
	}
	first := g.members[0]
	for i, op := range w.Ops[:ops] {
		model, v := first.Ops[i], &g.varies[i]
		v.peer = v.peer || op.Peer != model.Peer
		v.offset = v.offset || op.Peer == AnyRank || offset(w.Rank, op.Peer, worldSize) != offset(first.Rank, model.Peer, worldSize)
		v.tag = v.tag || op.Tag != model.Tag
		v.amount = v.amount || op.Amount != model.Amount
	}
}

// offset is the shortest way round the world from a rank to its peer.
func offset(rank, peer, worldSize int) int {
	ahead := int((int64(peer) - int64(rank) + int64(worldSize)) % int64(worldSize))
	if ahead > worldSize/2 {
		return ahead - worldSize
	}
	return ahead
}

func (g *group) lines(s *Snapshot) (lines []string) {
	uniform := true
	for _, v := range g.varies {
		uniform = uniform && !v.peer && !v.tag
	}
	if uniform || g.waits > listedAlone || inCollective(g.members[0]) {
		return []string{g.line(s)}
	}
	for _, w := range g.members {
		lines = append(lines, s.describe(w))
	}
	return lines
}

func (s *Snapshot) describe(w *Wait) string {
	var alone group
	alone.add(w, len(w.Ops), s.WorldSize)
	return alone.line(s)
}

func (g *group) line(s *Snapshot) string {
	w := g.members[0]
	text := g.ranks.do("waits", "wait") + " in " + w.Call.String()
	if inCollective(w) {
		if sequence := SequenceOf(w.Ops[0].Tag); sequence > 0 {
			text += fmt.Sprintf(", collective %d of %s", sequence, cmp.Or(w.Ops[0].Comm, "the communicator"))
		}
		if !g.varies[0].peer && w.Ops[0].Peer != AnyRank {
			text += fmt.Sprint(", for rank ", w.Ops[0].Peer)
		}
		return text
	}
	ops := make([]string, len(w.Ops))
	for i := range ops {
		ops[i] = g.describeOp(s, i)
	}
	if w.Omitted > 0 {
		ops = append(ops, fmt.Sprint(w.Omitted, " more"))
	}
	if w.AnyOne {
		return text + " for " + strings.Join(ops, ", or ")
	}
	return text + " for " + strings.Join(ops, ", and ")
}

func (g *group) describeOp(s *Snapshot, i int) string {
	w, v := g.members[0], g.varies[i]
	op := w.Ops[i]
	peer, tag, size := describeRank(op.Peer), describeTag(op.Tag), " of "+op.Amount
	if v.peer && v.offset {
		peer = "various ranks"
	} else if v.peer {
		peer = fmt.Sprintf("rank%+d", offset(w.Rank, op.Peer, s.WorldSize))
	}
	switch {
	case op.Comm == "":
	case v.peer || op.Peer == AnyRank || op.PeerThere == AnyRank:
		peer += " in " + op.Comm
	default:
		peer += fmt.Sprintf(" (rank %d of %s)", op.PeerThere, op.Comm)
	}
	if v.tag {
		tag = "various tags"
	}
	if v.amount {
		size = ""
	}
	switch op.Role {
	case Send, HeldSend, SyncSend:
		return fmt.Sprintf("a send%s to %s with %s", size, peer, tag)
	case Receive:
		return fmt.Sprintf("a receive from %s with %s", peer, tag)
	case Probe:
		return fmt.Sprintf("a message from %s with %s", peer, tag)
	case Collective:
		return peer + " in " + kindOf(op.Tag)
	}
	return op.What
}

func describeRank(rank int) string {
	if rank == AnyRank {
		return "any rank"
	}
	return fmt.Sprint("rank ", rank)
}

func describeTag(tag int) string {
	if tag == AnyTag {
		return "any tag"
	}
	return fmt.Sprint("tag ", tag)
}

func (c Call) String() string {
	switch {
	case c.Name == "":
		return "an MPI call"
	case c.Place == "":
		return c.Name
	}
	return c.Name + " at " + c.Place
}
