package bind

import (
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/group"
)

type groupObject struct {
	*group.Group
	session *session    // that it comes from, if any
	ofComm  atomic.Bool // a communicator has it
}

var groups = table[groupObject]{kind: groupKind}

func init() { groups.define(MPI_GROUP_EMPTY, groupObject{Group: group.Empty}) }

func groupHandle(g *group.Group, err error) (handle, error) { return (*session)(nil).group(g, err) }

// group returns the handle of a constructor's result. s may be nil.
func (s *session) group(g *group.Group, err error) (handle, error) {
	switch {
	case err != nil:
		return 0, err
	case g.Size() == 0:
		return MPI_GROUP_EMPTY, nil
	}
	return s.addGroup(g, false), nil
}

func (s *session) addGroup(g *group.Group, ofComm bool) handle {
	h, object := groups.reserve()
	object.Group, object.session = g, s
	object.ofComm.Store(ofComm)
	return h
}

// groupHandle is for one of c's own groups.
func (c *communicator) groupHandle(g *group.Group, err error) (handle, error) {
	if err != nil {
		return 0, err
	}
	return c.session.addGroup(g, true), nil
}

// forComm returns the group, from which a communicator is being made.
func (g *groupObject) forComm() *group.Group {
	g.ofComm.Store(true)
	return g.Group
}

// MPI_GROUP_EMPTY may be freed, since constructors return it.
func mpiGroupFree(variable *handle) error {
	if *variable == MPI_GROUP_EMPTY {
		*variable = MPI_GROUP_NULL
		return nil
	}
	if g := groups.find(*variable); g != nil && g.ofComm.Load() && checker() == nil {
		lingerGroup(groups.whole(*variable))
		*variable = MPI_GROUP_NULL
		return nil
	}
	return groups.free(variable)
}

func mpiGroupSize(g *groupObject) int { return g.Size() }

func mpiGroupRank(g *groupObject) (int, error) {
	if err := running(); err != nil {
		return 0, err
	}
	return alone.Group().Translate(0, g.Group)
}

func mpiGroupCompare(a, b *groupObject) int { return int(a.Compare(b.Group)) }

func mpiGroupUnion(a, b *groupObject) (handle, error) { return a.session.group(a.Union(b.Group), nil) }

func mpiGroupIntersection(a, b *groupObject) (handle, error) {
	return a.session.group(a.Intersection(b.Group), nil)
}

func mpiGroupDifference(a, b *groupObject) (handle, error) {
	return a.session.group(a.Difference(b.Group), nil)
}

func (s *session) selectRanks(choose func([]int) (*group.Group, error), n int, ranks integers) (handle, error) {
	list, err := ranks.read(n)
	if err != nil {
		return 0, err
	}
	return s.group(choose(list))
}

func (s *session) selectRanges(choose func([]group.Range) (*group.Group, error), n int, at address) (handle, error) {
	triples, err := at.array[[3]int32](n, "ranges")
	if err != nil {
		return 0, err
	}
	ranges := make([]group.Range, n)
	for i, t := range triples {
		ranges[i] = group.Range{First: int(t[0]), Last: int(t[1]), Stride: int(t[2])}
	}
	return s.group(choose(ranges))
}

func mpiGroupIncl(g *groupObject, n int, ranks integers) (handle, error) {
	return g.session.selectRanks(g.Incl, n, ranks)
}

func mpiGroupExcl(g *groupObject, n int, ranks integers) (handle, error) {
	return g.session.selectRanks(g.Excl, n, ranks)
}

func mpiGroupRangeIncl(g *groupObject, n int, ranges address) (handle, error) {
	return g.session.selectRanges(g.RangeIncl, n, ranges)
}

func mpiGroupRangeExcl(g *groupObject, n int, ranges address) (handle, error) {
	return g.session.selectRanges(g.RangeExcl, n, ranges)
}

func mpiGroupTranslateRanks(from *groupObject, n int, ranks integers, to *groupObject, translated integers) error {
	list, err := ranks.read(n)
	if err != nil {
		return err
	}
	for i, rank := range list {
		if rank == MPI_PROC_NULL {
			continue
		}
		if list[i], err = from.Translate(rank, to.Group); err != nil {
			return err
		}
	}
	return translated.write(list...)
}
