package mpi_test

import (
	"slices"
	"testing"

	"github.com/navette-mpi/navette/mpi"
)

// evensAndOdds joins the even and the odd ranks of a world of five.
func evensAndOdds(world *mpi.Comm) (inter *mpi.Comm, ours, theirs []int) {
	side, sides := world.Rank()%2, [][]int{{0, 2, 4}, {1, 3}}
	local := orPanic(world.Split(side, 0))
	peer := world
	if local.Rank() != 1 {
		peer = nil // only the leader's counts
	}
	return orPanic(local.IntercommCreate(1, peer, sides[1-side][1], 0)), sides[side], sides[1-side]
}

func TestIntercommunicatorsAddressTheOtherGroup(t *testing.T) {
	togetherAndApart(t, 5, func(t testing.TB, world *mpi.Comm) error {
		inter, ours, theirs := evensAndOdds(world)
		twin := orPanic(inter.Dup())
		wantSame(t, "sizes", []int{twin.Size(), twin.RemoteSize(), world.RemoteSize()}, []int{len(ours), len(theirs), 0})
		wantSame(t, "kinds", []bool{twin.IsInter(), world.IsInter()}, []bool{true, false})
		wantSame(t, "relation", orPanic(inter.Compare(twin)), mpi.Congruent)
		wantSame(t, "remote ranks", worldRanksOf(twin, world), theirs)
		if rank, got := twin.Rank(), []int{-1}; rank < 2 {
			status := orPanic(twin.Sendrecv([]int{world.Rank()}, 1-rank, 0, got, mpi.AnySource, 0))
			wantSame(t, "sender", []int{status.Source, got[0]}, []int{1 - rank, theirs[1-rank]})
		}
		var want []int
		if inter.Rank() < 2 {
			want = []int{theirs[1], theirs[0]}
		}
		wantSame(t, "Create", worldRanksOf(orPanic(inter.Create(orPanic(inter.Group().Incl(1, 0)))), world), want)
		return nil
	})
}

func TestMergePutsTheHighGroupLast(t *testing.T) {
	togetherAndApart(t, 5, func(t testing.TB, world *mpi.Comm) error {
		inter, _, _ := evensAndOdds(world)
		evens, odds, odd := []int{0, 2, 4}, []int{1, 3}, world.Rank()%2 == 1
		wantSame(t, "odds high", worldRanksOf(orPanic(inter.Merge(odd)), world), slices.Concat(evens, odds))
		wantSame(t, "evens high", worldRanksOf(orPanic(inter.Merge(!odd)), world), slices.Concat(odds, evens))
		wantSame(t, "both high", worldRanksOf(orPanic(inter.Merge(true)), world), slices.Concat(evens, odds))
		wantClasses(t, map[error][]error{mpi.ErrNotSame: {errorIn(inter.Merge(world.Rank() == 3))}})
		return nil
	})
}

func TestWhatALeaderFindsWrongReachesItsWholeGroup(t *testing.T) {
	togetherAndApart(t, 5, func(t testing.TB, world *mpi.Comm) error {
		inter, _, _ := evensAndOdds(world)
		wantClasses(t, map[error][]error{
			mpi.ErrRank: {
				errorIn(world.IntercommCreate(5, world, 0, 0)), errorIn(world.IntercommCreate(0, world, 5, 0)),
				errorIn(world.IntercommCreate(0, world, 1, 0)),
			},
			mpi.ErrTag: {errorIn(world.IntercommCreate(3, world, 0, -1))},
			mpi.ErrComm: {
				errorIn(world.IntercommCreate(0, nil, 0, 0)), errorIn(inter.IntercommCreate(0, world, 0, 0)),
				errorIn(inter.CartCreate([]int{1}, nil)), errorIn(inter.CreateGroup(inter.Group(), 0)), errorIn(inter.DistGraphCreate()),
			},
		})
		return nil
	})
}

func TestOverlappingGroupsCannotBeJoined(t *testing.T) {
	togetherAndApart(t, 3, func(t testing.TB, world *mpi.Comm) error {
		var sides []*mpi.Comm
		for leader := range 2 {
			sides = append(sides, orPanic(world.Create(orPanic(world.Group().Incl(leader, 2)))))
		}
		for leader, side := range sides {
			if side != nil {
				wantClasses(t, map[error][]error{mpi.ErrComm: {errorIn(side.IntercommCreate(0, world, 1-leader, 0))}})
			}
		}
		return nil
	})
}
