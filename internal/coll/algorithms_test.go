package coll

import (
	"cmp"
	"fmt"
	"math/bits"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
)

var rankCounts = []int{3, 5, 7, 10}

var kindsOf = [families][]Kind{
	barrierFamily: {Barrier}, bcastFamily: {Bcast}, reduceFamily: {Reduce}, allreduceFamily: {Allreduce},
	gatherFamily: {Gather, Gatherv}, scatterFamily: {Scatter, Scatterv}, allgatherFamily: {Allgather, Allgatherv},
	alltoallFamily: {Alltoall}, alltoallvFamily: {Alltoallv}, reduceScatterFamily: {ReduceScatter}, scanFamily: {Scan, Exscan},
}

// composeAffine composes the maps x → ax + b that words hold. It is associative, and not commutative.
func composeAffine(left, right uint64) uint64 {
	return (left>>32*(right>>32))<<32 | uint64(uint32(left*(right>>32)+right))
}

var composition = reduce.New(composeAffine, false)

// A trial is one call on all ranks, with the result that the standard defines.
type trial struct {
	kind               Kind
	ranks, count, root int
	inPlace, ordered   bool
}

// block returns what a rank has for another.
func (c trial) block(from, to int) []uint64 {
	count := c.count
	switch c.kind {
	case Gatherv, Allgatherv, Scatterv:
		count += (from + to) % 3
	case Alltoallv:
		count *= (from + to) % 3
	}
	values := make([]uint64, count)
	for i := range values {
		values[i] = (uint64(from<<40+to<<32+i)+1)*0x9e3779b97f4a7c15 | 1<<32
	}
	return values
}

// joined returns a block for each rank, one after the other, and their counts if the call takes those.
func (c trial) joined(block func(peer int) []uint64) (values []uint64, counts []int) {
	for peer := range c.ranks {
		values, counts = append(values, block(peer)...), append(counts, len(block(peer)))
	}
	if !slices.Contains([]Kind{Gatherv, Scatterv, Allgatherv, Alltoallv}, c.kind) {
		counts = nil
	}
	return values, counts
}

// reduced combines the blocks that the first ranks have for one, from left to right.
func (c trial) reduced(ranks, to int) []uint64 {
	sums := c.block(0, to)
	for from := 1; from < ranks; from++ {
		for i, value := range c.block(from, to) {
			if c.ordered {
				sums[i] = composeAffine(sums[i], value)
			} else {
				sums[i] += value
			}
		}
	}
	return sums
}

// A side is the input or the result of one rank. It is unused if it has no values.
type side struct {
	values []uint64
	counts []int
}

func (c trial) sides(me int) (in, want side) {
	own := side{values: c.block(me, 0)}
	outgoing, incoming, gathered := side{}, side{}, side{}
	outgoing.values, outgoing.counts = c.joined(func(to int) []uint64 { return c.block(me, to) })
	incoming.values, incoming.counts = c.joined(func(from int) []uint64 { return c.block(from, me) })
	gathered.values, gathered.counts = c.joined(func(from int) []uint64 { return c.block(from, 0) })
	atRoot := func(s side) side {
		if me != c.root {
			return side{}
		}
		return s
	}
	switch c.kind {
	case Bcast:
		return atRoot(own), side{values: c.block(c.root, 0)}
	case Reduce:
		return own, atRoot(side{values: c.reduced(c.ranks, 0)})
	case Allreduce:
		return own, side{values: c.reduced(c.ranks, 0)}
	case Gather, Gatherv:
		return own, atRoot(gathered)
	case Scatter, Scatterv:
		return atRoot(outgoing), side{values: c.block(c.root, me)}
	case Allgather, Allgatherv:
		return own, gathered
	case Alltoall, Alltoallv:
		return outgoing, incoming
	case ReduceScatter:
		return outgoing, side{values: c.reduced(c.ranks, me)}
	case Scan:
		return own, side{values: c.reduced(me+1, 0)}
	case Exscan:
		return own, side{values: c.reduced(max(me, 1), 0)}
	}
	return side{}, side{}
}

func (c trial) blocksOf(values []uint64, counts []int) Blocks {
	if values == nil {
		return Blocks{}
	}
	b := Blocks{Buffer: must(datatype.Slice(values)), Counts: counts}
	if counts == nil && len(values) == c.ranks*c.count && c.kind != Gatherv && c.kind != Scatterv && c.kind != Allgatherv {
		b.Count = c.count
	}
	return b
}

