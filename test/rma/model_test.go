package rma

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/mpi"
)

// Each origin has a slab of its own in every target, and a copy of it as a model.
// It reaches past the sizes at which puts are streamed and accumulations cut.
const slab = 12000

// A pick is a layout, and the indices that it stands for.
type pick[T any] struct {
	layout  mpi.Datatype[T]
	indices []int
}

func randomPick[T any](random *rand.Rand, count int) pick[T] {
	p := pick[T]{indices: make([]int, count)}
	for i := range p.indices {
		p.indices[i] = i
	}
	switch random.IntN(4) {
	case 0:
		p.layout = mpi.Vector[T](count, 1, 2).At(1)
		for i := range p.indices {
			p.indices[i] = 2*i + 1
		}
	case 1:
		p.indices = random.Perm(count + 3)[:count]
		p.layout = mpi.IndexedBlock[T](1, p.indices)
	}
	return p
}

// room returns a slice that a pick of count elements fits.
func (p pick[T]) room() []T { return make([]T, slices.Max(p.indices)+1) }

// arithmetic is what the model needs to know of T.
type arithmetic[T any] struct {
	of      func(int) T
	op      mpi.Op[T]
	combine func(a, b T) T
}

// step does one random access, and returns a check to make once it is complete.
func step[T comparable](t testing.TB, r *rig[T], random *rand.Rand, a arithmetic[T], target int, model []T) (check func()) {
	count := []int{1, 1, 3, 100, 1100, slab/2 - 4}[random.IntN(6)]
	from, into, there := randomPick[T](random, count), randomPick[T](random, count), randomPick[T](random, count)
	start := random.IntN(slab - 2*count - 3)
	index := r.starts[target] + r.world.Rank()*slab + start
	buf, result, want := from.room(), into.room(), into.room()
	for i := range buf {
		buf[i] = a.of(random.IntN(100))
	}
	verb, combine, op := random.IntN(4), a.combine, a.op
	if verb == 0 || random.IntN(3) == 0 {
		combine, op = func(_, b T) T { return b }, mpi.Replace
	}
	if verb == 1 || verb == 3 && random.IntN(3) == 0 {
		combine, op = func(a, _ T) T { return a }, mpi.NoOp
	}
	for i, at := range there.indices {
		if verb%2 == 1 {
			want[into.indices[i]] = model[start+at]
		}
		model[start+at] = combine(model[start+at], buf[from.indices[i]])
	}
	switch verb {
	case 0:
		must(t, r.Put(buf, target, index, from.layout, there.layout))
	case 1:
		must(t, r.Get(result, target, index, into.layout, there.layout))
	case 2:
		must(t, r.Accumulate(buf, target, index, op, from.layout, there.layout))
	case 3:
		must(t, r.GetAccumulate(buf, result, target, index, op, from.layout, into.layout, there.layout))
	}
	return func() {
		if !slices.Equal(result, want) {
			t.Errorf("verb %d on %d elements of rank %d fetched the wrong values", verb, count, target)
		}
	}
}

// epochs returns each way to open and close an epoch on all ranks.
func epochs[T any](t testing.TB, r *rig[T]) [][2]func() {
	everyone := r.world.Group()
	each := func(call func(rank int) error) func() {
		return func() {
			for rank := range r.world.Size() {
				must(t, call(rank))
			}
		}
	}
	return [][2]func(){
		{func() { must(t, r.Fence(mpi.ModeNoPrecede)) }, func() { must(t, r.Fence(mpi.ModeNoSucceed)) }},
		{func() { must(t, r.Post(everyone), r.Start(everyone)) }, func() { must(t, r.Complete(), r.Wait()) }},
		{each(func(rank int) error { return r.Lock(mpi.LockExclusive, rank) }), each(r.Unlock)},
		{func() { must(t, r.LockAll()) }, func() { must(t, r.UnlockAll()) }},
		{func() { must(t, r.LockAll(mpi.ModeNoCheck)) }, func() { must(t, r.FlushAll(), r.UnlockAll()) }},
	}
}

