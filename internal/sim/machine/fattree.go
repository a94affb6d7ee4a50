package machine

// A FatTree is levels of switches. Both lists start at the level next to the nodes.
type FatTree struct {
	Down []int // the children of a switch
	Up   []int // the parents of a switch, for all levels but the top
}

const maxLevels = 6

func (t *FatTree) check() error {
	if err := checkLengths("fat-tree.down", t.Down, 1, maxLevels); err != nil {
		return err
	}
	if len(t.Up) != len(t.Down)-1 {
		return badKey("fat-tree.up", "has %d numbers, but needs %d: one for each level of down but the top", len(t.Up), len(t.Down)-1)
	}
	err := checkLengths("fat-tree.up", t.Up, 0, maxLevels)
	for level := 0; err == nil && level < len(t.Up); level++ {
		err = checkSize("fat-tree.up", 2*len(t.Up), product(t.Down[level+1:]), product(t.Up[:level+1]))
	}
	return err
}

// A tier is the links between one level of switches and the next.
type tier struct {
	nodes int // under one switch of the lower level
	paths int // that lead up from all the switches over those nodes
	first int // link
}

type fatTree struct {
	down  []int
	tiers []tier
	total int
}

func newFatTree(t *FatTree) *fatTree {
	tree := &fatTree{down: t.Down}
	for level := range t.Up {
		next := tier{product(t.Down[:level+1]), product(t.Up[:level+1]), tree.total}
		tree.tiers = append(tree.tiers, next)
		tree.total += 2 * next.paths * product(t.Down[level+1:])
	}
	return tree
}

func (t *fatTree) axes() (letters string, lengths []int) { return "NSUVWX"[:len(t.down)], t.down }

func (t *fatTree) links() int { return t.total }

func (*fatTree) kindOf(int32) LinkKind { return Local }

func (*fatTree) String() string { return "fat tree" }

// route climbs to the nearest common switch. The destination alone picks the
// path, so a tree that does not taper carries any shift without contention.
func (t *fatTree) route(links []int32, from, to int) []int32 {
	level := 0
	for ; level < len(t.tiers) && from/t.tiers[level].nodes != to/t.tiers[level].nodes; level++ {
		links = append(links, t.tiers[level].upFrom(from, to))
	}
	for level--; level >= 0; level-- {
		links = append(links, t.tiers[level].upFrom(to, to)+1)
	}
	return links
}

// upFrom returns the link that leads up from over a node, towards another. The next leads down.
func (t tier) upFrom(node, to int) int32 {
	return int32(t.first + 2*(node/t.nodes*t.paths+to%t.paths))
}
