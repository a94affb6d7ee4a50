package coll

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/coll/area"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/mpi"
)

// longBlock is the fewest words that go as a message.
const longBlock = area.MaxBlock/8 + 1

// twoHosts has ranks that are dealt to the hosts unevenly.
var twoHosts = setup{settings: map[string]string{"transport": "auto"}, blocks: []placement.Block{
	{Processes: 2, RanksPerProcess: 1, Host: 0}, {Processes: 2, RanksPerProcess: 1, Host: 1}, {Processes: 1, RanksPerProcess: 1, Host: 0},
}}

// randomLengths returns the length of the block for each pair. Most are empty or short, and a few lie at the limits.
func randomLengths(random *rand.Rand, ranks int, symmetric bool) [][]int {
	lengths, sparse := make([][]int, ranks), random.IntN(2)
	for from := range lengths {
		lengths[from] = make([]int, ranks)
		for to := range ranks {
			switch kind := random.IntN(3*ranks + 3); {
			case symmetric && to < from:
				lengths[from][to] = lengths[to][from]
			case kind < 3:
				lengths[from][to] = []int{longBlock - 1, longBlock, area.CellSize/8 + random.IntN(9000)}[kind]
			case kind%4 >= 3*sparse:
				lengths[from][to] = random.IntN(1 << random.IntN(11))
			}
		}
	}
	return lengths
}

// Every other word of the odd ranks' buffers is a gap.
func TestRandomBlocksInAnAreaArriveAsMessagesDo(t *testing.T) {
	for seed, s := range append(sharedSetups()[:4], twoHosts) {
		s.run(t, func(c *mpi.Comm) error {
			random, me, err := rand.New(rand.NewPCG(uint64(seed), 3)), c.Rank(), warm(c)
			for i := 0; i < 8 && err == nil; i += stride {
				root, inPlace := random.IntN(c.Size()), i&1 != 0
				lengths, call := randomLengths(random, c.Size(), inPlace), trial{Comm: c, count: 1, strided: i&2 != 0}
				parts := func(block func(peer int) []uint64) (p mpi.Parts[uint64]) {
					p = call.parts(c.Size(), i&4 != 0, block)
					p.Data, _ = call.spread(p.Data)
					return p
				}
				var results [2][]uint64
				for form := range results {
					send := parts(func(to int) []uint64 { return data(me, to, lengths[me][to]) })
					recv := parts(func(from int) []uint64 { return blank(lengths[from][me]) })
					gathered, exchanged := blankLike(recv), recv
					whole := func(values []uint64) ([]uint64, mpi.Datatype[uint64]) {
						return trial{Comm: c, count: len(values), strided: call.strided && len(values) > 0}.spread(values)
					}
					_, layout := call.spread(nil)
					own, ofOwn := whole(data(me, root, lengths[me][root]))
					scattered, ofScattered := whole(blank(lengths[root][me]))
					if inPlace {
						exchanged = send
					}
					if form == 0 {
						err = errors.Join(c.Gatherv(own, gathered, root, ofOwn, layout), c.Scatterv(send, scattered, root, layout, ofScattered),
							c.Alltoallv(send, exchanged, layout, layout))
					} else {
						err = errors.Join(mpi.Waitall(c.Igatherv(own, gathered, root, ofOwn, layout), c.Iscatterv(send, scattered, root, layout, ofScattered)),
							mpi.Waitall(c.Ialltoallv(send, exchanged, layout, layout)))
					}
					if err != nil {
						return err
					}
					results[form] = slices.Concat(gathered.Data, scattered, exchanged.Data)
				}
				if !slices.Equal(results[0], results[1]) {
					return fmt.Errorf("in round %d rank %d gets other blocks", i, me)
				}
			}
			return err
		})
	}
}

