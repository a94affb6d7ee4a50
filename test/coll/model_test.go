package coll

import (
	"fmt"
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

// A trial runs one collective on one rank, and compares it with a sequential model.
type trial struct {
	*mpi.Comm
	count, root int
	form        form
	inPlace     bool
	ordered     bool // reduce with an operator that is not commutative
	strided     bool // odd ranks keep their data in every other element
}

type form int

const (
	blocking form = iota
	started
	persistent
	forms
)

func (t trial) String() string {
	return fmt.Sprintf("rank %d of %d, count %d, root %d, form %d, in place %v, ordered %v, strided %v",
		t.Rank(), t.Size(), t.count, t.root, t.form, t.inPlace, t.ordered, t.strided)
}

// verbs is the three forms of a call.
type verbs struct {
	run   func() error
	start func() mpi.Request
	init  func() (*mpi.Persistent, error)
}

// expect runs a call and checks got. A persistent call runs twice, from the same input.
func (t trial) expect(got, want []uint64, v verbs) (err error) {
	switch t.form {
	case blocking:
		err = v.run()
	case started:
		_, err = v.start().Wait()
	default:
		var p *mpi.Persistent
		p, err = v.init()
		for input, runs := slices.Clone(got), 0; err == nil && runs < 2; runs++ {
			copy(got, input)
			if err = p.Start(); err == nil {
				_, err = p.Wait()
			}
		}
	}
	if err != nil {
		return fmt.Errorf("%v: %w", t, err)
	}
	for i := range want {
		if got[i] != want[i] {
			return fmt.Errorf("%v: element %d is %#x, want %#x", t, i, got[i], want[i])
		}
	}
	return nil
}

const untouched = 0xdead

func blank(n int) []uint64 { return slices.Repeat([]uint64{untouched}, n) }

// data is what a rank has for a peer.
func data(rank, peer, count int) []uint64 {
	values := make([]uint64, count)
	for i := range values {
		values[i] = (uint64(rank+1)<<40|uint64(peer)<<28|uint64(i))*0x9e3779b97f4a7c15 | 1<<32
	}
	return values
}

// compose treats a value as the function x → high·x + low on 32 bits.
func compose(f, g uint64) uint64 {
	return uint64(uint32(f>>32)*uint32(g>>32))<<32 | uint64(uint32(f>>32)*uint32(g)+uint32(f))
}

var composition = mpi.NewOp(compose)

func (t trial) op() mpi.Op[uint64] {
	if t.ordered {
		return composition
	}
	return mpi.Sum
}

// folded combines the data of the ranks in [from, to).
func (t trial) folded(from, to, count int) []uint64 {
	result := data(from, 0, count)
	for rank := from + 1; rank < to; rank++ {
		for i, value := range data(rank, 0, count) {
			if t.ordered {
				result[i] = compose(result[i], value)
			} else {
				result[i] += value
			}
		}
	}
	return result
}

func (t trial) operands(count int, inPlace bool) (send, recv []uint64) {
	send = data(t.Rank(), 0, count)
	if inPlace {
		return send, send
	}
	return send, blank(count)
}

func (t trial) atRoot() bool { return t.Rank() == t.root }

func (t trial) barrier() error {
	return t.expect(nil, nil, verbs{t.Barrier, t.Ibarrier, t.BarrierInit})
}

// spread returns values as this rank lays them out, and the layout of a block of t.count.
func (t trial) spread(values []uint64) ([]uint64, mpi.Datatype[uint64]) {
	if !t.strided || t.Rank()%2 == 0 {
		return values, mpi.Datatype[uint64]{}
	}
	wide := blank(2 * len(values))
	for i, value := range values {
		wide[2*i] = value
	}
	return wide, mpi.Vector[uint64](t.count, 1, 2).Resized(0, 2*t.count)
}

func (t trial) bcast() error {
	want, layout := t.spread(data(t.root, 0, t.count))
	buf := blank(len(want))
	if t.atRoot() {
		copy(buf, want)
	}
	return t.expect(buf, want, verbs{
		func() error { return t.Bcast(buf, t.root, layout) },
		func() mpi.Request { return t.Ibcast(buf, t.root, layout) },
		func() (*mpi.Persistent, error) { return t.BcastInit(buf, t.root, layout) },
	})
}

func (t trial) reduce() error {
	send, recv := t.operands(t.count, t.inPlace)
	want := t.folded(0, t.Size(), t.count)
	if !t.atRoot() {
		want = slices.Clone(recv)
	}
	return t.expect(recv, want, verbs{
		func() error { return t.Reduce(send, recv, t.op(), t.root) },
		func() mpi.Request { return t.Ireduce(send, recv, t.op(), t.root) },
		func() (*mpi.Persistent, error) { return t.ReduceInit(send, recv, t.op(), t.root) },
	})
}

type (
	runReduction   = func(send, recv []uint64, op mpi.Op[uint64]) error
	startReduction = func(send, recv []uint64, op mpi.Op[uint64]) mpi.Request
	initReduction  = func(send, recv []uint64, op mpi.Op[uint64]) (*mpi.Persistent, error)
)

func (t trial) reduction(send, recv, want []uint64, run runReduction, start startReduction, init initReduction) error {
	return t.expect(recv, want, verbs{
		func() error { return run(send, recv, t.op()) },
		func() mpi.Request { return start(send, recv, t.op()) },
		func() (*mpi.Persistent, error) { return init(send, recv, t.op()) },
	})
}

func (t trial) allreduce() error {
	send, recv := t.operands(t.count, t.inPlace)
	return t.reduction(send, recv, t.folded(0, t.Size(), t.count), t.Allreduce, t.Iallreduce, t.AllreduceInit)
}

func (t trial) scan() error {
	send, recv := t.operands(t.count, t.inPlace)
	return t.reduction(send, recv, t.folded(0, t.Rank()+1, t.count), t.Scan, t.Iscan, t.ScanInit)
}

func (t trial) exscan() error {
	send, recv := t.operands(t.count, t.inPlace)
	want := slices.Clone(recv)
	if t.Rank() > 0 {
		want = t.folded(0, t.Rank(), t.count)
	}
	return t.reduction(send, recv, want, t.Exscan, t.Iexscan, t.ExscanInit)
}

func (t trial) reduceScatterBlock() error {
	send, recv := t.operands(t.count*t.Size(), t.inPlace)
	if !t.inPlace {
		recv = recv[:t.count]
	}
	want := t.folded(0, t.Size(), len(send))[t.Rank()*t.count:][:t.count]
	return t.reduction(send, recv, want, t.ReduceScatterBlock, t.IreduceScatterBlock, t.ReduceScatterBlockInit)
}

func (t trial) reduceScatter() error {
	parts := t.parts(t.Size(), false, func(i int) []uint64 { return blank(t.uneven(i, 0)) })
	send, recv := t.operands(len(parts.Data), t.inPlace)
	if !t.inPlace {
		recv = parts.Block(t.Rank())
	}
	parts.Data = t.folded(0, t.Size(), len(send))
	return t.expect(recv, parts.Block(t.Rank()), verbs{
		func() error { return t.ReduceScatter(send, recv, parts.Counts, t.op()) },
		func() mpi.Request { return t.IreduceScatter(send, recv, parts.Counts, t.op()) },
		func() (*mpi.Persistent, error) { return t.ReduceScatterInit(send, recv, parts.Counts, t.op()) },
	})
}
