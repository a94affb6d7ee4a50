package model

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/sim/machine"
)

func TestEventsComeInOrderOfTimeAndThenOfAddition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var q eventQueue
	var added, taken []event
	add := func() {
		e := event{at: q.now + machine.Time(random.Int64N(1<<random.IntN(40))), subject: int32(len(added))}
		q.add(e)
		added = append(added, e)
	}
	for range 100 {
		add()
	}
	for more := true; more; {
		if e, due := q.take(); !due {
			more = q.advance()
		} else if taken = append(taken, e); len(added) < 5000 {
			add()
		}
	}
	if slices.SortStableFunc(added, func(a, b event) int { return cmp.Compare(a.at, b.at) }); !slices.Equal(taken, added) {
		t.Errorf("of %d events %d came, or in another order", len(added), len(taken))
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
