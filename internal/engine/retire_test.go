package engine

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/engine/match"
)

func TestRetiredContextsAreKnownExactlyAndTakeARunForEachGap(t *testing.T) {
	const siblings = 300
	random := rand.New(rand.NewPCG(1, 2))
	family, s := Context(random.Uint64()), new(retired)
	gone := make([]bool, siblings+1)
	for _, n := range random.Perm(siblings) {
		s.add(family.Sibling(uint64(n)).Variant(5))
		gone[n] = true
		runs := 0
		for i, is := range gone {
			c := family.Sibling(uint64(i))
			if s.has(c.Variant(5)) != is || s.has(c) || s.has(c.Variant(5)|collectiveBit) {
				t.Fatalf("after %d, sibling %d is misjudged", n, i)
			}
			if is && !gone[i+1] {
				runs++
			}
		}
		if len(s.runs) != runs {
			t.Fatalf("%d runs are kept for %d", len(s.runs), runs)
		}
	}
}

func TestRetiredContextsTakeBoundedRoomAndTheRecentAreKnown(t *testing.T) {
	s, family := new(retired), Context(1).Derive(1)
	for n := range uint64(10 * maxRuns) {
		s.add(family.Derive(n).Sibling(0))
		s.add(family.Sibling(n))
		if len(s.runs) > maxRuns || !s.has(family.Sibling(0)) || !s.has(family.Derive(n-min(n, maxRuns/4)).Sibling(0)) {
			t.Fatalf("after %d there are %d runs, or a recent one is forgotten", n, len(s.runs))
		}
	}
}

func TestMessagesOfARetiredContextAreDroppedAndTheirRoomComesBack(t *testing.T) {
	const freed = 4
	for _, processes := range []int{1, 2} {
		for _, late := range []bool{false, true} {
			sender, receiver := startPair(t, processes)
			p, kept := receiver.process, numbered(sender, match.Key{Context: freed, Tag: 9}, -1)
			posted := receiver.Irecv(kept, nil)
			if late {
				receiver.Retire(freed)
			}
			var sends []*Request
			for _, size := range []int{0, 8, 3000, 60_000, 1 << 20, 1 << 20} {
				send := fromFirst(receiver, size, 1)
				send.Context = freed
				sends = append(sends, sender.Isend(send))
			}
			if err := sender.Send(numbered(receiver, match.Key{}, 1)); err != nil {
				t.Fatal(err)
			}
			if _, err := receiver.Probe(numbered(sender, match.Key{}, -1), nil); err != nil {
				t.Fatal(err)
			}
			receiver.Retire(freed)
			if err := sender.Send(numbered(receiver, match.Key{Context: freed, Tag: 9}, 2)); err != nil {
				t.Fatal(err)
			}
			if _, err := receiver.Recv(numbered(sender, match.Key{}, -1)); err != nil {
				t.Fatalf("the message of another context: %v", err)
			}
			if _, err := p.Wait(posted); err != nil || numberIn(kept) != 2 {
				t.Errorf("the receive that was posted before got %d and %v", numberIn(kept), err)
			}
			if err := waitAll(sender, sends[:4]); err != nil {
				t.Errorf("a send that may be buffered: %v", err)
			}
			sender.process.Cancel(sends[4])
			if s, err := sender.process.Wait(sends[4]); err != nil || !s.Cancelled {
				t.Errorf("a long send that is cancelled gives %+v and %v", s, err)
			}
			if late { // as it takes the watchdog
				if _, err := sender.process.Wait(sends[5]); err == nil || !strings.Contains(err.Error(), "has freed the communicator") {
					t.Errorf("a long send gives %v", err)
				}
			}
			until(t, receiver, "all room is back", func() bool {
				recyclable := 0
				for _, from := range p.peers {
					recyclable += from.allowance - p.pool.firstAllowance + from.openRTS
				}
				return receiver.unexpected.Len() == 0 && p.pool.free+p.pool.setAside+recyclable == p.pool.size
			})
		}
	}
}

func TestRanksShareWhatTheyHaveRetiredAlikeAndNothingElse(t *testing.T) {
	p, family := &Process{ranks: make([]Rank, 2)}, Context(1).Derive(1)
	var ahead, behind *retired
	for n := range uint64(2 * maxSharedRuns) {
		c := family.Sibling(2 * n)
		if ahead = p.retiredWith(ahead, c); !ahead.has(c) || behind != nil && behind.has(c) {
			t.Fatalf("context %d is misjudged while one rank has retired it", n)
		}
		if behind = p.retiredWith(behind, c); !behind.has(c) || (ahead == behind) != (n < maxSharedRuns) {
			t.Fatalf("context %d is lost, or the set is wrongly shared", n)
		}
	}
}
