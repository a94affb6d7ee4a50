package monitor

import (
	"context"
	"runtime"
	"sync"
	"testing"
	"time"
)

// This fails on a release of Go whose timers have changed, where no deadlock would be certain.
func TestOnlyTimersThatWillCallAFunctionArePending(t *testing.T) {
	expect := func(want bool, when string) {
		t.Helper()
		if timerPending() != want {
			t.Fatalf("%s, pending is %v", when, !want)
		}
	}
	processors := runtime.GOMAXPROCS(0)
	defer time.NewTicker(time.Hour).Stop()
	expect(false, "with a ticker")

	timers := make([]*time.Timer, 50) // on whichever processors
	var made sync.WaitGroup
	for i := range timers {
		made.Go(func() { timers[i] = time.AfterFunc(time.Hour, func() {}) })
	}
	made.Wait()
	for _, timer := range timers {
		expect(true, "before all are stopped")
		timer.Stop()
	}
	expect(false, "once all are stopped")
	timers[0].Reset(time.Hour)
	expect(true, "after Reset")
	timers[0].Stop()

	fired := make(chan bool)
	time.AfterFunc(0, func() { close(fired) })
	<-fired
	expect(false, "after it has fired")

	_, cancel := context.WithTimeout(t.Context(), time.Hour)
	expect(true, "with a deadline")
	cancel()
	expect(false, "once that is cancelled")
	if now := runtime.GOMAXPROCS(0); now != processors {
		t.Errorf("GOMAXPROCS was %d and is %d", processors, now)
	}
}
