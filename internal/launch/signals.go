package launch

import (
	"cmp"
	"fmt"
	"time"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
)

// interruptWithGrace is interrupt for Ctrl-C, which gives programs that handle it the grace period.
func (l *launcher) interruptWithGrace(message string) {
	e := &l.ending
	e.setCause(failure{signalStatus("SIGINT"), message})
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
	if l.ending.stopped++; l.ending.stopped == len(l.procs.processes) {
		l.killNow()
	}
}

// signal reaches the processes, and tells the gateways what to expect.
func (l *launcher) signal(name string) {
	l.root.Deliver(control.Signal{Name: name})
	if l.gateways != nil {
		l.gateways.tree.Deliver(control.Signal{Name: name})
	}
}

func (l *launcher) signalled(name string) {
	if l.follower != nil && l.follower.signalled(name) {
		return
	}
	switch name {
	case "SIGPIPE": // shows as an error in writing
	case "SIGINT":
		l.interruptWithGrace("stopped by SIGINT")
	case "SIGHUP", "SIGQUIT":
		l.interrupt(name, failure{signalStatus(name), "stopped by " + name})
	case "SIGTERM":
		l.terminate()
	case "SIGTSTP":
		l.signal("SIGSTOP")
		l.suspending = true
		l.loop.After(100*time.Millisecond, func() { // once the message is on its way
			if l.suspending {
				suspend()
			}
		})
	case "SIGCONT":
		l.suspending = false
		fallthrough
	default:
		l.signal(name)
	}
}

// interrupt passes a signal on and kills soon after; at once if it is the second.
func (l *launcher) interrupt(signal string, f failure) {
	l.ending.setCause(f)
	if l.ending.interrupted || l.ending.killed || !l.started {
		l.killNow()
		return
	}
	l.ending.interrupted = true
	l.root.Deliver(control.Signal{Name: signal})
	l.loop.After(interruptWait, l.killNow)
}

// terminate starts the grace period. A job that finishes well within it has succeeded.
func (l *launcher) terminate() {
	if l.ending.terminating {
		return // a scheduler signals the launcher and every agent
	}
	status := signalStatus("SIGTERM")
	if !l.started || l.ending.killed {
		l.interrupt("SIGTERM", failure{status, "stopped by SIGTERM"})
		return
	}
	l.ending.terminating = true
	l.signal("SIGTERM")
	grace := settings.Grace.Get(l.job.Settings)
	l.loop.After(grace, func() {
		if running := l.running(); running != "" {
			l.ending.setCause(failure{status, fmt.Sprintf("killed %v after SIGTERM (see --grace); ranks still running: %s", grace, running)})
		}
		l.killNow()
	})
}

func (l *launcher) timedOut() {
	if l.ending.finished {
		return
	}
	signal := "SIGTERM"
	if l.job.StackTraces {
		signal = "SIGQUIT"
	}
	l.interrupt(signal, failure{timeoutStatus, fmt.Sprintf("the time limit of %v has passed; ranks still running: %s", l.job.Timeout, cmp.Or(l.running(), "none"))})
}
