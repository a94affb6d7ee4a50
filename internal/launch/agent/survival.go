package agent

import "github.com/navette-mpi/navette/internal/boot/control"

// announce passes the launcher's word to all processes, those that have yet to join too.
func (a *Agent) announce(m control.Message) {
	a.broadcast(m)
	a.announced = append(a.announced, m)
	if died, ok := m.(control.Died); ok && died.Ended {
		if p := a.process(died.Process); p != nil && p.exit == nil {
			p.kill()
		}
	}
	for _, p := range a.processes {
		if p.member != nil {
			p.member.send(m)
		}
	}
}
