package agent

import (
	"os"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/cpus"
)

// settleTime is how long one sign of an ending waits for the others.
const settleTime = 500 * time.Millisecond

// process is one process of the job. What the agent starts, the leader of a
// process group, may be a wrapper around the member that joins.
type process struct {
	agent                       *Agent
	name                        string
	index, program              int
	firstRank, ranks, localRank int
	place                       cpus.Set

	group          *group // nil until started
	stdin          *os.File
	stdout, stderr *stream
	openStreams    int
	member         *link    // while connected
	lastMember     taskID   // known on Linux
	next           *client  // a program that waits for the next world
	early          []string // signals that came before the start

	joined, finalized, failed bool
	exit                      *control.Exited // of the leader
	reported                  bool            // the launcher knows that it is over
	killed                    bool
}

func (p *process) run(stdout, stderr source) {
	a := p.agent
	p.stdout, p.stderr = p.forward(stdout, false), p.forward(stderr, true)
	if p.stdin != nil {
		a.up(control.InputTaken{})
	}
	go func() {
		status, signal := p.group.wait()
		a.post(func() { p.leaderExited(status, signal) })
	}()
	for _, name := range p.early {
		p.signal(name)
	}
}

func (p *process) stream(stderr bool) *stream {
	if stderr {
		return p.stderr
	}
	return p.stdout
}

func (p *process) leaderExited(status int, signal string) {
	p.exit = &control.Exited{Process: p.index, Status: status, Signal: signal}
	if p.member == nil {
		p.ended()
	} else if status != 0 {
		// Either the member's last messages are still on their way, or it has outlived its wrapper.
		p.agent.after(settleTime, func() { p.report(*p.exit) })
	}
}

func (p *process) memberLeft() {
	p.member.close()
	p.member = nil
	if p.exit != nil {
		p.ended()
	} else if !p.finalized {
		p.agent.after(settleTime, func() { p.report(control.Exited{Process: p.index, Wrapped: true}) })
	}
}

// ended gives what the process has left behind, such as a tee, a moment to finish.
func (p *process) ended() {
	p.report(*p.exit)
	p.agent.after(2*settleTime, func() {
		if !p.agent.terminating && p.member == nil {
			p.kill()
		}
	})
	p.killLeftovers()
}

// killLeftovers kills what remains of the group once nothing more can be heard from it.
func (p *process) killLeftovers() {
	if p.exit != nil && p.member == nil && p.openStreams == 0 {
		p.kill()
	}
}

func (p *process) report(exit control.Exited) {
	if !p.reported {
		p.reported = true
		p.agent.sendCards()
		p.agent.up(exit)
	}
}

// signal reaches the program once. A wrapper would die of a signal that the
// program handles, so where there is a member it gets those alone.
func (p *process) signal(name string) {
	switch {
	case p.killed:
	case p.group == nil:
		p.early = append(p.early, name)
	case p.member != nil && (name == "SIGTERM" || name == "SIGUSR1" || name == "SIGUSR2"):
		p.member.send(control.Signal{Name: name})
	default:
		p.group.signal(name)
	}
}

func (p *process) kill() {
	if p.killed {
		return
	}
	p.killed = true
	if p.group == nil {
		return
	}
	p.group.kill()
	p.stdin.Close()
	p.stdout.drain()
	p.stderr.drain()
	if p.member != nil {
		p.member.close() // ends a member that has left the group
	}
	if p.next != nil {
		p.next.close()
	}
}

func (p *process) finished() bool {
	return p.killed && (p.group == nil || p.exit != nil && p.member == nil && p.openStreams == 0)
}

// feed writes to the input of p, and asks for more unless p has closed it.
func (a *Agent) feed(p *process, data []byte) {
	if len(data) == 0 {
		p.stdin.Close()
		return
	}
	go func() {
		if _, err := p.stdin.Write(data); err == nil {
			a.post(func() { a.up(control.InputTaken{}) })
		}
	}()
}
