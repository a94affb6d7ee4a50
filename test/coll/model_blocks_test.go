package coll

import (
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

// uneven is the length of a block between two ranks: symmetric, and sometimes zero.
func (t trial) uneven(a, b int) int { return t.count * ((a + b + t.root) % 3) }

// parts lays out n blocks one after another, or backwards with gaps.
func (t trial) parts(n int, scattered bool, block func(i int) []uint64) mpi.Parts[uint64] {
	p := mpi.Parts[uint64]{Counts: make([]int, n)}
	if scattered {
		p.Offsets = make([]int, n)
	}
	for i := range n {
		if scattered {
			i = n - 1 - i
			p.Data = append(p.Data, untouched)
			p.Offsets[i] = len(p.Data)
		}
		values := block(i)
		p.Data, p.Counts[i] = append(p.Data, values...), len(values)
	}
	return p
}

func blankLike(p mpi.Parts[uint64]) mpi.Parts[uint64] {
	p.Data = blank(len(p.Data))
	return p
}

func (t trial) ownData(rank int) []uint64 { return data(rank, 0, t.count) }

// gathered returns the buffers of a gather: own block, receive buffer, wanted result and layout.
func (t trial) gathered(inPlace bool) (own, all, want []uint64, layout mpi.Datatype[uint64]) {
	want, layout = t.spread(t.parts(t.Size(), false, t.ownData).Data)
	own, _ = t.spread(t.ownData(t.Rank()))
	if all = blank(len(want)); inPlace {
		own = append(all[t.Rank()*len(own):][:0], own...)
	}
	return own, all, want, layout
}

func (t trial) gather() error {
	send, recv, want, layout := t.gathered(t.inPlace && t.atRoot())
	if !t.atRoot() {
		recv, want = nil, nil
	}
	return t.expect(recv, want, verbs{
		func() error { return t.Gather(send, recv, t.root, layout, layout) },
		func() mpi.Request { return t.Igather(send, recv, t.root, layout, layout) },
		func() (*mpi.Persistent, error) { return t.GatherInit(send, recv, t.root, layout, layout) },
	})
}

func (t trial) allgather() error {
	send, recv, want, layout := t.gathered(t.inPlace)
	return t.expect(recv, want, verbs{
		func() error { return t.Allgather(send, recv, layout, layout) },
		func() mpi.Request { return t.Iallgather(send, recv, layout, layout) },
		func() (*mpi.Persistent, error) { return t.AllgatherInit(send, recv, layout, layout) },
	})
}

func (t trial) scatter() error {
	want, _, send, layout := t.gathered(false)
	recv := blank(len(want))
	if !t.atRoot() {
		send = nil
	} else if t.inPlace {
		recv = send[t.root*len(want):][:len(want)]
	}
	return t.expect(recv, want, verbs{
		func() error { return t.Scatter(send, recv, t.root, layout, layout) },
		func() mpi.Request { return t.Iscatter(send, recv, t.root, layout, layout) },
		func() (*mpi.Persistent, error) { return t.ScatterInit(send, recv, t.root, layout, layout) },
	})
}

func (t trial) gatheredUnevenly(inPlace bool) (own []uint64, all, want mpi.Parts[uint64]) {
	want = t.parts(t.Size(), t.strided && t.Rank()%2 == 0, func(i int) []uint64 { return data(i, 0, t.uneven(i, 0)) })
	own, all = slices.Clone(want.Block(t.Rank())), blankLike(want)
	if inPlace {
		own = append(all.Block(t.Rank())[:0], own...)
	}
	return own, all, want
}

func (t trial) gatherv() error {
	send, recv, want := t.gatheredUnevenly(t.inPlace && t.atRoot())
	if !t.atRoot() {
		recv, want.Data = mpi.Parts[uint64]{}, nil
	}
	return t.expect(recv.Data, want.Data, verbs{
		func() error { return t.Gatherv(send, recv, t.root) },
		func() mpi.Request { return t.Igatherv(send, recv, t.root) },
		func() (*mpi.Persistent, error) { return t.GathervInit(send, recv, t.root) },
	})
}

func (t trial) allgatherv() error {
	send, recv, want := t.gatheredUnevenly(t.inPlace)
	return t.expect(recv.Data, want.Data, verbs{
		func() error { return t.Allgatherv(send, recv) },
		func() mpi.Request { return t.Iallgatherv(send, recv) },
		func() (*mpi.Persistent, error) { return t.AllgathervInit(send, recv) },
	})
}

func (t trial) scatterv() error {
	want, _, send := t.gatheredUnevenly(false)
	recv := blank(len(want))
	if !t.atRoot() {
		send = mpi.Parts[uint64]{}
	} else if t.inPlace {
		recv = send.Block(t.root)
	}
	return t.expect(recv, want, verbs{
		func() error { return t.Scatterv(send, recv, t.root) },
		func() mpi.Request { return t.Iscatterv(send, recv, t.root) },
		func() (*mpi.Persistent, error) { return t.ScattervInit(send, recv, t.root) },
	})
}

// transposed returns the buffers of an all-to-all exchange.
func (t trial) transposed(scattered bool, count func(peer int) int) (send, recv, want mpi.Parts[uint64]) {
	me := t.Rank()
	send = t.parts(t.Size(), scattered, func(i int) []uint64 { return data(me, i, count(i)) })
	want = t.parts(t.Size(), scattered, func(i int) []uint64 { return data(i, me, count(i)) })
	if t.inPlace {
		return send, send, want
	}
	return send, blankLike(want), want
}

func (t trial) alltoall() error {
	out, _, transposed := t.transposed(false, func(int) int { return t.count })
	send, layout := t.spread(out.Data)
	want, _ := t.spread(transposed.Data)
	recv := blank(len(want))
	if t.inPlace && t.Rank() != 1 { // ranks need not agree on it
		recv = send
	}
	return t.expect(recv, want, verbs{
		func() error { return t.Alltoall(send, recv, layout, layout) },
		func() mpi.Request { return t.Ialltoall(send, recv, layout, layout) },
		func() (*mpi.Persistent, error) { return t.AlltoallInit(send, recv, layout, layout) },
	})
}

func (t trial) alltoallv() error {
	send, recv, want := t.transposed(t.strided, func(i int) int { return t.uneven(i, t.Rank()) })
	return t.expect(recv.Data, want.Data, verbs{
		func() error { return t.Alltoallv(send, recv) },
		func() mpi.Request { return t.Ialltoallv(send, recv) },
		func() (*mpi.Persistent, error) { return t.AlltoallvInit(send, recv) },
	})
}

func typesOf(p mpi.Parts[uint64]) []mpi.Datatype[uint64] {
	types := make([]mpi.Datatype[uint64], len(p.Counts))
	for i := range types {
		types[i] = mpi.Indexed[uint64](p.Counts[i:i+1], p.Offsets[i:i+1])
	}
	return types
}

func (t trial) alltoallw() error {
	send, recv, want := t.transposed(true, func(i int) int { return t.uneven(i, t.Rank()) })
	types := typesOf(send)
	return t.expect(recv.Data, want.Data, verbs{
		func() error { return t.Alltoallw(send.Data, recv.Data, types, types) },
		func() mpi.Request { return t.Ialltoallw(send.Data, recv.Data, types, types) },
		func() (*mpi.Persistent, error) { return t.AlltoallwInit(send.Data, recv.Data, types, types) },
	})
}

// operations lists the trials that each row of the selection table serves.
var operations = map[string][]func(trial) error{
	"barrier":        {trial.barrier},
	"bcast":          {trial.bcast},
	"reduce":         {trial.reduce},
	"allreduce":      {trial.allreduce},
	"gather":         {trial.gather, trial.gatherv},
	"scatter":        {trial.scatter, trial.scatterv},
	"allgather":      {trial.allgather, trial.allgatherv},
	"alltoall":       {trial.alltoall},
	"alltoallv":      {trial.alltoallv, trial.alltoallw},
	"reduce-scatter": {trial.reduceScatterBlock, trial.reduceScatter},
	"scan":           {trial.scan, trial.exscan},
}
