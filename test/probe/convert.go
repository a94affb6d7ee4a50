package main

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"reflect"
	"runtime"
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

// particle has another size or byte order on each architecture.
type particle struct {
	Kind   uint8
	Mass   float64
	Number int
	Flags  uint16
	Spin   [2]complex64
	Alive  bool
	Cells  uint
	Born   int64
}

func particleOf(rank, i int) particle {
	return particle{
		uint8(rank), float64(i) + 0.25, -1000*rank - i, uint16(0x100*rank + i%200),
		[2]complex64{complex(float32(rank), float32(i))}, i%2 == 0, math.MaxUint32 - uint(i), int64(i)<<33 + int64(rank),
	}
}

func filled[T any](count int, value func(i int) T) []T {
	values := make([]T, count)
	for i := range values {
		values[i] = value(i)
	}
	return values
}

// A trial compares the outcomes of calls with what they must be, and keeps the first fault.
type trial struct {
	*mpi.Comm
	err error
}

func (t *trial) expect(what string, err error, got, want any) {
	if t.err == nil && err != nil {
		t.err = fmt.Errorf("%s: %w", what, err)
	} else if t.err == nil && !reflect.DeepEqual(got, want) {
		t.err = fmt.Errorf("%s on %s: got %.300s, want %.300s", what, runtime.GOARCH, fmt.Sprint(got), fmt.Sprint(want))
	}
}

// convert checks that values arrive as they were sent, whatever each rank's architecture.
func convert(world *mpi.Comm) error {
	t := &trial{Comm: world}
	for _, step := range []func(count int){t.structs, t.layouts, t.reductions, t.wholeValues} {
		for _, count := range []int{3, 12_001} {
			if step(count); t.err != nil {
				return t.err
			}
		}
	}
	if t.unfit(); t.err == nil {
		fmt.Println("converted on", runtime.GOARCH)
	}
	return t.err
}

func (t *trial) structs(count int) {
	me, size := t.Rank(), t.Size()
	of := func(rank int) []particle { return filled(count, func(i int) particle { return particleOf(rank, i) }) }
	for step := 1; step < size; step++ {
		from, got := (me+size-step)%size, make([]particle, count+1)
		status, err := t.Sendrecv(of(me), (me+step)%size, 0, got, from, 0)
		t.expect("structs", err, got[:status.Count], of(from))
	}
	for root := range size {
		got := of(me)
		t.expect("Bcast", t.Bcast(got, root), got, of(root))
	}
	each := count/size + 1
	all := make([]particle, each*size)
	t.expect("Allgather", t.Allgather(of(me)[:each], all), all, filled(len(all), func(i int) particle { return particleOf(i/each, i%each) }))
	sent := filled(len(all), func(i int) particle { return particleOf(me, i) })
	t.expect("Alltoall", t.Alltoall(sent, all), all, filled(len(all), func(i int) particle { return particleOf(i/each, me*each+i%each) }))
}

func (t *trial) layouts(count int) {
	me, size := t.Rank(), t.Size()
	to, from := (me+1)%size, (me+size-1)%size
	grid, column := filled(3*count, func(i int) int { return me - i }), make([]int64, count)
	sending := t.Isend(grid[1:], to, 0, mpi.Vector[int](count, 1, 3))
	err := mpi.Waitall(sending, t.Irecv(column, from, 0))
	t.expect("a column of int into int64", err, column, filled(count, func(i int) int64 { return int64(from - 1 - 3*i) }))

	some, got := mpi.Fields[particle]("Number", "Mass").Repeat(count), make([]particle, count)
	_, err = t.Sendrecv(filled(count, func(i int) particle { return particleOf(me, i) }), to, 0, got, from, 0, some, some)
	t.expect("two fields", err, got, filled(count, func(i int) particle {
		return particle{Number: particleOf(from, i).Number, Mass: particleOf(from, i).Mass}
	}))

	packed, err := mpi.Pack(nil, []particle{particleOf(me, 1)})
	t.expect("Pack", errors.Join(err, t.Bcast(packed, size-1)), nil, nil)
	_, err = mpi.Unpack(packed, got[:1])
	t.expect("Unpack", err, got[0], particleOf(size-1, 1))
}

