package launch

import (
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/control"
)

// rejoin follows the start of another MPI program in a rank's script.
func (l *launcher) rejoin(m control.Rejoin) {
	if m.World > l.procs.world {
		l.procs.nextWanted = true
		l.checkNextWorld()
	}
}

// checkNextWorld begins the world that is wanted, once no process is left in the last.
func (l *launcher) checkNextWorld() {
	last := l.procs
	if !last.nextWanted || l.ending.killed {
		return
	}
	for ; l.procs.left < len(last.processes); l.procs.left++ {
		if p := last.processes[l.procs.left]; !p.finalized && !p.dead {
			return
		}
	}
	// New states, since timers hold on to the old.
	l.procs = procTable{world: last.world + 1, processes: make([]processState, len(last.processes))}
	next := control.NextWorld{Job: placement.Job(mathrand.Uint32()), Secret: make([]byte, secretSize)}
	rand.Read(next.Secret)
	l.root.Deliver(next)
	l.survival.beginWorld()
	for i, p := range last.processes {
		l.procs.processes[i] = processState{exited: p.exited, dead: p.dead}
		if p.dead {
			l.failLookups(i, l.name(i)+" has died")
			l.settle(i)
		} else if p.exited {
			l.noteNeverJoined(i)
		}
	}
}

func (l *launcher) noteNeverJoined(process int) {
	if l.procs.neverJoined != nil {
		return
	}
	what := " exited with status 0 without joining the job, which other ranks have joined"
	if l.procs.world > 0 {
		what = fmt.Sprintf(" has exited, but other ranks have started MPI program number %d, which needs all ranks; to run it by itself, set %s=1",
			l.procs.world+1, control.AloneVariable)
	}
	l.procs.neverJoined = &failure{1, l.name(process) + what}
	l.checkAllJoin()
}
