// Package clock is the one door to blocking and to time, so that the engine
// can also run in a virtual time.
package clock

import (
	"runtime"
	"time"
)

// A Clock tells time and suspends goroutines.
type Clock interface {
	// Now returns the time since a fixed origin. It never decreases.
	Now() time.Duration
	NewSignal() Signal
	// AfterFunc runs f on its own goroutine after d.
	AfterFunc(d time.Duration, f func()) Timer
	// Yield lets other ranks of the process run.
	Yield()
}

// A Signal suspends one goroutine. A Wake that comes first is kept for the next Park.
type Signal interface {
	Park()
	Wake()
}

// A Timer is a pending call made by AfterFunc.
type Timer interface {
	Reset(d time.Duration) bool
	Stop() bool
}

// Real is the clock of the machine.
type Real struct{}

var origin = time.Now()

// Now reads the monotonic clock.
func (Real) Now() time.Duration { return time.Since(origin) }

// NewSignal returns a signal that parks in the Go scheduler and holds no thread.
func (Real) NewSignal() Signal { return make(signal, 1) }

// AfterFunc is time.AfterFunc.
func (Real) AfterFunc(d time.Duration, f func()) Timer { return time.AfterFunc(d, f) }

// Yield is runtime.Gosched.
func (Real) Yield() { runtime.Gosched() }

type signal chan struct{}

func (s signal) Park() { <-s }

func (s signal) Wake() {
	select {
	case s <- struct{}{}:
	default:
	}
}
