package coll

// A subgroup is the ranks that run one algorithm together. Each member stands for a
// cluster of ranks (itself, its process, its host or its site), and the
// clusters are consecutive runs of positions. See layout for positions.
type subgroup struct {
	size, me int
	starts   *series // where clusters start; nil for single ranks
	first    int     // member 0's index in starts
	order    *series // rank by position; nil if they are equal
	root     int     // member
	rootRank int     // who acts for the root's cluster
	level    Level
	acting   int32 // which of its ranks acts for any other cluster, or lastRank

	remote         bool // the other members are the remote group of an intercommunicator
	oversubscribed bool // it is a host whose processes outnumber its cores
}

const lastRank = -1

// position returns where the cluster of member i starts; i may be t.size.
func (t *subgroup) position(i int) int { return t.starts.at(t.first + i) }

// rank returns member i's rank in the communicator.
func (t *subgroup) rank(i int) int {
	if i == t.root {
		return t.rootRank
	}
	return t.actingRank(i)
}

func (t *subgroup) actingRank(i int) int {
	if t.acting == lastRank {
		return t.order.at(t.position(i+1) - 1)
	}
	return t.order.at(t.position(i) + int(t.acting))
}

// actThrough has another than the first rank act for each cluster.
func (t *subgroup) actThrough(place int) {
	t.acting = int32(place)
	t.rootRank = t.actingRank(t.root)
}

// ledBy returns t with a member for its root.
func (t subgroup) ledBy(member int) subgroup {
	t.root, t.rootRank = member, t.actingRank(member)
	return t
}

// rootAt makes a rank the root if it lies in one of the subgroup's clusters.
func (t *subgroup) rootAt(rank, position int) {
	if position >= t.position(0) && position < t.position(t.size) {
		t.root, t.rootRank = t.starts.floor(position)-t.first, rank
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

// partner returns step-me modulo n. The pairing is mutual, so that it also works
// in place and between two groups.
func (t *subgroup) partner(step, n int) int {
	if step < t.me {
		return step - t.me + n
	}
	return step - t.me
}
