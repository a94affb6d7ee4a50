// Package check finds the mistakes of an MPI program that need not show at once:
// it is "navette run --check". Each finding names both sides' source lines.
package check

import (
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/engine"
)

// A Checker checks the ranks of one process.
type Checker struct {
	process *engine.Process
	report  func(finding string)
	stop    chan struct{}

	// Under the engine's lock:
	finalizers map[*engine.Rank]source.Call
	open       map[*engine.Request]*operation // that no wait or test has found complete
	loans      map[*engine.Request]*loan      // likewise
	relaxed    map[source.Call]bool           // sends that are no longer held

	mu         sync.Mutex // taken after the engine's lock
	reported   map[findingKey]bool
	statements map[pairing]waiting
	excused    map[engine.Context]bool // communicators whose collectives a context has interrupted
	debts      map[any]debt
}

// A findingKey is what findings share that are reported only once.
type findingKey struct{ problem, one, other string }

// Start checks p if its settings say so, and otherwise returns nil. No rank may have begun.
// Report gets each finding, and must not call the engine.
func Start(p *engine.Process, report func(finding string)) *Checker {
	if !settings.Check.Get(p.Settings()) {
		return nil
	}
	c := &Checker{
		process: p, report: report, stop: make(chan struct{}),
		open: map[*engine.Request]*operation{}, loans: map[*engine.Request]*loan{},
		finalizers: map[*engine.Rank]source.Call{}, relaxed: map[source.Call]bool{},
		reported: map[findingKey]bool{}, statements: map[pairing]waiting{}, excused: map[engine.Context]bool{}, debts: map[any]debt{},
	}
	p.Audit(c)
	p.HandleOOB(engine.CheckTopic, c.read)
	if p.Model() == nil {
		go c.releaseOverdue(max(settings.DeadlockAfter.Get(p.Settings()), time.Millisecond))
	}
	return c
}

// Of returns p's checker, or nil.
func Of(p *engine.Process) *Checker {
	c, _ := p.Auditor().(*Checker)
	return c
}

// releaseOverdue keeps a program going that a held send stops without quiescence:
// one that tests for the send, or whose receiver waits for the sender outside MPI.
// It leaves the monitor ample time to find the job quiescent first.
func (c *Checker) releaseOverdue(period time.Duration) {
	for {
		select {
		case <-c.stop:
			return
		case <-time.After(period):
			c.process.ReleaseSends(func(send engine.Audited, waited bool) bool {
				held := c.process.Now() - send.(*operation).began
				return held >= 3*period+10*time.Second || held >= 3*period && !waited
			})
		}
	}
}

// ReleaseSends lets all held sends complete. It does nothing on nil.
func (c *Checker) ReleaseSends() {
	if c != nil {
		c.process.ReleaseSends(func(engine.Audited, bool) bool { return true })
	}
}

// Finish follows the process's Close, and returns an error if anything was found. It does nothing on nil.
func (c *Checker) Finish(closedWell bool) error {
	if c == nil {
		return nil
	}
	close(c.stop)
	if closedWell {
		c.reportUnanswered()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.reported) == 0 {
		return nil
	}
	return fault.New(fault.Other, "--check has found mistakes: see above")
}

// Found reports a finding that was made elsewhere.
func (c *Checker) Found(finding string) { c.once(findingKey{problem: finding}, finding) }

func (c *Checker) once(l findingKey, finding string) {
	c.mu.Lock()
	repeated := c.reported[l]
	c.reported[l] = true
	c.mu.Unlock()
	if !repeated {
		c.report("check: " + finding)
	}
}

// A Side is a rank's call.
type Side struct {
	Rank        int
	Name, Place string
	There       string `json:",omitempty"` // as "rank 1 of communicator "rows"", if that says more
}

// sideOf describes a call on the communicator of a scope, which may be nil.
func sideOf(r *engine.Rank, call source.Call, scope *engine.Scope) Side {
	const longest = 500 // so that a stamp fits in a frame
	place := call.Place()
	s := Side{Rank: r.Endpoint().Rank(), Name: call.Name, Place: place[max(len(place)-longest, 0):]}
	if label, rank := scope.Locate(r.Endpoint()); label != "" {
		s.There = fmt.Sprintf("rank %d of %s", rank, label)
	}
	return s
}

func (s Side) String() string {
	who := fmt.Sprint("rank ", s.Rank)
	if s.There != "" {
		who = fmt.Sprintf("%s (world rank %d)", s.There, s.Rank)
	}
	switch {
	case s.Name == "":
		return who + ", at the end of its function"
	case s.Place == "":
		return who + ", in " + s.Name
	}
	return who + ", in " + s.Name + " at " + s.Place
}

// found reports a problem between two calls, and what each of them does.
func (c *Checker) found(problem string, one Side, does string, other Side, otherDoes string) {
	c.once(findingKey{problem, one.Name + one.Place, other.Name + other.Place}, fmt.Sprintf("%s\n  %s, %s\n  %s, %s", problem, one, does, other, otherDoes))
}

func encode(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}
