package bind

import (
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/base/clock"
)

// guestClock has the program's threads spend long waits in C, where a debugger sees their frames.
type guestClock struct{ clock.Real }

// longWait is the most that a thread sleeps in Go, which frees its processor sooner than C does.
const longWait = 200 * time.Millisecond

func (guestClock) NewSignal() clock.Signal { return &threadSignal{nudge: make(chan struct{}, 1)} }

type threadSignal struct {
	woken atomic.Uint32 // a futex
	inC   atomic.Bool
	nudge chan struct{} // has Park look at woken and due again

	// The timer is left running from one wait to the next, so short waits do not pay for it.
	timer       *time.Timer
	timing, due atomic.Bool
}

func (s *threadSignal) Park() {
	s.due.Store(false)
	if !s.timing.Load() && host.InCall() {
		s.startTimer()
	}
	for s.woken.Swap(0) == 0 {
		if !s.due.Swap(false) || !host.InCall() {
			<-s.nudge
			continue
		}
		s.inC.Store(true)
		host.Sleep(&s.woken)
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
		s.poke()
	})
}

func (s *threadSignal) Wake() {
	s.woken.Store(1)
	if s.inC.Load() {
		host.Wake(&s.woken)
	} else {
		s.poke()
	}
}

func (s *threadSignal) poke() {
	select {
	case s.nudge <- struct{}{}:
	default:
	}
}
