package comm

import (
	"maps"
	"slices"
	"sync"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine"
)

// ties counts, for each other job, the communicators that connect a process to it.
type ties struct {
	mu     sync.Mutex
	open   map[placement.Job]int
	parted map[placement.Job]bool // one of them has been disconnected
}

func tiesOf(p *engine.Process) *ties {
	type key struct{}
	return p.Shared(key{}, func() any { return &ties{open: map[placement.Job]int{}, parted: map[placement.Job]bool{}} }).(*ties)
}

// OtherJobs returns the members of c that belong to other jobs than c's rank, by job.
func (c *Comm) OtherJobs() map[placement.Job][]placement.Endpoint {
	jobs := map[placement.Job][]placement.Endpoint{}
	for _, g := range slices.Compact([]*group.Group{c.group, c.peers}) {
		if !c.abroad(g) {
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

// A tie follows a communicator that spans jobs.
type tie struct {
	*ties
	jobs []placement.Job
}

// Tie counts c and its duplicates as connections to the other jobs in it, until they are freed. It returns c.
func (c *Comm) Tie() *Comm {
	if c != nil && c.SpansJobs() {
		tie{tiesOf(c.engine.Process()), slices.Collect(maps.Keys(c.OtherJobs()))}.Duplicated(c)
	}
	return c
}

func (t tie) add(n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, job := range t.jobs {
		t.open[job] += n
	}
}

func (t tie) Duplicated(twin *Comm) {
	if twin.Follow(t) == nil {
		t.add(1)
	}
}

func (t tie) Freed() { t.add(-1) }

func (c *Comm) noteDisconnection() {
	t := tiesOf(c.engine.Process())
	t.mu.Lock()
	defer t.mu.Unlock()
	for job := range c.OtherJobs() {
		t.parted[job] = true
	}
}

// Disconnected reports whether p has disconnected a communicator with another
// job, and has freed the rest. Freeing alone leaves jobs connected.
func Disconnected(p *engine.Process, job placement.Job) bool {
	t := tiesOf(p)
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.parted[job] && t.open[job] == 0
}
