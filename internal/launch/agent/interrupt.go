package agent

import (
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
)

// After SIGINT a program that handles it has the grace period, even if its
// wrapper has died of it. Those that ignore it, such as a script's background
// jobs, are killed as soon as they are all that is left of their rank.

const (
	interruptPoll = 100 * time.Millisecond
	interruptBit  = 1 << (2 - 1)
)

// interrupt notes who ignores the signal before it sends it, since a handler may well ignore the next.
func (a *Agent) interrupt() {
	a.terminating = true
	ignoring, groups := map[taskID]bool{}, map[taskID]int{}
	for _, t := range readTasks() {
		ignoring[t.id], groups[t.id] = t.ignored&interruptBit != 0, t.group
	}
	for _, p := range a.processes {
		p.signal("SIGINT")
		if group, known := groups[p.lastMember]; known && p.member != nil && group != p.group.id() {
			p.member.send(control.Signal{Name: "SIGINT"}) // its wrapper has moved it
		}
	}
	a.watchInterrupted(slices.Clone(a.processes), ignoring)
}

func (a *Agent) watchInterrupted(running []*process, ignoring map[taskID]bool) {
	if len(running) == 0 {
		return
	}
	a.after(interruptPoll, func() {
		groups, heeding := map[int]bool{}, map[taskID]bool{}
		for _, t := range readTasks() {
			if !ignoring[t.id] {
				groups[t.group], heeding[t.id] = true, true
			}
		}
		a.watchInterrupted(slices.DeleteFunc(running, func(p *process) bool {
			if known := len(ignoring) > 0; known && p.group != nil && !groups[p.group.id()] && !heeding[p.lastMember] {
				p.kill()
			}
			if p.killed {
				a.up(control.Stopped{})
			}
			return p.killed
		}), ignoring)
	})
}
