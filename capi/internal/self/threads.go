package self

import (
	"bytes"
	"os"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/diag/monitor"
)

// threadClock has the program's threads spend long waits in C, where a debugger sees their frames.
type threadClock struct{ clock.Real }

// longWait is the most that a thread sleeps in Go, which frees its processor sooner than C does.
const longWait = 200 * time.Millisecond

// Yield has nothing to do, since other goroutines have processors of their own. A thread
// of the program could pass its own on only by way of another thread.
func (threadClock) Yield() {}

func (threadClock) NewSignal() clock.Signal { return &threadSignal{wakeups: make(chan struct{}, 1)} }

type threadSignal struct {
	woken   atomic.Uint32 // a futex
	inC     atomic.Bool
	wakeups chan struct{} // has Park look at woken and due again

	// The timer is left running from one wait to the next, so short waits do not pay for it.
	timer       *time.Timer
	timing, due atomic.Bool
}

func (s *threadSignal) Park() {
	s.due.Store(false)
	if !s.timing.Load() && program.C.InCall() {
		s.startTimer()
	}
	for s.woken.Swap(0) == 0 {
		if !s.due.Swap(false) || !program.C.InCall() {
			<-s.wakeups
			continue
		}
		s.inC.Store(true)
		program.C.Sleep(&s.woken)
		s.inC.Store(false)
	}
}

func (s *threadSignal) startTimer() {
	s.timing.Store(true)
	if s.timer != nil {
		s.timer.Reset(longWait)
		return
	}
	s.timer = time.AfterFunc(longWait, func() {
		s.timing.Store(false)
		s.due.Store(true)
		s.notify()
	})
}

func (s *threadSignal) Wake() {
	s.woken.Store(1)
	if s.inC.Load() {
		program.C.Wake(&s.woken)
	} else {
		s.notify()
	}
}

func (s *threadSignal) notify() {
	select {
	case s.wakeups <- struct{}{}:
	default:
	}
}

// threadActivity is asked when every rank waits, and the job may be about to end.
func threadActivity() monitor.Activity {
	go program.C.FlushStreams() // a thread may hold a stream's lock
	if !membership.threaded.Load() {
		return monitor.Blocked
	}
	if stat, _ := os.ReadFile("/proc/self/stat"); bytes.Contains(stat, []byte(") R ")) { // the main thread runs
		return monitor.Busy
	}
	return monitor.Uncertain
}
