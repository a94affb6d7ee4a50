package engine

import (
	"testing"
	"time"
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
