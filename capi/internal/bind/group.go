package bind

import (
	"sync/atomic"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/engine"
)

type Group struct {
	*group.Group
	session *Session    // that it comes from, if any
	ofComm  atomic.Bool // a communicator has it
}

var Groups = handle.Table[Group]{Kind: handle.Group}

func init() { Groups.Define(abi.MPI_GROUP_EMPTY, Group{Group: group.Empty}) }

func groupHandle(g *group.Group, err error) (abi.Handle, error) { return (*Session)(nil).group(g, err) }

// group returns the handle of a constructor's result. s may be nil.
func (s *Session) group(g *group.Group, err error) (abi.Handle, error) {
	switch {
	case err != nil:
		return 0, err
	case g.Size() == 0:
		return abi.MPI_GROUP_EMPTY, nil
	}
	return s.addGroup(g, false), nil
}

func (s *Session) addGroup(g *group.Group, ofComm bool) abi.Handle {
	h, object := Groups.Reserve()
	object.Group, object.session = g, s
	object.ofComm.Store(ofComm)
	return h
}

// groupHandle is for one of c's own groups.
func (c *Comm) groupHandle(g *group.Group, err error) (abi.Handle, error) {
	if err != nil {
		return 0, err
	}
	return c.session.addGroup(g, true), nil
}

// forComm returns the group, from which a communicator is being made.
func (g *Group) forComm() *group.Group {
	g.ofComm.Store(true)
	return g.Group
}

// MPI_GROUP_EMPTY may be freed, since constructors return it.
func GroupFree(variable *abi.Handle) error {
	if *variable == abi.MPI_GROUP_EMPTY {
		*variable = abi.MPI_GROUP_NULL
		return nil
	}
	if g := Groups.Find(*variable); g != nil && g.ofComm.Load() && self.Checker() == nil {
		lingerGroup(Groups.Whole(*variable))
		*variable = abi.MPI_GROUP_NULL
		return nil
	}
	return Groups.Free(variable)
}

func GroupSize(g *Group) int { return g.Size() }

func GroupRank(_ *engine.Rank, g *Group) (int, error) {
	return self.Comm.Group().Translate(0, g.Group)
}

func GroupCompare(a, b *Group) int { return int(a.Compare(b.Group)) }

func GroupUnion(a, b *Group) (abi.Handle, error) { return a.session.group(a.Union(b.Group), nil) }

func GroupIntersection(a, b *Group) (abi.Handle, error) {
	return a.session.group(a.Intersection(b.Group), nil)
}

func GroupDifference(a, b *Group) (abi.Handle, error) {
	return a.session.group(a.Difference(b.Group), nil)
}

func (s *Session) selectRanks(choose func([]int) (*group.Group, error), n int, ranks cmem.Integers) (abi.Handle, error) {
	list, err := ranks.Read(n)
	if err != nil {
		return 0, err
	}
	return s.group(choose(list))
}

func (s *Session) selectRanges(choose func([]group.Range) (*group.Group, error), n int, at cmem.Address) (abi.Handle, error) {
	triples, err := at.Array[[3]int32](n, "ranges")
	if err != nil {
		return 0, err
	}
	ranges := make([]group.Range, n)
	for i, t := range triples {
		ranges[i] = group.Range{First: int(t[0]), Last: int(t[1]), Stride: int(t[2])}
	}
	return s.group(choose(ranges))
}

func GroupIncl(g *Group, n int, ranks cmem.Integers) (abi.Handle, error) {
	return g.session.selectRanks(g.Incl, n, ranks)
}

func GroupExcl(g *Group, n int, ranks cmem.Integers) (abi.Handle, error) {
	return g.session.selectRanks(g.Excl, n, ranks)
}

func GroupRangeIncl(g *Group, n int, ranges cmem.Address) (abi.Handle, error) {
	return g.session.selectRanges(g.RangeIncl, n, ranges)
}

func GroupRangeExcl(g *Group, n int, ranges cmem.Address) (abi.Handle, error) {
	return g.session.selectRanges(g.RangeExcl, n, ranges)
}

func GroupTranslateRanks(from *Group, n int, ranks cmem.Integers, to *Group, translated cmem.Integers) error {
	list, err := ranks.Read(n)
	if err != nil {
		return err
	}
	for i, rank := range list {
		if rank == abi.MPI_PROC_NULL {
			continue
		}
		if list[i], err = from.Translate(rank, to.Group); err != nil {
			return err
		}
	}
	return translated.Write(list...)
}