// call returns a rank's call, a function that fills its buffers, and one that says what is wrong with them afterwards.
func (c trial) call(me int) (call Call, fill func(), verdict func() string) {
	in, want := c.sides(me)
	send, recv, at := slices.Clone(in.values), slices.Clone(want.values), 0
	call = Call{Kind: c.kind, Root: c.root, InPlace: c.inPlace && send != nil && recv != nil && c.kind != Bcast}
	switch c.kind {
	case Reduce, Allreduce, ReduceScatter, Scan, Exscan:
		if call.Op = reduce.Sum; c.ordered {
			call.Op = composition
		}
	case Gather, Gatherv, Allgather, Allgatherv:
		for from := range me {
			at += len(c.block(from, 0))
		}
	}
	switch {
	case call.InPlace && (c.kind == Scatter || c.kind == Scatterv):
		recv, want = nil, side{}
	case call.InPlace || c.kind == Bcast:
		send, recv = nil, make([]uint64, max(len(recv), len(send)))
	}
	call.Send, call.Recv = c.blocksOf(send, in.counts), c.blocksOf(recv, want.counts)
	fill = func() {
		if clear(recv); send == nil && in.values != nil {
			copy(recv[at:], in.values)
		}
	}
	return call, fill, func() string {
		switch got := recv[:len(want.values)]; {
		case send != nil && !slices.Equal(send, in.values):
			return "its input was changed"
		case !slices.Equal(got, want.values) && (c.kind != Exscan || me > 0):
			return fmt.Sprintf("it has %x, want %x", got[:min(len(got), 8)], want.values[:min(len(got), 8)])
		}
		return ""
	}
}

// run runs the same plans twice, as a persistent call does, and checks each result.
func (c trial) run(t *testing.T, members []*Member) (last *transcript) {
	t.Helper()
	c.ranks = len(members)
	fills, verdicts := make([]func(), c.ranks), make([]func() string, c.ranks)
	plans := plansOf(members, func(me int) (call Call) {
		call, fills[me], verdicts[me] = c.call(me)
		return call
	})
	for seed := range uint64(2) {
		for _, fill := range fills {
			fill()
		}
		last = simulate(t, plans, seed)
		for me, r := range last.ranks {
			if wrong := verdicts[me](); wrong != "" || r.err != nil {
				t.Fatalf("%v %+v, run %d, rank %d: %s (error: %v)", c.kind, c, seed, me, wrong, r.err)
			}
			if c.kind == Barrier && bits.OnesCount64(r.heard[1]) != c.ranks {
				t.Fatalf("rank %d of %d leaves the barrier having heard only from %b", me, c.ranks, r.heard[1])
			}
		}
	}
	return last
}

func eachAlgorithm(t *testing.T, test func(t *testing.T, f family, forcing map[string]string)) {
	for f := range families {
		for _, a := range table[f].algorithms {
			t.Run(table[f].name+"/"+a.name, func(t *testing.T) { test(t, f, map[string]string{table[f].setting.Name: a.name}) })
		}
	}
}

func TestEachAlgorithmGivesTheStandardsResult(t *testing.T) {
	maps := []*placement.Map{scattered}
	for _, ranks := range rankCounts {
		maps = append(maps, oneHost(ranks))
	}
	eachAlgorithm(t, func(t *testing.T, f family, forcing map[string]string) {
		for _, where := range maps {
			members := membersOf(where, forcing)
			for _, kind := range kindsOf[f] {
				for i := range 4 * len(members) {
					c := trial{kind: kind, count: []int{1, 23, 2}[i%3], root: i / 4, inPlace: i&1 != 0, ordered: i&2 != 0}
					if kind.rooted() || i < 12 {
						c.run(t, members)
					}
				}
			}
		}
	})
}

func TestLongBuffersGoInSegments(t *testing.T) {
	const word = 8
	for _, c := range []struct {
		family       family
		algorithm    string
		longest, all int // the bytes of a message, and of the buffer
	}{
		{bcastFamily, "pipeline", pipelineSegment, 4*pipelineSegment + word},
		{scanFamily, "pipeline", pipelineSegment, 4*pipelineSegment + word},
		{allreduceFamily, "ring", ringPiece, 3*ringPiece + 4*word},
	} {
		members := membersOf(oneHost(3), map[string]string{table[c.family].setting.Name: c.algorithm})
		run := trial{kind: kindsOf[c.family][0], count: c.all / word, root: 1}.run(t, members)
		if long := run.count(func(m message) bool { return m.bytes > c.longest }); long > 0 {
			t.Errorf("%s by %s has %d messages of over %d bytes", table[c.family].name, c.algorithm, long, c.longest)
		}
	}
}

