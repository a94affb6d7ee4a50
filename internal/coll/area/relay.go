package area

import "slices"

// When all members read the same data, each cache line of it goes to every one of them. With many
// members that takes long, above all between NUMA nodes. So the members of a node then form
// groups, whose leaders read for them and post the outcome again.

const (
	flatMembers = 8  // so many always read for themselves
	groupSize   = 32 // at most
)

// A topology is how the members are grouped.
type topology struct {
	everyone team
	leaders  []int  // by member: whom it gets shared results from; nil unless Relayed
	nodes    []team // by member: those of its NUMA node; nil unless there are several, and it is Relayed

	termEnds []int // by the first member of each term; nil if none has two members
	term     span  // this member's
}

func (a *Area) findNodes() {
	byNode := map[int]team{}
	for member, peer := range a.peers {
		byNode[peer.Node] = append(byNode[peer.Node], member)
	}
	if a.leaders == nil || len(byNode) == 1 {
		return
	}
	for _, peer := range a.peers {
		a.nodes = append(a.nodes, byNode[peer.Node])
	}
	if a.termEnds = make([]int, a.Members); a.findTerms(0, a.Members) == a.Members {
		a.termEnds = nil
	}
}

// findTerms halves some members until each part lies within a node, and returns the number of parts.
func (a *Area) findTerms(from, to int) int {
	if slices.ContainsFunc(a.peers[from:to], func(p Peer) bool { return p.Node != a.peers[from].Node }) {
		return a.findTerms(from, Middle(from, to)) + a.findTerms(Middle(from, to), to)
	}
	if a.termEnds[from] = to; from <= a.Me && a.Me < to {
		a.term = span{from, to}
	}
	return 1
}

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
