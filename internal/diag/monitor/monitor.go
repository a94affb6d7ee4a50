// Package monitor watches a whole job from within. It finds deadlocks, and
// gathers the job's state for whoever asks.
//
// The processes form a tree, and pass questions down it and answers up it in
// out-of-band messages, so the launcher does not matter. Only process 0 keeps a
// timer, and it asks the others only while its own ranks are quiescent.
package monitor

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/diag/hang"
	"github.com/navette-mpi/navette/internal/engine"
)

// Activity is what a program's threads do, in a process whose ranks all wait.
type Activity uint8

// The activities, from the least.
const (
	Blocked   Activity = iota // every thread that may call MPI waits in it
	Uncertain                 // some other thread, or a timer, may yet call MPI
	Busy                      // a rank computes or sleeps, while another of its threads waits
)

// Config is what a monitor needs of its program. Only the first live process warns or ends.
type Config struct {
	Activity  func() Activity
	Warn, End func(report string)
	// ForAll says that Activity answers for other processes too, and so counts when this one's ranks have finalized.
	ForAll bool
}

// A Monitor is one process's part.
type Monitor struct {
	process *engine.Process
	config  Config
	ctx     context.Context
	cancel  context.CancelFunc

	examining sync.Mutex // held while the engine is examined, which an inquiry unsettles
	lastID    atomic.Uint64
	asked     sync.Map // of chan *answer, by the question's id
}

// Start has p answer questions, and look for deadlocks if it is the first process
// that lives. A modelled machine finds its own.
func Start(p *engine.Process, config Config) *Monitor {
	m := &Monitor{process: p, config: config}
	m.ctx, m.cancel = context.WithCancel(context.Background())
	p.HandleOOB(engine.MonitorTopic, m.read)
	if (p.Self().Index == 0 || p.Survives()) && p.Model() == nil && (settings.Deadlock.Get(p.Settings()) != "ignore" || check.Of(p) != nil) {
		go m.watch()
	}
	return m
}

// Stop ends m's goroutines soon.
func (m *Monitor) Stop() { m.cancel() }

// Status returns the state of the whole job. Processes that do not answer are marked so.
func (m *Monitor) Status() *hang.Snapshot {
	return m.ask(0, askStatus).Snapshot
}
