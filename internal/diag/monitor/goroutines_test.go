package monitor

import (
	"context"
	"os"
	"os/signal"
	"runtime/pprof"
	"testing"
	"time"
)

func TestAContextThatASignalEndsMayHelp(t *testing.T) {
	_, stop := signal.NotifyContext(t.Context(), os.Interrupt) // so that the runtime's own goroutines get no label
	stop()
	pprof.Do(t.Context(), pprof.Labels("test", "signal"), func(ctx context.Context) { _, stop = signal.NotifyContext(ctx, os.Interrupt) })
	defer stop()
	if activity, _ := stacks("test", "signal"); activity != Uncertain {
		t.Errorf("the activity is %v", activity)
	}
}

func TestASampleDuringWhichATimerFiresIsRepeated(t *testing.T) {
	fire := func() {
		fired := make(chan bool)
		time.AfterFunc(0, func() { close(fired) })
		<-fired
	}
	samples := 0
	if got := settle(func() Activity {
		if samples++; samples > 2 {
			return Uncertain
		}
		fire()
		return Blocked
	}); got != Uncertain {
		t.Errorf("got %v after %d samples", got, samples)
	}
	if got := settle(func() Activity { fire(); return Blocked }); got != Blocked {
		t.Errorf("amid other goroutines, got %v", got)
	}
}
