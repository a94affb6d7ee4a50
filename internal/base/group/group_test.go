package group

import (
	"errors"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
)

type members = []placement.Endpoint

const job = placement.Job(7)

func of(list members) *Group {
	var b Builder
	for _, e := range list {
		b.Add(e)
	}
	return b.Group()
}

func keep(list members, wanted func(placement.Endpoint) bool) members {
	return slices.DeleteFunc(slices.Clone(list), func(e placement.Endpoint) bool { return !wanted(e) })
}

// drawMembers mixes long strided runs, stray ranks and two adjacent jobs.
func drawMembers(t *rapid.T) members {
	var list members
	for range rapid.SampledFrom([]int{0, 1, 1, 2, 3, 5, 90}).Draw(t, "runs") {
		j := job + placement.Job(rapid.IntRange(0, 5).Draw(t, "job")/5)
		rank, stride := rapid.IntRange(0, 199).Draw(t, "first"), rapid.IntRange(-7, 7).Draw(t, "stride")
		for range rapid.SampledFrom([]int{1, 2, 3, 10, 100}).Draw(t, "count") {
			if rank >= 0 && rank < 200 && !slices.Contains(list, j.Endpoint(rank)) {
				list = append(list, j.Endpoint(rank))
			}
			rank += stride
		}
	}
	return list
}

func expect(t rapid.TB, what string, g *Group, want members) {
	t.Helper()
	if g.Size() != len(want) {
		t.Fatalf("%s has %d members, want %d", what, g.Size(), len(want))
	}
	for rank, e := range want {
		if back, ok := g.RankOf(e); g.Endpoint(rank) != e || !ok || back != rank {
			t.Fatalf("%s: rank %d is %x, want %x, which has rank %d", what, rank, g.Endpoint(rank), e, back)
		}
	}
	if twin := of(want); g.Compare(twin) != Identical || g.Digest() != twin.Digest() {
		t.Fatalf("%s has the runs %v, but %v when built member by member", what, g.runs, twin.runs)
	}
}

func TestSetOperationsAgreeWithLists(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b := drawMembers(t), drawMembers(t)
		inB := func(e placement.Endpoint) bool { return slices.Contains(b, e) }
		both := keep(a, inB)
		expect(t, "intersection", of(a).Intersection(of(b)), both)
		expect(t, "difference", of(a).Difference(of(b)), keep(a, func(e placement.Endpoint) bool { return !inB(e) }))
		expect(t, "union", of(b).Union(of(a)), slices.Concat(b, keep(a, func(e placement.Endpoint) bool { return !inB(e) })))
		if got := of(a).Common(of(b)); got != len(both) || of(a).Within(of(b)) != (got == len(a)) {
			t.Fatalf("%d common members, want %d", got, len(both))
		}
		for rank, e := range a {
			want := slices.Index(b, e)
			if want < 0 {
				want = Undefined
			}
			if got, err := of(a).Translate(rank, of(b)); got != want || err != nil {
				t.Fatalf("rank %d translates to %d, %v; want %d", rank, got, err, want)
			}
		}
		parsed, err := Parse(of(a).Append(nil))
		if err != nil {
			t.Fatal(err)
		}
		expect(t, "the parsed group", parsed, a)
	})
}

func TestProgressionsMeetExactly(t *testing.T) {
	var all []progression
	for _, first := range []int{40, 41, 47, 60} {
		for _, stride := range []int{-6, -4, -1, 1, 2, 3, 6, 7} {
			all = append(all, progression{first, stride, 1}, progression{first, stride, 7})
		}
	}
	for _, p := range all {
		for _, q := range all {
			var got, want []int
			for i := range p.count {
				if _, ok := (Run{job.Endpoint(q.first), q.stride, q.count}).indexOf(job.Endpoint(p.at(i))); ok {
					want = append(want, i)
				}
			}
			for m, i := p.meet(q), 0; i < m.count; i++ {
				got = append(got, m.at(i))
			}
			if !slices.Equal(got, want) {
				t.Fatalf("%v meets %v at %v, want %v", p, q, got, want)
			}
		}
	}
}

