package launch

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
)

// lateNotice is how long ranks wait for one that has not joined before the user is told.
const lateNotice = 10 * time.Second

// procTable is how far each process has come.
type procTable struct {
	processes   []processState
	anyJoined   bool
	neverJoined *failure // the first process that exited well without joining
	warned      bool

	world      int // counts the MPI programs of the ranks' scripts
	nextWanted bool
	left       int // all processes below this have left the world
}

type processState struct {
	joined, published, finalized, failed, exited bool
	dead, settled                                bool // see survival
}

func (l *launcher) name(process int) string { return l.world.Describe(l.world.Process(process)) }

func (l *launcher) hostOf(process int) int { return l.world.BlockOf(l.world.Process(process)).Host }

func (l *launcher) rankFailure(process, rank, status int, message string) failure {
	return failure{status, fmt.Sprintf("rank %d on %s: %s", rank, l.hosts[l.hostOf(process)], strings.TrimRight(message, "\n"))}
}

func (l *launcher) joined(process int) {
	l.procs.processes[process].joined, l.procs.anyJoined = true, true
	l.checkAllJoin()
}

// checkAllJoin fails a job that some join and others skip, in either order.
// One that nobody joins, such as hostname, is no MPI job and needs no Finalize.
func (l *launcher) checkAllJoin() {
	if l.procs.anyJoined && l.procs.neverJoined != nil {
		l.fail(*l.procs.neverJoined)
	}
}

func (l *launcher) finalized(process int) {
	p := &l.procs.processes[process]
	p.finalized = true
	if !p.published {
		l.failLookups(process, l.name(process)+" has finalized without publishing its addresses")
	}
	l.checkNextWorld()
}

// failLookups answers all who ask, now or later, for a card that will not come.
func (l *launcher) failLookups(process int, reason string) {
	denial := control.Put{Key: control.Key{Kind: control.Card, Index: process}, Error: reason}
	l.root.Deliver(control.Cards{Host: l.hostOf(process), Values: []control.Put{denial}})
}

// awaited bounds the wait for a card. The root agent answers when it comes.
func (l *launcher) awaited(process int) {
	p := &l.procs.processes[process]
	l.loop.After(lateNotice, func() {
		if !p.published && !p.finalized && !p.dead && !l.procs.warned && !l.ending.killed {
			l.procs.warned = true
			l.printer.Say(fmt.Sprintf("%s has not joined the job, and others have waited %v for it", l.name(process), lateNotice))
		}
	})
	if limit := settings.JoinTimeout.Get(l.job.Settings); limit > 0 {
		l.loop.After(limit, func() {
			if !p.published && !p.finalized && !p.dead {
				l.fail(failure{1, fmt.Sprintf("%s has not joined the job, and others have waited %v for it (see --join-timeout)", l.name(process), limit)})
			}
		})
	}
}

func (l *launcher) rankFailed(m control.Failed) {
	if l.procs.processes[m.Process].dead { // it has met another death before it could be killed
		return
	}
	l.procs.processes[m.Process].failed = true
	f := l.rankFailure(m.Process, m.Rank, m.Status, m.Message)
	if m.Rank < 0 { // of the whole job
		f.message = m.Message
	}
	if f.status < 1 || f.status > 255 {
		f.status = 1
	}
	if m.Secondary {
		l.failSecondary(f)
	} else {
		l.fail(f)
	}
}

func (l *launcher) exited(m control.Exited) {
	p, name := &l.procs.processes[m.Process], l.name(m.Process)
	p.exited = true
	switch {
	case p.failed, p.dead: // the reason is known
	case m.Status != 0 && p.finalized:
		l.failLate(failure{m.Status, name + describeExit(m)})
	case m.Status != 0:
		l.processLost(m.Process, failure{m.Status, name + describeExit(m)})
	case m.Wrapped:
		l.processLost(m.Process, failure{1, name + " ended without finalizing, under a wrapper that still runs"})
	case p.joined && !p.finalized:
		l.processLost(m.Process, failure{1, name + " exited with status 0 without finalizing"})
	case !p.joined:
		l.noteNeverJoined(m.Process)
	}
}

func describeExit(m control.Exited) string {
	if m.Signal != "" {
		return " was killed by " + m.Signal
	}
	return fmt.Sprintf(" exited with status %d", m.Status)
}

// running lists the first few runs of ranks that have not exited.
func (l *launcher) running() string {
	const shown = 8
	var runs []string
	processes := l.procs.processes
	for i := 0; i < len(processes); i++ {
		if processes[i].exited {
			continue
		}
		if len(runs) == shown {
			return strings.Join(runs, ",") + " and more"
		}
		first, _ := l.world.RanksOf(l.world.Process(i))
		for i+1 < len(processes) && !processes[i+1].exited {
			i++
		}
		last, count := l.world.RanksOf(l.world.Process(i))
		runs = append(runs, rankRange(first, last+count-first))
	}
	return strings.Join(runs, ",")
}

// noteExit keeps a status for listExits.
func (l *launcher) noteExit(m control.Exited) {
	if l.job.ExitCodes && !m.Wrapped {
		if l.exits == nil {
			l.exits = map[int]int{}
		}
		l.exits[m.Process] = m.Status
	}
}

// listExits prints the statuses host by host, if that was asked for.
func (l *launcher) listExits() {
	if l.exits == nil {
		return
	}
	lists := make([][]string, len(l.hosts))
	for index := range l.world.Processes() {
		status, known := l.exits[index]
		host := l.hostOf(index)
		lists[host] = append(lists[host], map[bool]string{false: "?", true: strconv.Itoa(status)}[known])
	}
	line := "exit codes:"
	for host, list := range lists {
		line += fmt.Sprintf(" [%s] %s", l.hosts[host].Name, strings.Join(list, ","))
	}
	l.printer.Say(line)
}
