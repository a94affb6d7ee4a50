// Package dynamic joins jobs that were started apart, and spawns new ones.
//
// However two groups find each other, through a port, a socket or a spawn, their
// leaders end up with a stream. They shake hands over it, and from then
// on the engine carries everything: comm.Bridge acquaints the other ranks.
package dynamic

import (
	"errors"
	"sync"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// resources are what a process must give up when it leaves its job.
type resources struct {
	mu        sync.Mutex
	ports     map[string]*port  // by name
	published map[string]*entry // by service
	launchers []*launcher
	parents   []*comm.Comm // by rank of the process; nil unless the job was spawned
}

func resourcesOf(p *engine.Process) *resources {
	type key struct{}
	return p.Shared(key{}, func() any {
		return &resources{ports: map[string]*port{}, published: map[string]*entry{}}
	}).(*resources)
}

// Close is engine.Process.Close that first withdraws p's names and ports, and
// afterwards waits for the jobs that p has spawned, which cannot outlive it.
// The failure of one that is still connected is an error.
func Close(p *engine.Process) error {
	h := resourcesOf(p)
	h.mu.Lock()
	for _, e := range h.published {
		e.withdraw()
	}
	for _, open := range h.ports {
		open.close()
	}
	clear(h.published)
	clear(h.ports)
	launchers := h.launchers
	h.mu.Unlock()

	closed := p.Close()
	err := closed
	for _, l := range launchers {
		if closed != nil {
			l.kill()
		} else if failure := l.wait(); !p.Survives() && !comm.Disconnected(p, l.job) {
			err = errors.Join(err, failure)
		}
	}
	return err
}

// UniverseSize returns how many ranks p's job should have with all that it
// spawns, or 0 if nothing suggests more than it has.
func UniverseSize(p *engine.Process) int {
	if size := settings.UniverseSize.Get(p.Settings()); size > 0 {
		return size
	}
	m := p.Map()
	host := m.Blocks()[0].Host
	if free := m.Hosts()[host].Cores - m.ProcessesOn(host); free > 0 {
		return m.Ranks() + free
	}
	return 0
}
