package engine

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/base/placement"
)

func startManyRanks(t *testing.T) *Process {
	m, err := placement.New(1, []placement.Block{{Processes: 1, RanksPerProcess: manyRanks}}, []placement.Host{{Name: "here"}})
	if err != nil {
		t.Fatal(err)
	}
	p, err := Start(Config{Self: m.Process(0), Map: m, Clock: clock.Real{}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = p.Close() }) // it complains, as no rank has finalized
	return p
}

func TestRanksThatBlockOutsideMPIKeepNobodyFromATurn(t *testing.T) {
	p := startManyRanks(t)
	var received sync.WaitGroup
	received.Add(manyRanks - 1)
	done := make(chan error)
	for i := 1; i < manyRanks; i++ {
		go func() {
			_, err := p.Rank(i).Recv(fromFirst(p.Rank(0), 1, 0))
			received.Done()
			received.Wait()
			done <- err
		}()
	}
	for quiet := false; !quiet; time.Sleep(time.Millisecond) {
		p.Exclusively(func() { quiet = len(slices.Collect(p.waiters)) == manyRanks-1 })
	}
	for i := 1; i < manyRanks; i++ {
		if err := p.Rank(0).Send(fromFirst(p.Rank(i), 1, 0)); err != nil {
			t.Fatal(err)
		}
	}
	for i, deadline := 1, time.After(time.Minute); i < manyRanks; i++ {
		select {
		case err := <-done:
			if err != nil {
				t.Fatal(err)
			}
		case <-deadline:
			t.Fatal("some ranks have had no turn")
		}
	}
}

func TestTheLatestGoesFirstAndTheOldestDoesNotStarve(t *testing.T) {
	p := startManyRanks(t)
	p.Exclusively(func() {
		wake := func(rank int) { p.resume(&waiter{rank: p.Rank(rank), signal: clock.Real{}.NewSignal()}) }
		const oldest = 2
		wake(0)
		wake(oldest)
		turns := 0
		for ; p.turns.holder != p.Rank(oldest) && turns <= oldestEvery; turns++ { // ranks 0 and 1 play ping-pong
			if p.turns.holder != p.Rank(turns%2) {
				t.Errorf("rank %d does not have turn %d", turns%2, turns)
			}
			wake(1 - turns%2)
			p.turns.end(p.Rank(turns % 2))
		}
		if turns != oldestEvery {
			t.Errorf("the oldest has waited for %d turns, and not %d", turns, oldestEvery)
		}
	})
}

func TestAFewLongTurnsAmongManyShortOnesOpenTheLine(t *testing.T) {
	p := startManyRanks(t)
	p.Exclusively(func() {
		for check := 0; check < 20 && !p.turns.open; check++ {
			if p.turns.checked = p.turns.taken; check%2 == 0 {
				p.turns.taken += 200
			}
			p.checkTurns()
		}
		if !p.turns.open {
			t.Error("the line stays closed, though every other interval has no turn")
		}
	})
}
