package ofi

import (
	"slices"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/transport/peernet"
)

// timers stand in for the calls that do not come: Poll, while the program
// computes after a send, and a wake-up that the provider cannot give.
type timers struct {
	burst   int     // counts polls
	holding []*link // that hold records until the next Poll

	pushDue  atomic.Bool // something was left to a Poll that has not come
	pushSet  atomic.Bool
	push     *time.Timer
	retry    *time.Timer
	retrySet atomic.Bool
	idleFor  time.Duration // about, since Poll last moved anything
}

// An idle runtime rounds both up to a millisecond.
const (
	pushDelay  = 500 * time.Microsecond
	retryDelay = 100 * time.Microsecond
)

// Retries grow rarer while nothing moves, and add a sixteenth to that time at most.
const maxRetryDelay, retryShare = 64 * time.Millisecond, 16

func (t *Transport) startTimers() {
	t.burst = 1
	t.push = time.AfterFunc(peernet.Forever, t.pushUnpolled)
	t.ticker = time.AfterFunc(peernet.Forever, t.onTick)
	t.retry = time.AfterFunc(peernet.Forever, func() {
		t.retrySet.Store(false)
		t.wake()
	})
}

func (t *Transport) stopTimers() {
	t.push.Stop()
	t.retry.Stop()
	t.ticker.Stop()
}

func (t *Transport) endHolding() {
	if t.burst++; t.pushDue.Load() {
		t.pushDue.Store(false)
	}
	t.releaseHeld()
}

func (t *Transport) releaseHeld() {
	for _, l := range t.holding {
		l.list()
	}
	t.holding = t.holding[:0]
}

// needsPush reports whether packets wait here, or large ones in the provider, which may need calls to send them.
func (t *Transport) needsPush() bool {
	large := &t.sending[poolClass]
	return len(t.pending) > 0 || len(large.free) < large.count
}

// pushSoon leaves a running timer alone, as setting it can cost a system call.
func (t *Transport) pushSoon() {
	if !t.pushDue.Load() {
		t.pushDue.Store(true)
	}
	if !t.pushSet.Load() {
		t.pushSet.Store(true)
		t.push.Reset(pushDelay)
	}
}

func (t *Transport) pushUnpolled() {
	if t.pushSet.Store(false); !t.pushDue.Load() {
		return
	}
	t.host.Lock()
	defer t.host.Unlock()
	if t.closed || !t.pushDue.Swap(false) {
		return
	}
	t.postReceives()
	t.reap()
	t.releaseHeld()
	for _, l := range t.pending {
		l.flush()
	}
	if t.needsPush() {
		t.pushSoon()
	}
}

// refused reports whether the provider has put off a post. It does not say when it would take it.
func (t *Transport) refused() bool {
	return slices.ContainsFunc(t.pending, func(l *link) bool { return l.ready.Len() > 0 }) ||
		slices.ContainsFunc(t.receiving[:], func(in inbox) bool { return in.active < in.wanted })
}

// reapRepeatedly is for a provider that gives no wake-up. Such a one expects a spinning
// caller, and may look at the network only now and then: psm3 on every 21st call.
func (t *Transport) reapRepeatedly() bool {
	const calls = 24
	for range calls {
		if t.reap() {
			return true
		}
	}
	return false
}

func (t *Transport) retrySoon() {
	if !t.retrySet.Swap(true) {
		delay := min(max(t.idleFor/retryShare, retryDelay), maxRetryDelay)
		t.idleFor += delay
		t.retry.Reset(delay)
	}
}

// endIdleness forgets a retry that is far off.
func (t *Transport) endIdleness() {
	if t.idleFor > retryShare*retryDelay && t.retrySet.Load() {
		t.retry.Reset(retryDelay)
	}
	t.idleFor = 0
}
