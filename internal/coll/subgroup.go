package coll

import "slices"

// A subgroup is the ranks that run one algorithm together. Each member stands for a
// cluster of ranks (itself, its process, its host or its site), and the
// clusters are consecutive runs of positions. See layout for positions.
type subgroup struct {
	size, me int
	level    Level
	first    int     // position of member 0, if starts is nil
	starts   []int32 // where each member's cluster starts, and the last ends; nil for single ranks
	order    []int32 // rank by position; nil if they are equal
	root     int     // member
	rootRank int     // who acts for the root's cluster; other clusters send their first rank
	remote   bool    // the other members are the remote group of an intercommunicator
}

// position returns where the cluster of member i starts; i may be t.size.
func (t *subgroup) position(i int) int {
	if t.starts == nil {
		return t.first + i
	}
	return int(t.starts[i])
}

// rank returns member i's rank in the communicator.
func (t *subgroup) rank(i int) int {
	if i == t.root {
		return t.rootRank
	}
	return rankAt(t.order, t.position(i))
}

// rootAt makes a rank the root if it lies in one of the subgroup's clusters.
func (t *subgroup) rootAt(rank, position int) {
	if position < t.position(0) || position >= t.position(t.size) {
		return
	}
	t.root, t.rootRank = position-t.first, rank
	if t.starts != nil {
		t.root = clusterOf(t.starts, position)
	}
}

// ranks returns how many ranks the subgroup stands for.
func (t *subgroup) ranks() int { return t.position(t.size) - t.position(0) }

// around returns the member at a distance from this one, on a ring.
// The distance lies between -t.size and t.size.
func (t *subgroup) around(distance int) int {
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

// partner returns step-me modulo n. The pairing is mutual, so that it also works
// in place and between two groups.
func (t *subgroup) partner(step, n int) int {
	if step < t.me {
		return step - t.me + n
	}
	return step - t.me
}