func agreesWithModel[T comparable](t *testing.T, a arithmetic[T]) {
	everywhere(t, func(rank int) int { return 4*slab + rank }, func(t testing.TB, r *rig[T]) {
		random := rand.New(rand.NewPCG(uint64(r.world.Rank()), uint64(r.starts[3]+len(r.Local()))))
		models := make([]T, 4*slab)
		for _, epoch := range epochs(t, r) {
			var checks []func()
			epoch[0]()
			for target := range 4 {
				checks = append(checks, step(t, r, random, a, target, models[target*slab:][:slab]))
			}
			epoch[1]()
			for _, check := range checks {
				check()
			}
			must(t, r.world.Barrier())
		}
		want := make([]T, 4*slab)
		must(t, r.world.Alltoall(models, want))
		if !slices.Equal(r.mine[:4*slab], want) {
			t.Error("the window differs from the model")
		}
	})
}

func TestRandomAccessesAgreeWithAModel(t *testing.T) {
	t.Run("int", func(t *testing.T) {
		agreesWithModel(t, arithmetic[int]{func(i int) int { return i }, mpi.Sum[int], func(a, b int) int { return a + b }})
	})
	t.Run("padded struct", func(t *testing.T) {
		type pair = mpi.Located[float32]
		agreesWithModel(t, arithmetic[pair]{
			func(i int) pair { return pair{Value: float32(i), Index: i} }, mpi.MaxLoc[float32],
			func(a, b pair) pair {
				if b.Value > a.Value {
					return b
				}
				return a
			},
		})
	})
}

func checkOperator[T comparable](t testing.TB, world *mpi.Comm, op mpi.Op[T], a, b T) {
	want := []T{b}
	must(t, mpi.ReduceLocal([]T{a}, want, op))
	r := newRig[T](t, world, created, 2)
	r.mine[0], r.mine[1] = a, a
	must(t, r.Fence())
	for i, target := range []int{world.Rank(), (world.Rank() + 2) % 4} {
		if old, err := r.FetchAndOp(b, target, i, op); err != nil || old != a {
			t.Errorf("%T: fetched %v, %v; want %v", a, old, err, a)
		}
	}
	must(t, r.Fence())
	if r.mine[0] != want[0] || r.mine[1] != want[0] {
		t.Errorf("%T: %v with %v gave %v, want %v", a, a, b, r.mine, want)
	}
	must(t, r.Free())
}

func checkIntegers[T mpi.Integer](t testing.TB, world *mpi.Comm) {
	for _, op := range []mpi.Op[T]{mpi.Sum[T], mpi.Prod[T], mpi.Min[T], mpi.Max[T], mpi.Band[T], mpi.Bor[T], mpi.Bxor[T]} {
		checkOperator(t, world, op, ^T(5), 12)
	}
}

func TestSingleElementsCombineAsInReductions(t *testing.T) {
	run(t, func(t testing.TB, world *mpi.Comm) {
		checkIntegers[int8](t, world)
		checkIntegers[int32](t, world)
		checkIntegers[uint32](t, world)
		checkIntegers[int64](t, world)
		checkIntegers[uint](t, world)
		checkOperator(t, world, mpi.Sum, float32(1.5), 2.25)
		checkOperator(t, world, mpi.Sum, 1.5, -2.25)
		checkOperator(t, world, mpi.Min, -1.5, -2.25)
		checkOperator(t, world, mpi.Prod, 1+2i, 3-1i)
		checkOperator(t, world, mpi.Lxor, true, true)
	})
}

func TestFieldsOfStructsCanBeAccumulated(t *testing.T) {
	type body struct {
		Tag  int8
		Mass float64
	}
	everywhere(t, all(3), func(t testing.TB, r *rig[body]) {
		masses := mpi.Fields[body]("Mass").Repeat(3)
		must(t, r.Fence(), r.Accumulate([]body{{1, 1}, {1, 2}, {1, 3}}, 3, r.starts[3], mpi.Replace, masses, masses), r.Fence())
		if want := []body{{0, 1}, {0, 2}, {0, 3}}; r.world.Rank() == 3 && !slices.Equal(r.mine, want) {
			t.Errorf("got %v, want %v", r.mine, want)
		}
	})
}
