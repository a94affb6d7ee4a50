package ulfm

import (
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
)

// A revocation floods the tree of the live members. Each process passes it on
// when it first hears, and again after every death, so it reaches all survivors
// if it reaches any.

// Revoke revokes a context on all its members.
func (n *Node) Revoke(context uint64, members *group.Group) {
	if !n.IsRevoked(context) {
		n.revoked[context] = &tree{members, n.host.Dead}
		n.flood(context)
		n.host.Revoked(context)
	}
}

// IsRevoked reports whether the node has heard of a context's revocation.
func (n *Node) IsRevoked(context uint64) bool { return n.revoked[context] != nil }

func (n *Node) flood(context uint64) {
	t, told := n.revoked[context], map[placement.Process]bool{}
	for i := range n.ranks {
		from := n.first + placement.Endpoint(i)
		me, member := t.members.RankOf(from)
		if !member || n.host.Dead(from) {
			continue
		}
		for _, neighbour := range append(t.children(me), t.parent(me)) {
			if neighbour == noParent {
				continue
			}
			if to := t.members.Endpoint(neighbour); !n.hosts(to) && !told[n.host.ProcessOf(to)] {
				told[n.host.ProcessOf(to)] = true
				n.host.Send(&Message{Kind: Revocation, Context: context, From: from, To: to, Value: Value{Failed: t.members, Acknowledged: group.Empty}})
			}
		}
	}
}
