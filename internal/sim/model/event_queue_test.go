package model

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/sim/machine"
)

func TestEventsComeInOrderOfTimeAndThenOfAddition(t *testing.T) {
	for _, longest := range []int{1, 8, 20, 56} { // bits of a delay
		random := rand.New(rand.NewPCG(1, uint64(longest)))
		var q eventQueue
		var added, taken []event
		add := func() {
			e := event{at: q.now + machine.Time(random.Int64N(1<<random.IntN(longest+1))), subject: int32(len(added))}
			q.add(e)
			added = append(added, e)
		}
		for range 1000 {
			add()
		}
		for q.due() || q.advance() && q.due() {
			soon := q.soon(make([]event, 0, batchSize))
			if taken = append(taken, q.take()); soon[0] != taken[len(taken)-1] || len(soon) > batchSize {
				t.Fatalf("%v came, and %d events were announced, beginning with %v", taken[len(taken)-1], len(soon), soon[0])
			}
			if len(added) < 5000 {
				add()
			}
		}
		if slices.SortStableFunc(added, func(a, b event) int { return cmp.Compare(a.at, b.at) }); !slices.Equal(taken, added) {
			t.Errorf("with delays of %d bits, of %d events %d came, or in another order", longest, len(added), len(taken))
		}
	}
}

func TestReadyRanksComeLowestFirst(t *testing.T) {
	var ready rankHeap
	for _, rank := range rand.New(rand.NewPCG(1, 2)).Perm(500) {
		ready.push(int32(rank))
	}
	for want := range int32(500) {
		if got := ready.pop(); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	}
}
