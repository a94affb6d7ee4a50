package engine

import "time"

// pace adapts spinning to the load of the machine, whatever causes it. How long
// a yield of the core takes tells who else wanted it:
//
//   - nobody: poll for long between yields;
//   - another rank, which soon yields back: yield after every poll;
//   - a computation, which keeps its whole time slice: sleep instead, since the
//     system favours a thread that wakes.
type pace struct {
	patience    int // polls between yields
	longYields  int // a score, which short yields wear down
	hoggedUntil time.Duration

	// sharers is how many of the job's processes take turns on a core. That
	// stretches time: a yield lasts for a turn of each of the others.
	sharers time.Duration
}

const (
	maxPatience = 2048
	sharedYield = 2500 * time.Nanosecond // at least two context switches
	longYield   = 600 * time.Microsecond
	hoggedFor   = 30 * time.Millisecond
	hoggedSpin  = 5 * time.Microsecond

	longYieldScore = 4
	hoggedScore    = 3 * longYieldScore
)

func newPace(crowded bool, sharers int) pace {
	if crowded {
		return pace{sharers: time.Duration(sharers)}
	}
	return pace{patience: maxPatience, sharers: 1}
}

func (c *pace) yielded(now, took time.Duration) {
	if took < sharedYield {
		c.patience = min(2*c.patience+1, maxPatience)
	} else {
		c.patience /= 8
	}
	if took < longYield*c.sharers {
		c.longYields = max(c.longYields-1, 0)
		return
	}
	c.longYields = min(c.longYields+longYieldScore, hoggedScore)
	if c.longYields == hoggedScore {
		c.hoggedUntil = now + hoggedFor
	}
}

func (c *pace) hogged(now time.Duration) bool { return now < c.hoggedUntil }

// hadEnough reports whether a poller has taken so many turns on a shared core in
// vain that it should leave the core to those who have work.
func (c *pace) hadEnough(turns int) bool { return c.sharers > 1 && turns > 200 }

func (c *pace) spinLimit(now, usual time.Duration) time.Duration {
	if c.hogged(now) {
		return min(hoggedSpin, usual)
	}
	return usual * c.sharers
}
