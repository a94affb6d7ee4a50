package comm

import (
	"cmp"
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// smallSplit is the largest communicator in which every rank sees every color and key.
// That takes one collective, but time and memory quadratic in the size.
const smallSplit = 64

// A colorKey is one rank's arguments to Split.
type colorKey struct{ color, key int64 }

func bufferOfColorKeys(colorKeys []colorKey) datatype.Buffer {
	b, err := datatype.Slice(colorKeys)
	if err != nil {
		panic(err)
	}
	return b
}

// Split returns the communicator of the ranks that give the same color, in
// order of key and then of rank. With group.Undefined it returns nil.
func (c *Comm) Split(color, key int) (*Comm, error) {
	if color < 0 && color != group.Undefined {
		return nil, c.abstain(fault.New(fault.Arg, "the color %d is negative: use 0 or more, or Undefined to stay out", color))
	}
	c.creating.Lock()
	defer c.creating.Unlock()
	id, err := c.nextID()
	if err != nil {
		return nil, err
	}
	mine := colorKey{int64(color), int64(key)}
	if c.IsInter() {
		return c.splitInter(mine, id)
	}
	members, err := c.divide(mine, id)
	if err != nil {
		return nil, err
	}
	return c.over(members, id), nil
}

// abstain takes part in a split that this rank refuses, so that the others do not hang.
func (c *Comm) abstain(refusal error) error {
	_, err := c.Split(group.Undefined, 0)
	return cmp.Or(err, refusal)
}

// divide returns the group of the ranks that chose this rank's color.
func (c *Comm) divide(mine colorKey, id engine.Context) (*group.Group, error) {
	if c.Size() > smallSplit {
		return c.divideAtRoot(mine, id)
	}
	return c.divideEverywhere(mine)
}

func (c *Comm) divideEverywhere(mine colorKey) (*group.Group, error) {
	if c.colorKeys == nil {
		c.colorKeys = new(make([]colorKey, c.Size()))
	}
	colorKeys := *c.colorKeys
	colorKeys[c.rank] = mine
	err := c.Allgather(bufferOfColorKeys(colorKeys[c.rank:c.rank+1]), bufferOfColorKeys(colorKeys))
	if err != nil || mine.color == group.Undefined {
		return group.Empty, err
	}
	var room [smallSplit]int32
	ranks := room[:0]
	for rank, theirs := range colorKeys {
		if theirs.color == mine.color {
			ranks = append(ranks, int32(rank))
		}
	}
	sortByColorKey(ranks, colorKeys)
	return c.groupOf(ranks), nil
}

// divideAtRoot has rank 0 sort the colors and keys and tell each new group, down a tree
// in order of endpoint. The work is N log N in all, a regular group travels as a
// few words, and an irregular one is held once per process.
func (c *Comm) divideAtRoot(mine colorKey, id engine.Context) (*group.Group, error) {
	all, err := c.gatherColorKeys(mine)
	if err != nil {
		return nil, err
	}
	return c.spreadGroups(all, mine, c.creationChannel(id))
}

// spreadGroups returns this rank's group. Only rank 0 has all the colors and keys.
func (c *Comm) spreadGroups(all []colorKey, mine colorKey, k creationChannel) (*group.Group, error) {
	n, err := c.announce(all, k)
	if err != nil || mine.color == group.Undefined {
		return group.Empty, err
	}
	if n == nil {
		if n, err = k.receiveFromAnyone(); err != nil {
			return nil, err
		}
	}
	if n.failure != nil {
		return nil, n.failure
	}
	position, ok := n.route.RankOf(c.engine.Endpoint())
	if !ok {
		return nil, errBadCreation
	}
	_, children := coll.Binomial(n.route.Size(), 0, position)
	return n.members, k.sendToAll(n, n.route, children)
}

// gatherColorKeys returns nil but to rank 0.
func (c *Comm) gatherColorKeys(mine colorKey) (all []colorKey, err error) {
	var call coll.Call
	call.Kind, call.Send.Buffer = coll.Gather, bufferOfColorKeys([]colorKey{mine})
	if c.rank == 0 {
		all = make([]colorKey, c.Size())
		call.Recv.Buffer = bufferOfColorKeys(all[:1])
	}
	return all, c.Collective(&call)
}

// announce sends each color's group to the top of its tree. It returns the
// message whose tree starts at this rank, if there is one.
func (c *Comm) announce(all []colorKey, k creationChannel) (own *creationMessage, err error) {
	var ranks []int32
	for rank, theirs := range all {
		if theirs.color != group.Undefined {
			ranks = append(ranks, int32(rank))
		}
	}
	sortByColorKey(ranks, all)
	for len(ranks) > 0 {
		count := 1
		for count < len(ranks) && all[ranks[count]].color == all[ranks[0]].color {
			count++
		}
		members := c.groupOf(ranks[:count])
		n := &creationMessage{members: members, route: inEndpointOrder(members)}
		if top := n.route.Endpoint(0); top == c.engine.Endpoint() {
			own = n
		} else {
			err = cmp.Or(err, k.send(n, top))
		}
		ranks = ranks[count:]
	}
	return own, err
}

func sortByColorKey(ranks []int32, colorKeys []colorKey) {
	slices.SortFunc(ranks, func(a, b int32) int {
		return cmp.Or(cmp.Compare(colorKeys[a].color, colorKeys[b].color), cmp.Compare(colorKeys[a].key, colorKeys[b].key), cmp.Compare(a, b))
	})
}

func (c *Comm) groupOf(ranks []int32) *group.Group {
	var b group.Builder
	for _, rank := range ranks {
		b.Add(c.group.Endpoint(int(rank)))
	}
	return b.Group()
}

func inEndpointOrder(g *group.Group) *group.Group {
	endpoints := make([]placement.Endpoint, g.Size())
	for rank, e := range g.All() {
		endpoints[rank] = e
	}
	slices.Sort(endpoints)
	var b group.Builder
	for _, e := range endpoints {
		b.Add(e)
	}
	return b.Group()
}
