package monitor

import (
	"fmt"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/diag/hang"
)

const (
	// pollsPerLimit is how often process 0 looks within the time that makes a deadlock.
	pollsPerLimit = 6
	// pollRest keeps looking to a small share of the time when there are very many ranks.
	pollRest = 10
	// mostWarnings is for a program that stands still again and again, and goes on each time.
	mostWarnings = 3
	// recheckDelay is the longest pause before a doubt is taken to last.
	recheckDelay = 200 * time.Millisecond
)

// leads reports whether all earlier processes are dead.
func (m *Monitor) leads() bool {
	for i := range int(m.process.Self().Index) {
		if !m.process.Outlived(m.process.Map().Process(i)) {
			return false
		}
	}
	return true
}

func (m *Monitor) watch() {
	limit := max(settings.DeadlockAfter.Get(m.process.Settings()), time.Millisecond)
	var warnings []string
	for due, rest := limit, limit/pollsPerLimit; ; {
		select {
		case <-m.ctx.Done():
			return
		case <-m.process.Waiting():
		}
		select {
		case <-m.ctx.Done():
			return
		case <-time.After(rest):
		}
		if !m.leads() {
			continue
		}
		began := time.Now()
		still := m.quiescentFor()
		rest = max(limit/pollsPerLimit, min(pollRest*time.Since(began), limit))
		if still < limit {
			due = limit
		} else if still >= due {
			// The threads that could have helped may end without doing so: look again, ever more rarely.
			due = 2 * still
			warnings = m.investigate(still, warnings)
		}
	}
}

// quiescentFor returns how long no rank has moved and nothing has been in flight, or 0.
func (m *Monitor) quiescentFor() time.Duration {
	a := m.ask(0, askQuiescence)
	if a.Moving || a.Quiescence.InFlight != 0 || a.Quiescence.Waits == 0 {
		return 0
	}
	return a.Quiescence.For
}

// investigate reports a quiescent job, unless it has been warned of, and returns the warnings so far.
func (m *Monitor) investigate(still time.Duration, warnings []string) []string {
	a := m.ask(0, askDeadlock)
	if !a.Moving && a.Activity == Uncertain { // perhaps only for a moment, as by the deadline of a connection that is being made
		time.Sleep(min(still, recheckDelay))
		a = m.ask(0, askDeadlock)
	}
	// A thread may have sent something, and then ended, just before the threads were counted.
	if a.Moving || !a.Snapshot.AllWait() || m.quiescentFor() < still {
		return warnings
	}
	report := a.Snapshot.Deadlock()
	heading := fmt.Sprintf("deadlock: every rank has waited for %v, and no message is on its way", still.Truncate(time.Second/10))
	certain := a.Activity == Blocked && !slices.ContainsFunc(a.Snapshot.Waits, func(w hang.Wait) bool { return w.Bounded })
	held, relied := a.Snapshot.HeldSends()
	switch checker := check.Of(m.process); {
	case held:
		if relied && certain && checker != nil {
			checker.Found("the program relies on buffering, and would deadlock with larger messages\n" + report)
		} else if relied {
			m.config.Warn("check: the program relies on buffering, unless another thread or goroutine would end a wait\n" + report)
		}
		m.ask(0, releaseSends)
		return warnings
	case settings.Deadlock.Get(m.process.Settings()) == "ignore":
		return warnings
	case certain && settings.Deadlock.Get(m.process.Settings()) == "end":
		m.config.End(heading + "\n" + report)
		m.Stop()
		return warnings
	case len(warnings) == mostWarnings || slices.Contains(warnings, report):
		return warnings
	case certain:
		m.config.Warn(heading + "\n" + report)
	default:
		m.config.Warn("possible " + heading + "\n" + report + "\n  The job goes on, since another thread, a goroutine, a timer or a context may yet end a wait.")
	}
	return append(warnings, report)
}
