package coll

import (
	"slices"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

// A team is the ranks that run one algorithm together. Each member stands for a
// cluster of ranks (itself, its process, its host or its site), and the
// clusters are consecutive runs of positions. See layout for positions.
type team struct {
	size, me int
	tier     Tier
	first    int     // position of member 0, if starts is nil
	starts   []int32 // where each member's cluster starts, and the last ends; nil for single ranks
	order    []int32 // rank by position; nil if they are equal
	root     int     // member
	rootRank int     // who acts for the root's cluster; other clusters send their first rank
	remote   bool    // the other members are the remote group of an intercommunicator
}

// position returns where the cluster of member i starts; i may be t.size.
func (t *team) position(i int) int {
	if t.starts == nil {
		return t.first + i
	}
	return int(t.starts[i])
}

// rank returns member i's rank in the communicator.
func (t *team) rank(i int) int {
	if i == t.root {
		return t.rootRank
	}
	return rankAt(t.order, t.position(i))
}

// rootAt makes a rank the root if it lies in one of the team's clusters.
func (t *team) rootAt(rank, position int) {
	if position < t.position(0) || position >= t.position(t.size) {
		return
	}
	t.root, t.rootRank = position-t.first, rank
	if t.starts != nil {
		t.root = clusterOf(t.starts, position)
	}
}

// ranks returns how many ranks the team stands for.
func (t *team) ranks() int { return t.position(t.size) - t.position(0) }

// around returns the member at a distance from this one, on a ring.
// The distance lies between -t.size and t.size.
func (t *team) around(distance int) int {
	if distance < 0 {
		distance += t.size
	}
	if distance >= t.size-t.me {
		return distance - (t.size - t.me)
	}
	return t.me + distance
}

func rankAt(order []int32, position int) int {
	if order == nil {
		return position
	}
	return int(order[position])
}

// clusterOf returns the index of the cluster that holds a position.
func clusterOf(starts []int32, position int) int {
	i, found := slices.BinarySearch(starts, int32(position))
	if found {
		return i
	}
	return i - 1
}

// A task is what an algorithm is asked to do. In place, send is recv or the
// member's own piece of it.
type task struct {
	team
	send, recv datatype.Buffer
	division
	sendBlocks, recvBlocks *Blocks // for the algorithms that address ranks directly
}

// A division cuts a buffer into one piece per member, in elements.
type division struct {
	unit     int // per rank, or per member if byMember
	byMember bool
	longer   int   // how many of the first members have one element more
	table    []int // offset by position, in place of unit
}

// evenly divides count elements among the members.
func (t *task) evenly(count int) {
	t.division = division{unit: count / t.size, longer: count % t.size, byMember: true}
}

// cut returns where the piece of member i starts; i may be t.size.
func (t *task) cut(i int) int {
	switch {
	case t.byMember:
		return i*t.unit + min(i, t.longer)
	case t.table != nil:
		return t.table[t.position(i)] - t.table[t.position(0)]
	}
	return (t.position(i) - t.position(0)) * t.unit
}

// pieces returns the pieces of members [from, to) in a buffer of the whole team.
func (t *task) pieces(whole datatype.Buffer, from, to int) datatype.Buffer {
	return t.piecesIn(whole, 0, from, to)
}

// piece returns the piece of member i in a buffer of the whole team.
func (t *task) piece(whole datatype.Buffer, i int) datatype.Buffer { return t.pieces(whole, i, i+1) }

// piecesIn is like pieces, for a buffer that begins with the piece of member first.
func (t *task) piecesIn(held datatype.Buffer, first, from, to int) datatype.Buffer {
	start := t.cut(from)
	return held.Sub(start-t.cut(first), t.cut(to)-start)
}

// absent reports whether a task leaves the buffer out, as on ranks other than the root.
func absent(b datatype.Buffer) bool { return b.Type == nil }