func TestSelectionsAgreeWithLists(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := append(drawMembers(t), job.Endpoint(500))
		g, anyRank := of(list), rapid.IntRange(0, len(list)-1)
		var ranges []Range
		var ranks []int
		var picked members
		for range rapid.IntRange(0, 3).Draw(t, "ranges") {
			r := Range{anyRank.Draw(t, "first"), anyRank.Draw(t, "last"), rapid.IntRange(1, 9).Draw(t, "stride")}
			if r.Last < r.First {
				r.Stride = -r.Stride
			}
			ranges = append(ranges, r)
			for i := range (r.Last-r.First)/r.Stride + 1 {
				ranks, picked = append(ranks, r.First+i*r.Stride), append(picked, list[r.First+i*r.Stride])
			}
		}
		repeated := len(slices.Compact(slices.Sorted(slices.Values(ranks)))) < len(ranks)
		check := func(what string, want members) func(*Group, error) {
			return func(got *Group, err error) {
				if repeated != errors.Is(err, fault.Rank) {
					t.Fatalf("%s of %v: %v", what, ranks, err)
				}
				if !repeated {
					expect(t, what, got, want)
				}
			}
		}
		rest := keep(list, func(e placement.Endpoint) bool { return !slices.Contains(picked, e) })
		check("Incl", picked)(g.Incl(ranks))
		check("RangeIncl", picked)(g.RangeIncl(ranges))
		check("Excl", rest)(g.Excl(ranks))
		check("RangeExcl", rest)(g.RangeExcl(ranges))
	})
}

func TestRegularGroupsOfABillionTakeAFewRuns(t *testing.T) {
	const size = 1 << 30
	must := func(g *Group, err error) *Group {
		if err != nil {
			t.Fatal(err)
		}
		return g
	}
	world := World(job, size)
	lessOne := must(world.Excl([]int{12345}))
	reversed := must(world.RangeIncl([]Range{{size - 1, 0, -1}}))
	odd := must(world.RangeExcl([]Range{{0, size - 1, 2}}))
	column := must(world.RangeIncl([]Range{{5, size, 1024}}))
	for name, c := range map[string]struct {
		g          *Group
		size, runs int
	}{
		"less one":     {lessOne, size - 1, 2},
		"reversed":     {reversed, size, 1},
		"odd":          {odd, size / 2, 1},
		"even":         {reversed.Difference(odd), size / 2, 1},
		"column":       {lessOne.Intersection(column), size / 1024, 1},
		"whole again":  {lessOne.Union(world), size, 3},
		"a row of odd": {odd.Slice(1000, 1000), 1000, 1},
	} {
		if c.g.Size() != c.size || len(c.g.runs) != c.runs {
			t.Errorf("%s: %d members in %d runs, want %d in %d", name, c.g.Size(), len(c.g.runs), c.size, c.runs)
		}
	}
	if world.Compare(reversed) != Similar || odd.Compare(world.Difference(odd)) != Unequal {
		t.Error("want the reversed world similar to it, and its halves unequal")
	}
}

func TestEqualIrregularGroupsAreOneObject(t *testing.T) {
	var squares members
	for i := range 4 * fewRuns {
		squares = append(squares, job.Endpoint(i*i))
	}
	if first, second := of(squares), of(squares); first != second {
		t.Error("the process holds two copies")
	}
}

func TestBadRangesAreRefused(t *testing.T) {
	g := World(job, 8)
	for r, want := range map[Range]fault.Class{
		{0, 7, 0}:                     fault.Arg,
		{0, 7, -1}:                    fault.Arg,
		{7, 0, 1}:                     fault.Arg,
		{-1, 3, 1}:                    fault.Rank,
		{0, 8, 1}:                     fault.Rank,
		{7, math.MinInt, -1}:          fault.Rank,
		{0, math.MaxInt, math.MaxInt}: fault.Rank,
		{0, 8, 3}:                     fault.Success,
		{3, 3, math.MinInt}:           fault.Success,
	} {
		if _, err := g.RangeIncl([]Range{r}); fault.ClassOf(err) != want {
			t.Errorf("%+v: %v, want %v", r, err, want)
		}
	}
	if _, err := g.Excl([]int{8}); !errors.Is(err, fault.Rank) {
		t.Errorf("excluding rank 8 of 8: %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(Concat(World(job, 9), Single(job.Endpoint(20))).Append(nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		g, err := Parse(data)
		if err != nil {
			return
		}
		if again, err := Parse(g.Append(nil)); err != nil || !slices.Equal(again.runs, g.runs) {
			t.Fatalf("%v came back as %v, %v", g.runs, again, err)
		}
	})
}