func TestOnlyTheBlocksWithinAHostTakeItsArea(t *testing.T) {
	const block = 20_000 // too long for a bundle
	s := twoHosts
	s.blocks = slices.Clone(s.blocks)
	for i := range s.blocks {
		s.blocks[i].Site = s.blocks[i].Host
	}
	counter := &blockCounter{crossings: crossings{where: s.place(t)}, bytes: block}
	s.observer = counter
	s.run(t, func(c *mpi.Comm) error {
		err, calls := warm(c), callsOn[byte](c, block, mpi.Sum)
		for _, name := range []string{"Gatherv", "Scatterv", "Alltoall", "Alltoallv in place"} {
			err = errors.Join(err, calls[name]())
		}
		return err
	})
	const apart = 2 + 2 + 12 + 12 // pairs of ranks
	if all, crossing := counter.all.Load(), counter.messages.Load(); all != apart || crossing != apart {
		t.Errorf("%d blocks go as messages, %d of them between hosts; want %d of each", all, crossing, apart)
	}
}

func TestAnAlltoallInPlaceAmongManyStagesNoLongStream(t *testing.T) {
	const ranks, block = 18, area.MaxBlock - 1
	s := setup{blocks: oneHost(ranks), settings: overShm}
	counter := &blockCounter{crossings: crossings{where: s.place(t)}, bytes: block}
	s.observer = counter
	s.run(t, inArea(func(c *mpi.Comm) error {
		blocks := mpi.Parts[byte]{Counts: slices.Repeat([]int{block}, ranks)}
		for to := range ranks {
			blocks.Data = append(blocks.Data, bytes.Repeat([]byte{byte(c.Rank()*ranks + to)}, block)...)
		}
		err := c.Alltoallv(blocks, blocks)
		for from := range ranks {
			if bytes.Count(blocks.Data[from*block:][:block], []byte{byte(from*ranks + c.Rank())}) != block {
				return fmt.Errorf("the block from rank %d is wrong: %w", from, err)
			}
		}
		return err
	}))
	if sent := counter.all.Load(); sent != ranks*(ranks-1) {
		t.Errorf("%d blocks go as messages; want all", sent)
	}
}

// A blockCounter counts the messages of one length.
type blockCounter struct {
	crossings
	bytes int
	all   atomic.Int64
}

func (c *blockCounter) Observe(e *engine.Event) {
	if e.Kind == engine.RequestActivate && e.Send && e.Buffer.Size() == c.bytes {
		c.all.Add(1)
		c.crossings.Observe(e)
	}
}

func TestASparseAlltoallInAnAreaWaitsOnlyForPartners(t *testing.T) {
	done := make(chan struct{})
	setup{blocks: oneHost(3), settings: overShm}.run(t, inArea(func(c *mpi.Comm) error {
		calls, _ := movesOneBlock(c, 3, 3)
		switch c.Rank() {
		case 0:
			defer close(done)
		case 2:
			<-done
		}
		return calls["Alltoallv"]()
	}))
}

func TestARepeatedCallSeesNewCountsAndOffsets(t *testing.T) {
	setup{blocks: oneHost(2), settings: overShm}.run(t, inArea(func(c *mpi.Comm) error {
		random, other := rand.New(rand.NewPCG(5, 6)), 1-c.Rank()
		send := mpi.Parts[uint64]{Data: data(c.Rank(), 0, 8), Counts: make([]int, 2), Offsets: make([]int, 2)}
		recv := mpi.Parts[uint64]{Data: blank(8), Counts: send.Counts, Offsets: make([]int, 2)}
		for range 100 {
			count, from, to := 1+random.IntN(2), random.IntN(2), random.IntN(2)
			send.Counts[other], send.Offsets[other], recv.Offsets[other] = count, from, to
			copy(recv.Data, blank(8))
			want := blank(8)
			copy(want[to:], data(other, 0, 8)[from:][:count])
			if err := c.Alltoallv(send, recv); err != nil || !slices.Equal(recv.Data, want) {
				return errors.Join(fmt.Errorf("rank %d has %x, want %x", c.Rank(), recv.Data, want), err)
			}
		}
		return nil
	}))
}