func TestCostsAreThoseOfTheFormulas(t *testing.T) {
	for _, n := range rankCounts {
		up, down := bits.Len(uint(n-1)), bits.Len(uint(n))-1 // the logarithm, rounded
		folded := n - 1<<down
		for _, c := range []struct {
			family           family
			algorithm        string
			rounds, messages int
		}{
			{barrierFamily, "bruck", up, n * up},
			{barrierFamily, "wide", 2, 2 * (n - 1)},
			{bcastFamily, "binomial", up, n - 1},
			{bcastFamily, "wide", 1, n - 1},
			{bcastFamily, "hub", 2, n - 1},
			{bcastFamily, "pipeline", n - 1, n - 1},
			{reduceFamily, "binomial", up, n - 1},
			{allreduceFamily, "binomial", 2 * up, 2 * (n - 1)},
			{allreduceFamily, "doubling", down + 2, down<<down + 2*folded},
			{allreduceFamily, "halving", 2*down + 2, 2*down<<down + 2*folded},
			{allreduceFamily, "pairwise", n + 1, 2 * n * (n - 1)},
			{allreduceFamily, "ring", 2 * (n - 1), 2 * n * (n - 1)},
			{gatherFamily, "binomial", up, n - 1},
			{gatherFamily, "direct", 1, n - 1},
			{scatterFamily, "binomial", up, n - 1},
			{scatterFamily, "direct", 1, n - 1},
			{allgatherFamily, "ring", n - 1, n * (n - 1)},
			{alltoallFamily, "bruck", up, n * up},
			{alltoallFamily, "direct", 1, n * (n - 1)},
			{alltoallFamily, "pairwise", n, n * (n - 1)},
			{reduceScatterFamily, "pairwise", n - 1, n * (n - 1)},
			{scanFamily, "doubling", up, n*up - (1<<up - 1)},
			{scanFamily, "pipeline", n - 1, n - 1},
		} {
			members := membersOf(oneHost(n), map[string]string{table[c.family].setting.Name: c.algorithm})
			run := trial{kind: kindsOf[c.family][0], count: 23, root: n - 1}.run(t, members)
			if run.depth > c.rounds || len(run.messages) != c.messages {
				t.Errorf("%s by %s among %d takes %d rounds and %d messages, want %d at most and %d",
					table[c.family].name, c.algorithm, n, run.depth, len(run.messages), c.rounds, c.messages)
			}
		}
	}
}

func TestRootedCallsCrossEachBoundaryOnce(t *testing.T) {
	members := membersOf(scattered, nil)
	blockOf := func(rank int) placement.Block { return scattered.BlockOf(scattered.ProcessOf(rank)) }
	for _, kind := range []Kind{Bcast, Reduce, Gather, Scatter} {
		for root := range members {
			run := trial{kind: kind, count: 2, root: root}.run(t, members)
			got := [...]int{
				run.count(func(m message) bool { return scattered.ProcessOf(m.from) != scattered.ProcessOf(m.to) }),
				run.count(func(m message) bool { return blockOf(m.from).Host != blockOf(m.to).Host }),
				run.count(func(m message) bool { return blockOf(m.from).Site != blockOf(m.to).Site }),
			}
			if got != [...]int{6, 3, 1} {
				t.Errorf("%v from %d has %v messages between its 7 processes, 4 hosts and 2 sites", kind, root, got)
			}
		}
	}
}

func TestAnOversubscribedHostLeavesTheOthersTheirAlgorithms(t *testing.T) {
	const cores = 16
	roomy, crowded := placement.Block{Processes: cores, RanksPerProcess: 1}, placement.Block{Processes: cores + 3, RanksPerProcess: 1, Host: 1}
	within := func(where *placement.Map, kind Kind, host int) (messages []message) {
		for _, m := range (trial{kind: kind, count: 23}).run(t, membersOf(where, nil)).messages {
			if where.HostOf(where.ProcessOf(m.from)) == host && where.HostOf(where.ProcessOf(m.to)) == host {
				messages = append(messages, m)
			}
		}
		slices.SortFunc(messages, func(a, b message) int { return cmp.Or(a.from-b.from, a.to-b.to, a.bytes-b.bytes) })
		return messages
	}
	mixed, ample, changed := mapOf(cores, roomy, crowded), mapOf(2*cores, roomy, crowded), 0
	for f := range families {
		for _, kind := range kindsOf[f] {
			if !slices.Equal(within(mixed, kind, 0), within(ample, kind, 0)) {
				t.Errorf("%v changes on the host that has cores enough", kind)
			}
			if !slices.Equal(within(mixed, kind, 1), within(ample, kind, 1)) {
				changed++
			}
		}
	}
	if changed == 0 {
		t.Error("nothing changes on the oversubscribed host")
	}
}

func TestAWrongLengthFailsEveryRankThatDependsOnIt(t *testing.T) {
	for _, a := range table[allreduceFamily].algorithms {
		members := membersOf(oneHost(7), map[string]string{"allreduce-algorithm": a.name})
		run := simulate(t, plansOf(members, func(me int) Call {
			c := trial{kind: Allreduce, ranks: len(members), count: 56}
			if me == 3 {
				c.count *= 2
			}
			call, _, _ := c.call(me)
			return call
		}), 0)
		for me, r := range run.ranks {
			if r.err == nil {
				t.Errorf("by %s, rank %d has a result", a.name, me)
			}
		}
	}
}

func TestTheListingIsTheCatalogue(t *testing.T) {
	for f := range families {
		operation := strings.NewReplacer("-", "", "alltoallv", "alltoall", "barrier", "allgather").Replace(table[f].name)
		for _, a := range table[f].algorithms {
			name := a.name
			if a.radix > 0 {
				name = "tree"
			}
			if _, err := os.Stat(operation + "_" + name + ".go"); err != nil {
				t.Errorf("%s by %s has no file: %v", table[f].name, a.name, err)
			}
		}
	}
}