func reduces[T any](t *trial, name string, count int, op mpi.Op[T], value func(rank, i int) T, combine func(a, b T) T) {
	upTo := func(last int) []T {
		return filled(count, func(i int) T {
			result := value(0, i)
			for rank := 1; rank <= last; rank++ {
				result = combine(result, value(rank, i))
			}
			return result
		})
	}
	mine, got := filled(count, func(i int) T { return value(t.Rank(), i) }), make([]T, count)
	t.expect("Allreduce of "+name, t.Allreduce(mine, got, op), got, upTo(t.Size()-1))
	t.expect("Scan of "+name, t.Scan(mine, got, op), got, upTo(t.Rank()))
}

func add[T int | uint16 | int64 | float64 | complex128](a, b T) T { return a + b }

func (t *trial) reductions(count int) {
	reduces[int](t, "int", count, mpi.Sum, func(rank, i int) int { return rank*300 - i }, add)
	reduces[uint16](t, "uint16", count, mpi.Sum, func(rank, i int) uint16 { return uint16(rank*255 + i) }, add)
	reduces[int64](t, "int64", count, mpi.Sum, func(rank, i int) int64 { return int64(rank)<<40 - int64(i) }, add)
	reduces[float64](t, "float64", count, mpi.Sum, func(rank, i int) float64 { return float64(rank) + float64(i)/8 }, add)
	reduces[complex128](t, "complex128", count, mpi.Sum, func(rank, i int) complex128 { return complex(float64(rank), float64(i)) }, add)
	reduces[uint](t, "uint", count, mpi.Max, func(rank, i int) uint { return uint(rank%3)<<30 + uint(i) }, func(a, b uint) uint { return max(a, b) })
	reduces[mpi.Located[float32]](t, "located values", count, mpi.MinLoc,
		func(rank, i int) mpi.Located[float32] {
			return mpi.Located[float32]{Value: float32((rank + i) % 3), Index: rank}
		},
		func(a, b mpi.Located[float32]) mpi.Located[float32] {
			if b.Value < a.Value {
				return b
			}
			return a
		})
	merge := func(a, b particle) particle {
		a.Mass, a.Number, a.Born = a.Mass+b.Mass, a.Number+b.Number, b.Born
		return a
	}
	reduces(t, "structs", count, mpi.NewOp(merge), particleOf, merge)

	var exact mpi.ExactSum
	exact.Add([]float64{1e100, 0.5, -1e100}[t.Rank()%3])
	exact.Add(-[]float64{1e100, 0, -1e100}[t.Rank()%3])
	total, err := t.AllreduceOne(exact, mpi.Sum)
	t.expect("an exact sum", err, total.Float64(), 0.5*float64((t.Size()+1)/3))
}

func (t *trial) wholeValues(count int) {
	values, err := t.AllgatherValue(map[string]int{"rank": -t.Rank()})
	t.expect("maps", err, values, filled(t.Size(), func(rank int) map[string]int { return map[string]int{"rank": -rank} }))

	parts, err := t.AllgatherParts(slices.Repeat([]int{t.Rank()}, count+t.Rank()))
	t.expect("parts", err, parts.Counts, filled(t.Size(), func(rank int) int { return count + rank }))

	reversed, err := t.Split(0, -t.Rank())
	if t.expect("Split", err, nil, nil); err == nil {
		t.expect("the order of a split", nil, reversed.Rank(), t.Size()-1-t.Rank())
	}
}

// unfit checks that no rank gets a wrong int where a host is too narrow for it. Rank 0 must be wide.
func (t *trial) unfit() {
	var large int64 = 1 << 40
	const narrow = bits.UintSize == 32
	if t.Rank() == 0 {
		for to := 1; to < t.Size(); to++ {
			t.expect("Send", t.Send([]int{int(large)}, to, 0), nil, nil)
		}
	} else {
		_, err := t.Recv(make([]int, 1), 0, 0)
		t.expect("whether 1<<40 is refused", nil, errors.Is(err, mpi.ErrConversion), narrow)
	}
	// A wide rank may fail too, if its result comes by way of a narrow one.
	rightOrRefused := func(what string, got int, err error, want int64) {
		if err == nil {
			t.expect(what, nil, int64(got), want)
		}
	}
	got, err := t.BcastOne(int(large), 0)
	rightOrRefused("Bcast of 1<<40", got, err, large)
	got, err = t.AllreduceOne(math.MaxInt32, mpi.Sum)
	rightOrRefused("a sum beyond 32 bits", got, err, int64(t.Size())*math.MaxInt32)
	t.expect("Barrier", t.Barrier(), nil, nil)
}
