// Package agent runs a job's processes on one host, and the agents of the hosts
// below it in the tree. The root agent lives inside the launcher; the others
// are started through ssh or srun, whose standard streams carry the link.
package agent

import (
	"fmt"
	"net"
	"os"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/cpus"
	"github.com/navette-mpi/navette/internal/launch/serial"
	"github.com/navette-mpi/navette/internal/launch/takeover"
)

// Agent is one node of the tree. All its state belongs to its loop.
type Agent struct {
	loop *serial.Loop
	up   func(control.Message)
	env  []string // that processes start from
	root bool

	setup     control.Setup
	topology  cpus.Topology
	children  []*child
	siteTrees []*siteTree
	store     map[control.Key]*entry
	cards     *cardExchange

	start       *control.Start
	world       *placement.Map  // nil where no process runs
	programs    map[int]string  // executables, by program
	shipped     string          // directory of those that came from the launcher
	goPrograms  map[string]bool // see usesPackageMPI
	libraries   takeover.Libraries
	noLibraries error // why there are none
	terminals   int   // that it may still open
	listener    net.Listener
	stub        net.Listener // the stub PMI server; nil if there is none
	token       string
	processes   []*process // in order of index
	localRanks  int
	announced   []control.Message

	terminating bool // the processes have been asked to end
	killed      bool
	done        bool
}

// StartRoot returns the launcher's own agent. Its processes start from env, and
// its messages go to up, which must not block.
func StartRoot(env []string, up func(control.Message)) *Agent {
	a := newAgent(env, up)
	a.root = true
	return a
}

func newAgent(env []string, up func(control.Message)) *Agent {
	return &Agent{loop: serial.Start(), up: up, env: env, store: map[control.Key]*entry{}, cards: newCardExchange(), programs: map[int]string{}}
}

// Deliver hands the agent a message from its parent. It does not block.
func (a *Agent) Deliver(m control.Message) { a.post(func() { a.fromParent(m) }) }

// Close kills what still runs, removes the agent's files and stops it.
func (a *Agent) Close() {
	var children []*child
	a.loop.Post(func() {
		for _, p := range a.processes {
			p.kill()
		}
		for _, c := range a.children {
			c.hangUp()
		}
		for _, listener := range []net.Listener{a.listener, a.stub} {
			if listener != nil {
				listener.Close()
			}
		}
		if a.shipped != "" {
			os.RemoveAll(a.shipped)
		}
		children = a.children
		a.loop.Stop()
	})
	<-a.loop.Stopped()
	deadline := time.Now().Add(settleTime)
	for _, c := range children {
		c.await(deadline)
	}
}

// post runs f on the loop, and then sees whether the agent's work is over.
func (a *Agent) post(f func()) {
	a.loop.Post(func() {
		f()
		a.checkDone()
	})
}

func (a *Agent) after(d time.Duration, f func()) { time.AfterFunc(d, func() { a.post(f) }) }

func (a *Agent) fromParent(m control.Message) {
	switch m := m.(type) {
	case control.Setup:
		a.setUp(m)
	case control.Start:
		a.broadcast(m)
		a.prepare(m)
	case control.Spawn:
		a.broadcast(m)
		a.spawnAll(m)
	case control.Signal:
		a.broadcast(m)
		a.signal(m.Name)
	case control.Kill:
		a.broadcast(m)
		a.kill()
	case control.Died, control.Released:
		a.announce(m)
	case control.NextWorld:
		a.nextWorld(m)
	case control.Put:
		a.put(m)
	case control.Cards:
		a.keepCards(cardBatch{Cards: m})
	case control.Routed:
		a.route(m)
	case control.Input:
		if p := a.process(a.start.Input); p != nil {
			a.feed(p, m.Data)
		}
	case control.Printed:
		a.process(m.Stream.Process).stream(m.Stream.Stderr).printed <- struct{}{}
	}
}

// fromBelow takes a message from a process or from a child.
func (a *Agent) fromBelow(m control.Message, from *link) {
	switch m := m.(type) {
	case control.Get:
		a.get(m.Key, func(answer control.Put) { from.send(answer) })
	case control.Put:
		a.publish(m)
	case control.Follow:
		a.addFollower(m.Host, from)
	case control.Cards:
		a.keepCards(cardBatch{m, from})
		a.up(m)
	case control.Overdue:
		a.reportOverdue(m)
	default:
		a.up(m)
	}
}

func (a *Agent) setUp(setup control.Setup) {
	a.setup = setup
	a.startChildren()
	if setup.Self.Host < 0 {
		return
	}
	cores, err := a.findCores()
	if err != nil {
		a.fail(1, err)
		return
	}
	a.up(control.Ready{Host: setup.Self.Host, Cores: cores})
}

func (a *Agent) broadcast(m control.Message) {
	for _, c := range a.children {
		c.send(m)
	}
	for _, tree := range a.siteTrees {
		tree.send(m)
	}
}

func (a *Agent) route(m control.Routed) {
	if m.Host == a.setup.Self.Host {
		a.fromParent(m.Message)
	}
	for _, c := range a.children {
		if c.reaches(m.Host) {
			c.send(m)
		}
	}
	for _, tree := range a.siteTrees {
		if tree.reaches(m.Host) {
			tree.send(m)
		}
	}
}

func (a *Agent) signal(name string) {
	if name == "SIGINT" {
		a.interrupt()
		return
	}
	a.terminating = a.terminating || name == "SIGTERM"
	for _, p := range a.processes {
		p.signal(name)
	}
}

func (a *Agent) kill() {
	a.killed = true
	for _, p := range a.processes {
		if p.failed {
			a.after(settleTime, p.kill) // it is on its way out, and may have more to write
		} else {
			p.kill()
		}
	}
	for _, c := range a.children {
		c.shortenTimeout()
	}
}

func (a *Agent) fail(status int, err error) {
	a.up(control.HostFailed{Status: status, Message: fmt.Sprintf("on %s: %v", a.setup.Self.Place(), err)})
}

func (a *Agent) checkDone() {
	busy := func(p *process) bool { return !p.finished() }
	linked := func(c *child) bool { return !c.gone }
	if a.done || a.start == nil && !a.killed || slices.ContainsFunc(a.processes, busy) || slices.ContainsFunc(a.children, linked) ||
		slices.ContainsFunc(a.siteTrees, (*siteTree).running) {
		return
	}
	a.done = true
	a.up(control.Done{})
}
