package engine

import (
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/base/clock"
)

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

	// After a context switch all code and data are cold, and the way through the engine
	// costs more than the switch. So a yield that has met other ranks vouches for some
	// more, which the fast paths make by themselves, with no lock, clock or poll.
	quickYields atomic.Int32 `c:"shared"`

	// sharers is how many of the job's processes take turns on a core. That
	// stretches time: a yield lasts for a turn of each of the others.
	sharers time.Duration

	spent bool // the next wait continues one that has spun for as long as it may
}

const (
	maxPollsPerYield = 2048
	sharedYield      = 2500 * time.Nanosecond // at least two context switches
	longYield        = 600 * time.Microsecond
	busyCoreFor      = 30 * time.Millisecond
	busyCoreSpin     = 5 * time.Microsecond

	longYieldScore = 4
	busyCoreScore  = 3 * longYieldScore

	quickYieldsGranted = 64

	// QuickYieldsPerWait bounds how long a fast path keeps a wait from the engine.
	QuickYieldsPerWait = 4

	// On an oversubscribed host a poller sleeps once its turns in vain have cost about as much
	// as a sleep and a wake-up. A turn costs more on a shared core, where it delays others.
	patience, freeTurnCost, sharedTurnCost = 96, 1, 12
)

func (c *pace) start(oversubscribed bool, sharers int) {
	if c.sharers = time.Duration(sharers); !oversubscribed {
		c.pollsPerYield, c.sharers = maxPollsPerYield, 1
	}
}

func (c *pace) yielded(now, took time.Duration) {
	if took < sharedYield {
		c.pollsPerYield = min(2*c.pollsPerYield+1, maxPollsPerYield)
	} else {
		c.pollsPerYield /= 8
	}
	if took < longYield*c.sharers {
		c.longYields = max(c.longYields-1, 0)
	} else if c.longYields = min(c.longYields+longYieldScore, busyCoreScore); c.longYields == busyCoreScore {
		c.busyCoreUntil = now + busyCoreFor
	}
	if c.pollsPerYield == 0 && c.longYields == 0 {
		c.quickYields.Store(quickYieldsGranted)
	} else if c.yieldsQuickly() {
		c.quickYields.Store(0)
	}
}

func (c *pace) yieldsQuickly() bool { return c.quickYields.Load() > 0 }

// YieldsQuickly reports whether YieldQuickly would.
func (p *Process) YieldsQuickly() bool { return p.pace.yieldsQuickly() }

// YieldQuickly lets the other ranks on this core have a turn, and reports whether it did. It
// does only while that is known to pay. It is called without the lock.
func (p *Process) YieldQuickly() bool {
	if !p.pace.yieldsQuickly() || p.pace.quickYields.Add(-1) < 0 {
		return false
	}
	clock.YieldProcessor()
	return true
}

func (c *pace) busyCore(now time.Duration) bool { return now < c.busyCoreUntil }

func (c *pace) turnCost() int {
	if c.pollsPerYield == 0 {
		return sharedTurnCost
	}
	return freeTurnCost
}

// hadEnough reports whether a poller whose turns in vain have cost so much should leave the core to those who have work.
func (c *pace) hadEnough(cost int) bool { return c.sharers > 1 && cost > patience }

func (c *pace) spinLimit(now, usual time.Duration) time.Duration {
	if c.busyCore(now) {
		return min(busyCoreSpin, usual)
	}
	return usual * c.sharers
}
