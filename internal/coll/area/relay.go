package area

// When all members read the same data, each cache line of it goes to every one of them. With many
// members that takes long, above all between NUMA nodes. So the members of a node then form
// groups, whose leaders read for them and post the outcome again.

const (
	flatMembers = 8  // so many always read for themselves
	groupSize   = 32 // at most
)

// leadersOf returns each member's leader, or nil if they had better do without.
func leadersOf(peers []Peer) []int {
	if len(peers) <= flatMembers {
		return nil
	}
	type group struct{ leader, size int }
	leaders, open := make([]int, len(peers)), map[int]group{}
	for member, peer := range peers {
		g := open[peer.Node]
		if g.size%groupSize == 0 {
			g = group{leader: member}
		}
		g.size++
		leaders[member], open[peer.Node] = g.leader, g
	}
	if len(open) == 1 && len(peers) <= 2*flatMembers {
		return nil
	}
	return leaders
}

// leader returns the member that reads for this one.
func (a *Area) leader() int {
	if a.Relayed {
		return a.leaders[a.Me]
	}
	return a.Me
}

// sourceFor returns the member that this one gets a root's data from, and whether it must
// post that again. One member relays it to each NUMA node but the root's.
func (a *Area) sourceFor(root int) (source int, relays bool) {
	node := a.peers[a.Me].Node
	if node == a.peers[root].Node {
		return root, false
	}
	for a.peers[source].Node != node {
		source++
	}
	if source == a.Me {
		return root, true
	}
	return source, false
}
