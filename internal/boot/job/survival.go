package job

import (
	"fmt"
	"os"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/bootstrap"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/engine"
)

func setFailureDetector(config *engine.Config, m bootstrap.Membership) error {
	switch {
	case m.FailureDetector != nil && config.Model != nil:
		return fault.New(fault.Arg, "a modelled job cannot outlive its ranks: drop --survive or --model")
	case m.FailureDetector != nil:
		config.FailureDetector = m.FailureDetector
	case settings.Survive.Get(config.Settings) && m.Map.Processes() > 1:
		return fault.New(fault.Arg, "%s is set, but only a job started by navette run --survive can outlive its ranks", settings.Survive.Variable())
	}
	return nil
}

func (j *Job) followFailureDetector() {
	if detector := j.session.Membership().FailureDetector; detector != nil {
		detector.Listen(func(m control.Message) {
			if died, ok := m.(control.Died); ok {
				j.Process.ReportDeath(j.Process.Self().Job.Endpoint(died.First), died.Ranks, died.Ended, died.Reason)
			} else {
				j.Process.Release()
			}
		})
	}
}

// Crash is Fail for a rank that has died against its will. If the job outlives its
// ranks it ends that one alone, and returns if the process has others.
func (j *Job) Crash(r *engine.Rank, status int, err error) {
	rank, detector := r.Endpoint().Rank(), j.session.Membership().FailureDetector
	if detector == nil {
		j.Fail(rank, status, err)
	}
	detector.Crashed(bootstrap.Failure{Rank: rank, Status: status, Message: err.Error()})
	if j.Process.Ranks() == 1 {
		j.saveAll()
		os.Exit(status)
	}
	j.Process.ReportDeath(r.Endpoint(), 1, false, fmt.Sprintf("world rank %d has crashed", rank))
}

// localDetector is that of a Local, whose processes never die.
type localDetector struct {
	job     *Local
	mu      sync.Mutex
	closing int
}

func (d *localDetector) Suspect(peer placement.Process, cause error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closing < len(d.job.Processes) {
		d.job.Fail(fmt.Errorf("process %d cannot be reached: %w", peer.Index, cause))
	}
}

func (d *localDetector) Closing([]int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closing++; d.closing == len(d.job.Processes) {
		for _, p := range d.job.Processes {
			p.Release()
		}
	}
}

// Kill makes a rank dead, in its own process first. The job must have the setting survive.
func (l *Local) Kill(rank int, reason string) {
	victim := l.Ranks[rank]
	victim.Process().ReportDeath(victim.Endpoint(), 1, false, reason)
	for _, p := range l.Processes {
		p.ReportDeath(victim.Endpoint(), 1, false, reason)
	}
}
