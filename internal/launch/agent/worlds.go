package agent

import (
	"maps"
	"slices"

	"github.com/navette-mpi/navette/internal/boot/control"
)

// awaitWorld keeps the next program of a rank's script until the launcher begins its world.
func (p *process) awaitWorld(next *caller) {
	p.next = next
	p.agent.up(control.Rejoin{World: p.agent.start.Welcome.World + 1})
}

func (a *Agent) nextWorld(m control.NextWorld) {
	a.broadcast(m)
	welcome := &a.start.Welcome
	welcome.World, welcome.Job, welcome.Secret = welcome.World+1, m.Job, m.Secret
	maps.DeleteFunc(a.store, func(key control.Key, _ *entry) bool { return key.Kind == control.Card })
	a.announced = slices.DeleteFunc(a.announced, func(m control.Message) bool {
		died, _ := m.(control.Died)
		return !died.Ended
	})
	for _, p := range a.processes {
		next := p.next
		if p.joined, p.finalized, p.next = false, false, nil; next != nil {
			a.admit(p.index, next)
		}
	}
}
