package launch

import (
	"fmt"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
)

// With --survive the launcher is the one judge of who is dead. It tells all
// processes, in one order, and what it says it makes true.

type survival struct {
	first    *failure     // the first death
	crashed  map[int]bool // ranks whose processes live
	dead     int          // ranks
	settled  int          // processes that are closing or dead
	released bool

	broken    brokenLinks
	unnoticed []death
}

// A death is of ranks that have died together.
type death struct {
	ranks  []int
	status int
}

func (l *launcher) survives() bool { return settings.Survive.Get(l.job.Settings) }

// outlives reports whether the job would go on after a death now.
func (l *launcher) outlives() bool {
	e := &l.ending
	return l.survives() && l.started && !e.killed && !e.interrupted && !e.terminating && e.secondary == nil
}

// processLost follows the end of a process that has not finalized.
func (l *launcher) processLost(process int, f failure) {
	switch p := &l.procs.processes[process]; {
	case p.dead:
	case l.outlives():
		l.declareDead(process, f)
	case l.survives() && l.ending.secondary != nil && !l.ending.killed:
		// A survivor has met this death before the launcher did, and has not recovered.
		l.printer.Say(f.message)
		l.fail(*l.ending.secondary)
	default:
		l.fail(f)
	}
}

func (l *launcher) declareDead(process int, f failure) {
	s, p := &l.survival, &l.procs.processes[process]
	p.dead = true
	if !p.published {
		l.failLookups(process, f.message)
	}
	first, ranks := l.world.RanksOf(l.world.Process(process))
	var alive []int
	for rank := first; rank < first+ranks; rank++ {
		if !s.crashed[rank] {
			alive = append(alive, rank)
		}
		delete(s.crashed, rank)
	}
	l.root.Deliver(control.Died{Process: process, First: first, Ranks: ranks, Ended: true, Reason: f.message})
	if len(alive) > 0 {
		l.reportDeath(alive, f)
	}
	l.settle(process)
	l.checkNextWorld()
}

// beginWorld revives the ranks whose processes have outlived them.
func (s *survival) beginWorld() {
	s.dead -= len(s.crashed)
	s.crashed, s.broken, s.settled, s.released = nil, nil, 0, false
}

// reportDeath tells the user, and fails the job if no rank is left.
func (l *launcher) reportDeath(ranks []int, f failure) {
	s := &l.survival
	if s.first == nil {
		s.first = &f
	}
	l.printer.Say(f.message)
	s.unnoticed = append(s.unnoticed, death{ranks, f.status})
	if s.dead += len(ranks); s.dead == l.world.Ranks() {
		l.fail(failure{s.first.status, "no rank has survived"})
	}
}

func (l *launcher) settle(process int) {
	s, p := &l.survival, &l.procs.processes[process]
	if p.settled {
		return
	}
	p.settled = true
	if s.settled++; s.settled == len(l.procs.processes) {
		s.released = true
		l.root.Deliver(control.Released{})
	}
}

func (l *launcher) crashed(m control.Crashed) {
	f := l.rankFailure(m.Process, m.Rank, m.Status, m.Message)
	switch s := &l.survival; {
	case l.procs.processes[m.Process].dead:
	case l.outlives():
		if s.crashed == nil {
			s.crashed = map[int]bool{}
		}
		s.crashed[m.Rank] = true
		reason, _, _ := strings.Cut(f.message, "\n")
		l.root.Deliver(control.Died{Process: m.Process, First: m.Rank, Ranks: 1, Reason: reason})
		l.reportDeath([]int{m.Rank}, f)
	default:
		l.fail(f)
	}
}

func (l *launcher) hostFailed(m control.HostFailed) {
	if len(m.Lost) == 0 || !l.outlives() {
		l.fail(failure{m.Status, m.Message})
		return
	}
	l.printer.Say(m.Message)
	for process := range l.procs.processes {
		if p := &l.procs.processes[process]; !p.exited && slices.Contains(m.Lost, l.hostOf(process)) {
			p.exited = true
			l.processLost(process, failure{m.Status, l.name(process) + " was lost with its host"})
		}
	}
}

// closing takes a process's word on the deaths that its program was told of.
func (l *launcher) closing(m control.Closing) {
	slices.Sort(m.Noticed)
	l.survival.unnoticed = slices.DeleteFunc(l.survival.unnoticed, func(d death) bool {
		return slices.ContainsFunc(d.ranks, func(rank int) bool {
			_, found := slices.BinarySearch(m.Noticed, rank)
			return found
		})
	})
	l.settle(m.Process)
}

// checkRecovery fails a job in which a rank has died unknown to all that have
// finalized: nobody can have made up for its work.
func (l *launcher) checkRecovery() {
	switch s := &l.survival; {
	case s.first == nil || l.ending.cause != nil || l.ending.secondary != nil:
	case len(s.unnoticed) > 0:
		d := s.unnoticed[0]
		l.ending.cause = &failure{d.status, fmt.Sprintf("rank %d has died, and no survivor has dealt with that", d.ranks[0])}
	case s.dead > 0:
		l.printer.Say(fmt.Sprintf("the job has finished without %d of its %d ranks", s.dead, l.world.Ranks()))
	}
}

// aborted ends the processes of one communicator, and lets the others live.
func (l *launcher) aborted(m control.Aborted) {
	own := int(l.world.ProcessOf(m.Rank).Index)
	l.processLost(own, failure{m.Status, fmt.Sprintf("%s: %s", l.name(own), m.Message)})
	for _, process := range m.Processes {
		if p := &l.procs.processes[process]; !p.exited && !p.finalized && !l.survival.released {
			l.processLost(process, failure{m.Status, fmt.Sprintf("%s was aborted by rank %d", l.name(process), m.Rank)})
		}
	}
}
