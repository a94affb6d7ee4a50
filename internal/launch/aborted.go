package launch

import (
	"fmt"

	"github.com/navette-mpi/navette/internal/boot/control"
)

// aborted ends the processes of one communicator, and lets the others live.
func (l *launcher) aborted(m control.Aborted) {
	own := int(l.world.ProcessOf(m.Rank).Index)
	l.lose(own, failure{m.Status, fmt.Sprintf("%s: %s", l.name(own), m.Message)})
	for _, process := range m.Processes {
		if p := &l.roll.processes[process]; !p.exited && !p.finalized && !l.survival.released {
			l.lose(process, failure{m.Status, fmt.Sprintf("%s was aborted by rank %d", l.name(process), m.Rank)})
		}
	}
}
