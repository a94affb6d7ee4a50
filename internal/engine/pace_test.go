package engine

import (
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/base/placement"
)

func quickYieldsOf(p *Process) (made int) {
	for p.YieldQuickly() {
		made++
	}
	return made
}

func TestOnlyAYieldThatMeetsRanksVouchesForQuickOnes(t *testing.T) {
	const free, ranks, computation = sharedYield / 2, 2 * sharedYield, 10 * longYield
	for _, c := range []struct {
		yields []time.Duration
		want   int
	}{
		{nil, 0},
		{[]time.Duration{ranks}, quickYieldsGranted},
		{[]time.Duration{ranks, ranks}, quickYieldsGranted},
		{[]time.Duration{ranks, free}, 0},
		{[]time.Duration{ranks, computation}, 0},
		{[]time.Duration{computation, ranks}, 0},
	} {
		p := new(Process)
		p.pace.start(true, 2)
		for _, took := range c.yields {
			p.pace.yielded(time.Second, took)
		}
		if made := quickYieldsOf(p); made != c.want {
			t.Errorf("yields of %v allow %d quick ones, want %d", c.yields, made, c.want)
		}
	}
}

func TestOnlyAnOversubscribedHostYieldsAfterEveryPoll(t *testing.T) {
	m, err := placement.New(1, []placement.Block{{Processes: 5, RanksPerProcess: 1}, {Processes: 5, RanksPerProcess: 1, Host: 1}},
		[]placement.Host{{Name: "small", Cores: 2}, {Name: "large", Cores: 5}})
	if err != nil {
		t.Fatal(err)
	}
	for index, want := range map[int][2]int{4: {3, 0}, 5: {1, maxPollsPerYield}} {
		p, err := Start(Config{Self: m.Process(index), Map: m, Clock: clock.Real{}})
		if err != nil {
			t.Fatal(err)
		}
		if got := [2]int{int(p.pace.sharers), p.pace.pollsPerYield}; got != want {
			t.Errorf("process %d has the sharers and polls for a yield %v, want %v", index, got, want)
		}
	}
}
