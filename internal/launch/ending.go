package launch

import (
	"cmp"
	"errors"
	"fmt"
	"syscall"
	"time"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
)

const (
	// causeWait is how long a failure that follows from another waits for that one.
	causeWait = time.Second
	// interruptWait is how long processes have to act on SIGHUP, SIGQUIT or the time limit.
	interruptWait = time.Second
	// abandonWait is how long an interrupted launcher waits for a reader of its
	// output that has stalled, or a process that cannot be killed.
	abandonWait = 2 * time.Second

	timeoutStatus = 124 // as timeout(1)
)

// failure is why a job did not succeed. An empty message is not printed.
type failure struct {
	status  int
	message string
}

// ending is how a job is coming to its end.
type ending struct {
	cause       *failure // the first
	secondary   *failure // the first of those that follow from another
	interrupted bool
	stopped     int  // processes, since SIGINT
	terminating bool // in the grace period
	killed      bool
	finished    bool // nothing runs any more
	concluded   bool
}

func (e *ending) verdict() failure { return *cmp.Or(e.cause, e.secondary, &failure{}) }

// setCause records f unless a cause is known. Once processes are being killed,
// their ends explain nothing.
func (e *ending) setCause(f failure) {
	if e.cause == nil && !e.killed {
		e.cause = &f
	}
}

// fail ends the job, unless processes have been given time to end by themselves.
func (l *launcher) fail(f failure) {
	l.ending.setCause(f)
	if !l.ending.terminating && !l.ending.interrupted {
		l.kill()
	}
}

// failLate is for a process that nobody waits for any more: the others may finish.
func (l *launcher) failLate(f failure) {
	l.ending.setCause(f)
	l.loop.After(settings.Grace.Get(l.job.Settings), l.kill)
}

func (l *launcher) failSecondary(f failure) {
	if l.ending.secondary == nil && !l.ending.killed {
		l.ending.secondary = &f
		l.loop.After(causeWait, func() { l.fail(f) })
	}
}

func (l *launcher) kill() {
	if !l.ending.killed {
		l.ending.killed = true
		l.root.Deliver(control.Kill{})
		if l.coupling != nil {
			l.coupling.role.shortenTimeouts()
		}
	}
}

// killNow is kill for a user who wants the prompt back.
func (l *launcher) killNow() {
	l.kill()
	l.loop.After(abandonWait, func() {
		l.conclude()
		l.loop.After(100*time.Millisecond, l.loop.Stop)
	})
}

func (l *launcher) finish() {
	l.ending.finished = true
	l.printer.Flush(func() { l.loop.Post(l.conclude) })
}

// conclude gives the verdict, after all output, whose writing may yet have failed.
func (l *launcher) conclude() {
	if l.ending.concluded {
		return
	}
	l.ending.concluded = true
	l.checkRecovery()
	l.listExits()
	verdict := l.ending.verdict()
	if l.status = verdict.status; verdict.message != "" {
		l.printer.Say(verdict.message)
	}
	stop := func() { l.printer.FlushStderr(l.loop.Stop) }
	if l.coupling != nil {
		l.coupling.role.disconnect(verdict, stop)
	} else {
		stop()
	}
}

// outputFailed ends the job quietly if the reader has left, as under head.
func (l *launcher) outputFailed(err error) {
	if errors.Is(err, syscall.EPIPE) {
		l.fail(failure{signalStatus("SIGPIPE"), ""})
		return
	}
	l.fail(failure{1, fmt.Sprintf("cannot write the job's output: %v", err)})
}
