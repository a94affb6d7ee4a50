package engine

import (
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/base/settings"
)

// progress says who drives the transports. One waiting goroutine, the poller,
// spins with the lock held; the others sleep. When there is no poller, the
// progress thread takes over.
type progress struct {
	poller     *waiter   `c:"opaque"`
	until      Condition // ends the poller's spinning too
	nextPoller *waiter   // a sleeper that was woken to become the poller
	sleepers   waiterList
	background waiterList // exchanges in flight
	due        waiterList // exchanges whose continuation must run
	postponed  waiterList // those of them that wait for another thread
	continuing bool
	mayUnlock  bool        // the caller of the poll that is under way relies on no state across it
	selected   int         // requests in flight that have a Done channel
	routing    int         // peers whose address is being looked up
	woke       bool        // a goroutine became runnable, and may need this thread
	misses     int         // failed tests
	held       atomic.Bool `c:"shared"`

	spinLimit time.Duration
	pace      pace `c:"shared"`
	presence
	arming
	transports
	progressThread
	watchdog    clock.Timer
	watchdogSet bool
	waiting     chan struct{} // see Waiting
}

// goYieldInterval bounds how long an idle poller keeps the program's other
// goroutines from its thread. Yielding wakes another thread, so it is not free.
const goYieldInterval = 500 * time.Microsecond

// A poller that is kept busy, and a loop of tests, read the clock so often.
const movesPerNudge, missesPerNudge = 64, 4

// A loop of tests looks after the other VCIs so often.
const missesPerHelp = 16

func (p *Process) initProgress() {
	p.spinLimit = settings.Spin.Get(p.config.Settings)
	sharers := p.config.Map.ProcessesPerCore(p.config.Map.HostOf(p.config.Self))
	p.pace.start(sharers > 1 || p.spinLimit == 0, sharers)
	p.longLeaves, p.standInPeriod = firstLongLeaves, shortestStandIn
	p.doorbell = p.config.Clock.NewSignal()
}

// await returns when w has nothing pending. It releases the lock meanwhile.
func (p *Process) await(w *waiter) {
	p.waits++
	for answered := uint64(0); w.pending > 0; {
		if p.postponed.first != nil {
			p.resumePostponed()
		}
		switch {
		case p.isSummoned(answered):
			answered = p.summons
			p.helpOtherVCIs()
			continue
		case p.due.first != nil && !p.continuing:
			p.runContinuations()
			continue
		case p.poller == nil && len(p.config.Transports) > 0:
			p.poller = w
			p.spin(w)
			p.poller, p.unsettled = nil, true
			if w.pending <= 0 || p.resumePostponed() || p.isSummoned(answered) {
				continue
			}
			p.arm(asleep)
		}
		p.sleep(w)
		if p.nextPoller == w {
			p.nextPoller = nil
		}
	}
	if p.unsettled = true; p.sleepers.first != nil || p.selected > 0 {
		p.handOver()
	}
}

// handOver sees that somebody drives the transports for those who still wait.
func (p *Process) handOver() {
	switch {
	case p.driven() || p.vigilance == asleep:
	case p.sleepers.first != nil:
		p.nextPoller = p.sleepers.last
		p.wake(p.nextPoller)
	default:
		p.arm(asleep)
	}
}

// spin polls until w is done, or nothing has moved for the spin limit.
func (p *Process) spin(w *waiter) {
	r := p.reachOfWait(w)
	p.attend(r)
	var idleSince, goYielded time.Duration
	spent := p.pace.spent
	p.pace.spent = false
	for polls, wasted, moves := 0, 0, 0; ; polls++ {
		p.mayUnlock = true
		moved := p.pollFor(r)
		if p.mayUnlock = false; moved {
			if moves++; moves%movesPerNudge == 0 {
				p.nudge(p.Now())
			}
			polls, idleSince = -1, 0 // not even an oversubscribed poller yields while data moves
		}
		if p.due.first != nil {
			p.runContinuations()
		}
		if w.pending <= 0 || p.until != nil && p.until.Holds() {
			return
		}
		if p.woke || p.mu.wanted.Load() > 0 {
			p.yieldThread()
		}
		if polls < p.pace.pollsPerYield || w.pending <= 0 {
			continue
		}
		polls, p.networkDue = 0, p.networkDue-pollsInYield
		if p.prefetch(); p.hasOtherVCIs() {
			p.helpOtherVCIs()
		}
		if p.inquiry.open {
			p.recordCallSite(w)
		}
		now := p.Now()
		if idleSince == 0 {
			idleSince, goYielded, wasted = now, now, 0
		}
		if p.nudge(now); p.waiting != nil && now-idleSince >= goYieldInterval {
			p.announceWaiting()
		}
		if wasted += p.pace.turnCost(); w.pending <= 0 || spent || p.pace.hadEnough(wasted) || now-idleSince >= p.pace.spinLimit(now, p.spinLimit) {
			return
		}
		if now-goYielded >= goYieldInterval*p.pace.sharers || len(p.ranks) > 1 || p.routing > 0 || p.hasOtherVCIs() {
			goYielded = now
			p.yieldThread()
		}
		p.yieldCore()
	}
}

// yieldThread lets the process's other goroutines have the lock and the thread.
func (p *Process) yieldThread() {
	p.woke = false
	p.mu.Unlock()
	p.config.Clock.Yield()
	p.mu.lockContended() // behind those who wanted it
}

// yieldCore lets other processes have the core, and learns whether they want it.
func (p *Process) yieldCore() {
	before := p.Now()
	if p.pace.busyCore(before) {
		return
	}
	p.mu.Unlock()
	clock.YieldProcessor()
	after := p.Now()
	p.lock()
	p.pace.yielded(after, after-before)
}

// pollOnce makes progress once, for a call that does not wait.
func (p *Process) pollOnce() { p.pollOnceFor(overNetwork) }

func (p *Process) pollOnceFor(r reach) {
	if len(p.config.Transports) > 0 {
		if r != inMemory && p.sameReach() == inMemory {
			r = inMemory
		} else if r == anywhere {
			r = overNetwork // the next call may be long in coming
		}
		if p.sleepers.first == nil && p.selected == 0 {
			p.attend(r)
		} else {
			p.networkDue = min(p.networkDue, int(r))
		}
		if !p.pollFor(r) {
			p.prefetch()
		}
	}
	if p.postponed.first != nil && p.resumePostponed() || p.due.first != nil {
		p.runContinuations()
	}
}

// backOff follows a failed test, which programs call in loops: it lets those run
// who could make it succeed.
func (p *Process) backOff() {
	if p.misses++; p.misses%missesPerNudge == 0 && len(p.memories) > 0 {
		p.nudge(p.Now())
	}
	if p.hasOtherVCIs() && p.misses%missesPerHelp == 0 {
		p.helpOtherVCIs()
	}
	if len(p.ranks) > 1 || p.woke || p.misses%1024 == 0 || p.loopback != nil {
		p.yieldThread()
	}
	if len(p.config.Transports) > 0 && p.misses%(p.pace.pollsPerYield/8+1) == 0 {
		p.yieldCore()
	}
}