// movesOneBlock has calls in which rank 1 sends rank 0 a block, whose length they may see differently.
func movesOneBlock(c *mpi.Comm, sent, expected int) (calls map[string]func() error, got []uint64) {
	send, recv := mpi.Parts[uint64]{Counts: make([]int, c.Size())}, mpi.Parts[uint64]{Counts: make([]int, c.Size())}
	switch c.Rank() {
	case 0:
		recv.Data, recv.Counts[1] = blank(expected), expected
	case 1:
		send.Data, send.Counts[0] = data(1, 0, sent), sent
	}
	return map[string]func() error{
		"Gatherv":   func() error { return c.Gatherv(send.Data, recv, 0) },
		"Scatterv":  func() error { return c.Scatterv(send, recv.Data, 1) },
		"Alltoallv": func() error { return c.Alltoallv(send, recv) },
	}, recv.Data
}

func TestUnlikeLengthsOfABlockAgreeOnItsWay(t *testing.T) {
	defer func() { fault.Tolerate = nil }()
	for _, tolerate := range []func(error){nil, func(error) {}} { // as in Go, and in C
		fault.Tolerate = tolerate
		setup{blocks: oneHost(3), settings: overShm}.run(t, inArea(func(c *mpi.Comm) error {
			lengths := []int{0, 3, 9000, longBlock, longBlock + 1}
			for i := range 3 * len(lengths) * len(lengths) {
				name, sent, expected := []string{"Gatherv", "Scatterv", "Alltoallv"}[i%3], lengths[i/3%len(lengths)], lengths[i/3/len(lengths)]
				calls, got := movesOneBlock(c, sent, expected)
				err, what := calls[name](), fmt.Sprintf("%s of %d words into %d", name, sent, expected)
				finder := map[bool]int{true: 1, false: 0}[name == "Alltoallv" && expected == 0]
				switch {
				case c.Rank() != finder:
				case sent > expected:
					err = wantClass(what, err, mpi.ErrTruncate)
				case sent < expected && (sent == 0 || tolerate == nil):
					err = wantClass(what, err, mpi.ErrNotSame)
				case finder == 0 && !slices.Equal(got, append(data(1, 0, sent), blank(expected-sent)...)):
					err = errors.Join(fmt.Errorf("%s is wrong", what), err)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}))
	}
}

func TestUnlikeEqualBlocksLeaveNobodyWaiting(t *testing.T) {
	for _, name := range []string{"Gather", "Scatter", "Alltoall"} {
		for _, lengths := range [][2]int{{2, longBlock}, {longBlock, 2}, {2000, longBlock}, {longBlock, 2000}} {
			setup{blocks: oneHost(3), settings: overShm}.run(t, inArea(func(c *mpi.Comm) error {
				failed := callsOn[int](c, lengths[min(c.Rank(), 1)], mpi.Sum)[name]() != nil
				some, err := c.AllreduceOne(failed, mpi.Lor)
				if err == nil && !some {
					return fmt.Errorf("%s of %v words succeeds", name, lengths)
				}
				return err
			}))
		}
	}
}

func TestContextsAndRevocationsEndEveryKindOfStep(t *testing.T) {
	for _, name := range []string{"Gatherv", "Alltoallv in place", "ReduceScatterBlock", "Scan", "Exscan"} {
		for _, count := range []int{1, 9000, longBlock} {
			waiter := map[bool]int{true: 2, false: 0}[name == "Scan" || name == "Exscan"]
			left := make(chan struct{})
			setup{blocks: oneHost(3), settings: overShm}.run(t, inArea(func(c *mpi.Comm) error {
				if c.Rank() == waiter {
					defer close(left)
					ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
					defer cancel()
					return wantClass(name, callsOn[int](c.WithContext(ctx), count, mpi.Sum)[name](), context.DeadlineExceeded)
				}
				<-left
				return wantClass(name+" without a context", errors.Join(callsOn[int](c, count, mpi.Sum)[name](), c.Barrier()), context.DeadlineExceeded)
			}))
			var ready sync.WaitGroup
			ready.Add(3)
			setup{blocks: oneHost(3), settings: overShm}.run(t, inArea(func(c *mpi.Comm) error {
				if ready.Done(); c.Rank() == 1 {
					ready.Wait()
					time.Sleep(time.Millisecond)
					return c.Revoke()
				}
				return wantClass(name, errors.Join(callsOn[int](c, count, mpi.Sum)[name](), c.Barrier()), mpi.ErrRevoked)
			}))
		}
	}
}
