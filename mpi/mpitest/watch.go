package mpitest

import (
	"context"
	"crypto/rand"
	"runtime/pprof"

	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/diag/monitor"
)

// watching is what looks out for a deadlock, and for mistakes if the setting "check" is on.
type watching struct {
	monitors []*monitor.Monitor
	checkers []*check.Checker
	labels   context.Context // which the ranks' goroutines pass on to those that they start
	name     string
}

const labelKey = "mpitest"

func (r *run) watch() {
	r.name = rand.Text()
	r.labels = pprof.WithLabels(context.Background(), pprof.Labels(labelKey, r.name))
	for i, p := range r.job.Processes {
		p.ReportUnwaited()
		r.checkers = append(r.checkers, check.Start(p, func(finding string) { r.report(r.t.Error, "mpitest: "+finding) }))
		config := monitor.Config{Activity: func() monitor.Activity { return monitor.Blocked }}
		if i == 0 { // it answers for all, since they are one program
			config = monitor.Config{Activity: r.activity, Warn: func(text string) { r.report(r.t.Log, "mpitest: "+text) }, End: r.deadlocked, ForAll: true}
		}
		r.monitors = append(r.monitors, monitor.Start(p, config))
	}
}

func (r *run) activity() monitor.Activity {
	activity, ranks := monitor.Goroutines(labelKey, r.name)
	r.mu.Lock()
	defer r.mu.Unlock()
	if ranks < len(r.live) { // one has replaced its labels, so its helpers cannot be told from other tests'
		return max(activity, monitor.Uncertain)
	}
	return activity
}

func (r *run) deadlocked(text string) {
	r.report(r.t.Error, "mpitest: "+text)
	r.stop()
}

// stopWatching follows the job's Close.
func (r *run) stopWatching(closedWell bool) {
	for _, c := range r.checkers {
		_ = c.Finish(closedWell) // each finding has failed the test
	}
	for _, p := range r.job.Processes {
		if err := p.Unwaited(); closedWell && err != nil {
			r.report(r.t.Error, "mpitest: "+err.Error())
		}
	}
	for _, m := range r.monitors {
		m.Stop()
	}
}
