package launch

import (
	"fmt"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
)

// interruptGently is interrupt for Ctrl-C, which gives programs that handle it the grace period.
func (l *launcher) interruptGently(message string) {
	e := &l.ending
	e.blame(failure{signalStatus("SIGINT"), message})
	if e.interrupted || e.terminating || e.killed || !l.started {
		l.killNow()
		return
	}
	e.interrupted = true
	l.root.Deliver(control.Signal{Name: "SIGINT"})
	grace := settings.Grace.Get(l.job.Settings)
	l.loop.After(grace, l.killNow)
	l.loop.After(interruptWait, func() {
		if !e.killed && !e.finished {
			l.printer.Say(fmt.Sprintf("ranks that handle SIGINT have %v to end (see --grace); interrupt again to kill them", grace))
		}
	})
}

// stopped ends the grace period early, lest a reader that has stalled use it up.
func (l *launcher) stopped() {
	if l.ending.stopped++; l.ending.stopped == len(l.roll.processes) {
		l.killNow()
	}
}
