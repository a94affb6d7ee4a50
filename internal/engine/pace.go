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
	pollsPerYield int `c:"shared"` // polls between yields
	longYields    int // a score, which short yields wear down
	busyCoreUntil time.Duration

	// sharers is how many of the job's processes take turns on a core. That
	// stretches time: a yield lasts for a turn of each of the others.
	sharers time.Duration
}

const (
	maxPollsPerYield = 2048
	sharedYield      = 2500 * time.Nanosecond // at least two context switches
	longYield        = 600 * time.Microsecond
	busyCoreFor      = 30 * time.Millisecond
	busyCoreSpin     = 5 * time.Microsecond

	longYieldScore = 4
	busyCoreScore  = 3 * longYieldScore
)

func newPace(oversubscribed bool, sharers int) pace {
	if oversubscribed {
		return pace{sharers: time.Duration(sharers)}
	}
	return pace{pollsPerYield: maxPollsPerYield, sharers: 1}
}

func (c *pace) yielded(now, took time.Duration) {
	if took < sharedYield {
		c.pollsPerYield = min(2*c.pollsPerYield+1, maxPollsPerYield)
	} else {
		c.pollsPerYield /= 8
	}
	if took < longYield*c.sharers {
		c.longYields = max(c.longYields-1, 0)
		return
	}
	c.longYields = min(c.longYields+longYieldScore, busyCoreScore)
	if c.longYields == busyCoreScore {
		c.busyCoreUntil = now + busyCoreFor
	}
}

func (c *pace) busyCore(now time.Duration) bool { return now < c.busyCoreUntil }

// hadEnough reports whether a poller has taken so many turns on a shared core in
// vain that it should leave the core to those who have work.
func (c *pace) hadEnough(turns int) bool { return c.sharers > 1 && turns > 200 }

func (c *pace) spinLimit(now, usual time.Duration) time.Duration {
	if c.busyCore(now) {
		return min(busyCoreSpin, usual)
	}
	return usual * c.sharers
}
