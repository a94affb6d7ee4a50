package monitor

import (
	"context"
	"os"
	"os/signal"
	"runtime/pprof"
	"testing"
)

func TestAContextThatASignalEndsMayHelp(t *testing.T) {
	_, stop := signal.NotifyContext(t.Context(), os.Interrupt) // so that the runtime's own goroutines get no label
	stop()
	pprof.Do(t.Context(), pprof.Labels("test", "signal"), func(ctx context.Context) { _, stop = signal.NotifyContext(ctx, os.Interrupt) })
	defer stop()
	if activity, _ := stacks("test", "signal"); activity != Helped {
		t.Errorf("the activity is %v", activity)
	}
}
