package comm

import (
	"maps"
	"slices"
	"sync"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine"
)

// connections counts, for each other job, the communicators that connect a process to it.
type connections struct {
	mu           sync.Mutex
	open         map[placement.Job]int
	disconnected map[placement.Job]bool // one of them has been disconnected
}

func connectionsOf(p *engine.Process) *connections {
	type key struct{}
	return p.Shared(key{}, func() any { return &connections{open: map[placement.Job]int{}, disconnected: map[placement.Job]bool{}} }).(*connections)
}

// OtherJobs returns the members of c that belong to other jobs than c's rank, by job.
func (c *Comm) OtherJobs() map[placement.Job][]placement.Endpoint {
	jobs := map[placement.Job][]placement.Endpoint{}
	for _, g := range slices.Compact([]*group.Group{c.group, c.peers}) {
		if !c.hasOtherJob(g) {
			continue
		}
		for _, e := range g.All() {
			if e.Job() != c.engine.Endpoint().Job() {
				jobs[e.Job()] = append(jobs[e.Job()], e)
			}
		}
	}
	return jobs
}

// A connection follows a communicator that spans jobs.
type connection struct {
	*connections
	jobs []placement.Job
}

// TrackConnection counts c and its duplicates as connections to the other jobs in it, until they are freed. It returns c.
func (c *Comm) TrackConnection() *Comm {
	if c != nil && c.SpansJobs() {
		connection{connectionsOf(c.engine.Process()), slices.Collect(maps.Keys(c.OtherJobs()))}.Duplicated(c)
	}
	return c
}

func (t connection) add(n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, job := range t.jobs {
		t.open[job] += n
	}
}

func (t connection) Duplicated(twin *Comm) {
	if twin.Follow(t) == nil {
		t.add(1)
	}
}

func (t connection) Freed() { t.add(-1) }

func (c *Comm) noteDisconnection() {
	t := connectionsOf(c.engine.Process())
	t.mu.Lock()
	defer t.mu.Unlock()
	for job := range c.OtherJobs() {
		t.disconnected[job] = true
	}
}

// Disconnected reports whether p has disconnected a communicator with another
// job, and has freed the rest. Freeing alone leaves jobs connected.
func Disconnected(p *engine.Process, job placement.Job) bool {
	t := connectionsOf(p)
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.disconnected[job] && t.open[job] == 0
}
