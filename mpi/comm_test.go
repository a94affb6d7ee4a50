package mpi_test

import (
	"errors"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/mpi/mpitest"
)

// orPanic ends a rank on an error; mpitest reports it with the stack.
func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorIn[T any](_ T, err error) error { return err }

func wantSame[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func wantClasses(t testing.TB, cases map[error][]error) {
	t.Helper()
	for class, errs := range cases {
		for i, err := range errs {
			if !errors.Is(err, class) {
				t.Errorf("%v, case %d: got %v", class, i, err)
			}
		}
	}
}

// worldRanksOf asks the peers of c for their world ranks, through c. It gives nil for nil.
func worldRanksOf(c, world *mpi.Comm) []int {
	if c == nil {
		return nil
	}
	return orPanic(c.AllgatherOne(world.Rank()))
}

// togetherAndApart runs a job in one process, and with a process per rank.
func togetherAndApart(t *testing.T, ranks int, body func(t testing.TB, world *mpi.Comm) error) {
	t.Run("together", func(t *testing.T) { mpitest.Run(t, ranks, body) })
	t.Run("apart", func(t *testing.T) { mpitest.Run(t, ranks, body, mpitest.RanksPerProcess(1)) })
}

func TestEveryConstructorGivesASeparateSpaceOfMessages(t *testing.T) {
	togetherAndApart(t, 2, func(t testing.TB, world *mpi.Comm) error {
		twin, grid := orPanic(world.Dup()), orPanic(world.CartCreate([]int{2}, nil))
		later, _, err := world.Idup().Result()
		all := []*mpi.Comm{
			world, twin, grid, orPanic(later, err), orPanic(twin.Dup()), orPanic(grid.CartSub(true)),
			orPanic(world.Split(0, 0)), orPanic(world.Split(0, 0)), orPanic(world.SplitType(mpi.SameHost, 0)),
			orPanic(world.Create(world.Group())), orPanic(world.CreateGroup(world.Group(), 0)), orPanic(world.CreateGroup(world.Group(), 0)),
			orPanic(world.DistGraphCreate()), orPanic(world.GraphCreate([][]int{{1}, {0}})),
		}
		var sends []mpi.Request
		for i, c := range all {
			sends = append(sends, c.Isend([]int{i}, 1-c.Rank(), 0))
		}
		for i, c := range slices.Backward(all) {
			got := []int{-1}
			orPanic(c.Recv(got, mpi.AnySource, mpi.AnyTag))
			wantSame(t, "the message's communicator", got[0], i)
		}
		return mpi.Waitall(sends...)
	})
}

func TestDupWaitsForNobody(t *testing.T) {
	togetherAndApart(t, 2, func(t testing.TB, world *mpi.Comm) error {
		got := []int{0}
		if world.Rank() == 0 {
			early := orPanic(world.Dup()).Isend([]int{7}, 1, 0)
			return errors.Join(world.Send(got, 1, 0), errorIn(early.Wait()))
		}
		orPanic(world.Recv(got, 0, 0))
		orPanic(orPanic(world.Dup()).Recv(got, 0, 0))
		wantSame(t, "a message sent before its communicator was made", got[0], 7)
		return nil
	})
}

func TestCreateTakesDisjointGroupsAndCreateGroupOnlyItsMembers(t *testing.T) {
	togetherAndApart(t, 6, func(t testing.TB, world *mpi.Comm) error {
		ranks := [][]int{{3, 0}, {4, 1, 2}, {4, 1, 2}, {3, 0}, {4, 1, 2}, nil}[world.Rank()]
		members := orPanic(world.Group().Incl(ranks...))
		wantSame(t, "Create", worldRanksOf(orPanic(world.Create(members)), world), ranks)
		if len(ranks) == 3 {
			wantSame(t, "CreateGroup", worldRanksOf(orPanic(world.CreateGroup(members, 9)), world), ranks)
		}
		if world.Rank() == 5 {
			wantSame(t, "Self", worldRanksOf(orPanic(world.Self()), world), []int{5})
		}
		wantSame(t, "a later Dup", worldRanksOf(orPanic(world.Dup()), world), []int{0, 1, 2, 3, 4, 5})
		return nil
	})
}

func TestGoroutinesCreateCommunicatorsAtOnce(t *testing.T) {
	togetherAndApart(t, 3, func(t testing.TB, world *mpi.Comm) error {
		var workers sync.WaitGroup
		for worker := range 4 {
			own := orPanic(world.Dup())
			workers.Go(func() {
				for range 10 {
					tagged, errTagged := world.CreateGroup(world.Group(), worker)
					reversed, errReversed := own.Split(0, -world.Rank())
					if err := errors.Join(errTagged, errReversed, errorIn(world.Split(0, 0))); err != nil {
						t.Error(err)
						return
					}
					for _, c := range []*mpi.Comm{tagged, reversed} {
						if sum, err := c.AllreduceOne(worker, mpi.Sum); sum != 3*worker || err != nil {
							t.Errorf("worker %d: sum %d, %v", worker, sum, err)
						}
					}
				}
			})
		}
		workers.Wait()
		wantSame(t, "a later Dup", worldRanksOf(orPanic(world.Dup()), world), []int{0, 1, 2})
		return nil
	})
}

func TestCommunicatorsHaveNoCeilingAndLeaveNothingBehind(t *testing.T) {
	const many = 70_000 // past any 16-bit id
	liveBytes := func(world *mpi.Comm) int64 {
		var stats runtime.MemStats
		orPanic(0, world.Barrier())
		runtime.GC()
		runtime.ReadMemStats(&stats)
		orPanic(0, world.Barrier())
		return int64(stats.HeapAlloc)
	}
	mpitest.Run(t, 2, func(t testing.TB, world *mpi.Comm) error {
		before := liveBytes(world)
		all := make([]*mpi.Comm, many)
		for i := range all {
			all[i] = orPanic(world.Dup())
		}
		for i, c := range all {
			if i%500 == 0 {
				wantSame(t, "ranks", worldRanksOf(orPanic(c.CreateGroup(c.Group(), i)), world), []int{0, 1})
			}
			orPanic(0, c.Free())
		}
		clear(all)
		if kept := liveBytes(world) - before; kept > 2*many*16 {
			t.Errorf("%d bytes are still in use", kept)
		}
		return nil
	})
}

func TestOperationsOutliveFree(t *testing.T) {
	togetherAndApart(t, 2, func(t testing.TB, world *mpi.Comm) error {
		twin, got := orPanic(world.Dup()), []int{-1}
		requests := []mpi.Request{twin.Irecv(got, 1-twin.Rank(), 0), twin.Isend([]int{twin.Rank()}, 1-twin.Rank(), 0), twin.Ibarrier()}
		err := errors.Join(twin.Free(), mpi.Waitall(requests...))
		wantSame(t, "received", got[0], 1-world.Rank())
		return err
	})
}

func TestCompareNamesAndHints(t *testing.T) {
	mpitest.Run(t, 2, func(t testing.TB, world *mpi.Comm) error {
		twin := orPanic(world.Dup(mpi.Info{"mpi_a": "1", "mpi_b": "2", "other": "0"}))
		for want, other := range map[mpi.Relation]*mpi.Comm{
			mpi.Identical: world.WithContext(t.Context()), mpi.Congruent: twin,
			mpi.Similar: orPanic(world.Split(0, -world.Rank())), mpi.Unequal: orPanic(world.Self()),
		} {
			wantSame(t, "relation", orPanic(world.Compare(other)), want)
		}
		wantSame(t, "names", []string{world.Name(), twin.Name()}, []string{"MPI_COMM_WORLD", ""})
		for given, want := range map[string]string{" rows  ": " rows", strings.Repeat("é", 100): strings.Repeat("é", 63)} {
			orPanic(0, twin.SetName(given))
			wantSame(t, "name", twin.Name(), want)
		}
		orPanic(0, twin.SetInfo(mpi.Info{"mpi_b": "two", "mpi_c": "3"}))
		wantSame(t, "hints", twin.Info(), mpi.Info{"mpi_a": "1", "mpi_b": "two", "mpi_c": "3"})
		plain := orPanic(twin.Dup())
		wantSame(t, "inherited hints and name", len(plain.Info())+len(plain.Name()), 0)
		return nil
	})
}

func TestAttributesFollowDupAndFree(t *testing.T) {
	mpitest.Run(t, 1, func(t testing.TB, world *mpi.Comm) error {
		var deleted []int
		var private mpi.Key[error]
		refusal := errors.New("no copies")
		counted := &mpi.Key[int]{
			Copy:   func(n int) (int, bool, error) { return n + 1, true, nil },
			Delete: func(n int) error { deleted = append(deleted, n); return nil },
		}
		unique := &mpi.Key[int]{Copy: func(int) (int, bool, error) { return 0, false, refusal }}
		orPanic(0, errors.Join(world.SetAttr(counted, 10), world.SetAttr(&private, nil)))
		twin := orPanic(world.Dup())
		n, found, _ := twin.Attr(counted)
		_, inherited, _ := twin.Attr(&private)
		_, kept, _ := world.Attr(&private)
		wantSame(t, "values", []any{n, found, inherited, kept}, []any{11, true, false, true})
		orPanic(0, twin.SetAttr(unique, 0))
		wantClasses(t, map[error][]error{refusal: {errorIn(twin.Dup())}, mpi.ErrKeyval: {twin.SetAttr(nil, 0)}})
		err := errors.Join(twin.Free(), world.DeleteAttr(counted))
		wantSame(t, "deleted", deleted, []int{12, 11, 10})
		return err
	})
}

func TestGroupsSelectAndCombine(t *testing.T) {
	mpitest.Run(t, 6, func(t testing.TB, world *mpi.Comm) error {
		all := world.Group()
		odd := orPanic(all.RangeIncl(mpi.Range{First: 5, Last: 0, Stride: -2}))
		low := orPanic(all.RangeExcl(mpi.Range{First: 3, Last: 5, Stride: 1}))
		for _, c := range []struct {
			group mpi.Group
			want  []int
		}{
			{odd.Union(low), []int{5, 3, 1, 0, 2}}, {odd.Intersection(low), []int{1}}, {odd.Difference(low), []int{5, 3}},
			{orPanic(odd.Excl(1)), []int{5, 1}}, {mpi.Group{}.Union(low), []int{0, 1, 2}}, {mpi.Group{}, []int{}},
		} {
			wantSame(t, "members", orPanic(c.group.TranslateRanks(all, []int{0, 1, 2, 3, 4}[:c.group.Size()]...)), c.want)
			want := slices.Index(c.want, world.Rank())
			if want < 0 {
				want = mpi.Undefined
			}
			wantSame(t, "rank", c.group.Rank(), want)
		}
		wantSame(t, "translated", orPanic(all.TranslateRanks(odd, 0, 1, mpi.ProcNull)), []int{mpi.Undefined, 2, mpi.ProcNull})
		wantSame(t, "relation", odd.Union(all).Compare(all).String(), "similar")
		return nil
	})
}

func TestBadArgumentsToConstructorsLeaveTheRanksInStep(t *testing.T) {
	togetherAndApart(t, 3, func(t testing.TB, world *mpi.Comm) error {
		freed, alone := orPanic(world.Dup()), orPanic(world.Self())
		orPanic(0, freed.Free())
		wantClasses(t, map[error][]error{
			mpi.ErrComm: {
				world.Free(), freed.Free(), freed.Barrier(), freed.Send([]int{0}, 0, 0), freed.SetName(""), errorIn(freed.Dup()),
				errorIn(freed.Idup().Wait()), errorIn(freed.Split(0, 0)), errorIn(freed.Self()), errorIn(world.Compare(freed)),
				errorIn(world.Compare(nil)), errorIn(world.Merge(true)), freed.DeleteAttr(new(mpi.Key[int])),
			},
			mpi.ErrGroup:     {errorIn(alone.Create(world.Group())), errorIn(alone.CreateGroup(world.Group(), 0))},
			mpi.ErrTag:       {errorIn(world.CreateGroup(world.Group(), mpi.AnyTag))},
			mpi.ErrRank:      {errorIn(world.Group().Incl(1, 1)), errorIn(world.Group().TranslateRanks(mpi.Group{}, 3))},
			mpi.ErrArg:       {errorIn(world.SplitType("rack", 0))},
			mpi.ErrInfoKey:   {errorIn(world.Dup(mpi.Info{"": "x"}))},
			mpi.ErrInfoValue: {world.SetInfo(mpi.Info{"k": strings.Repeat("v", 1025)})},
		})
		part, err := world.Split([]int{0, -1, 0}[world.Rank()], 0)
		wantSame(t, "refusal of a negative color", errors.Is(err, mpi.ErrArg), world.Rank() == 1)
		wantSame(t, "the others", worldRanksOf(part, world), [][]int{{0, 2}, nil, {0, 2}}[world.Rank()])
		wantSame(t, "a later Dup", worldRanksOf(orPanic(world.Dup()), world), []int{0, 1, 2})
		return nil
	})
}
