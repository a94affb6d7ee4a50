package tcp

import (
	"sync/atomic"
	"time"
)

// Frames sent between two polls are a burst, and are held so that they share a
// write. If the program computes instead of polling, a timer sends them, but on
// a busy machine its thread can be late. So a program that computed after its
// last burst is expected to again, and the first frames of its next are not held.
const (
	holdLimit    = 500 * time.Microsecond // an idle runtime rounds it up to a millisecond
	computation  = 200 * time.Microsecond // from the start of a burst to the next poll
	promptFrames = 8                      // on each link
)

type holding struct {
	burstStart time.Duration // 0 between bursts
	waits      bool          // the last burst was soon followed by a poll

	held     atomic.Bool
	timerSet atomic.Bool
	timer    *time.Timer
}

// hold leaves the link's open batch to the next Poll or the timer, if it may.
func (l *link) hold() {
	t := l.transport
	l.markPending()
	if t.burstStart == 0 {
		t.burstStart = t.now()
	}
	if l.burst++; !t.waits && l.burst <= promptFrames {
		l.flushInStreak(false)
	} else if !t.held.Load() {
		t.setTimer()
	}
}

// endBurst is called as Poll begins to flush the pending links.
func (t *Transport) endBurst() {
	if t.burstStart != 0 {
		t.waits, t.burstStart = t.now()-t.burstStart < computation, 0
	}
	if t.held.Load() {
		t.held.Store(false)
	}
}

// setTimer leaves a running timer alone: setting it can cost a system call,
// and this way does so once in a period at most.
func (t *Transport) setTimer() {
	t.held.Store(true)
	if !t.timerSet.Load() {
		t.timerSet.Store(true)
		t.timer.Reset(holdLimit)
	}
}

func (t *Transport) releaseHeld() {
	t.timerSet.Store(false)
	if !t.held.Load() {
		return
	}
	t.host.Lock()
	defer t.host.Unlock()
	t.held.Store(false)
	t.flushPending()
}
