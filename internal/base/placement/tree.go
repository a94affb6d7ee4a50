package placement

// The tree in which a job's processes close, its monitors ask and a communicator's ranks
// agree is a heap under node 0. Its users share one shape so that they share its links.
const treeFanOut = 8

// TreeParent returns the parent of a node other than 0.
func TreeParent(node int) int { return (node - 1) / treeFanOut }

// TreeChildren returns the children of a node, from first up to end, in a tree of size nodes.
func TreeChildren(node, size int) (first, end int) {
	first = int(min(int64(node)*treeFanOut+1, int64(size)))
	return first, first + min(treeFanOut, size-first)
}
