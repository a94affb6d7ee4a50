package agent

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
)

// greetingTime bounds how long a client may hold a descriptor without showing the token.
const greetingTime = 30 * time.Second

// listen opens the socket at which this host's processes join.
func (a *Agent) listen() error {
	listener, err := net.Listen("unix", socketAddress("navette-"+rand.Text()))
	if err != nil {
		return err
	}
	a.listener, a.token = listener, rand.Text()
	go acceptAll(listener, func(socket net.Conn) { go a.serveMember(socket) })
	return nil
}

// acceptAll serves one connection after another, until the listener is closed.
func acceptAll(listener net.Listener, serve func(net.Conn)) {
	for {
		switch conn, err := listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(settleTime) // out of descriptors, until silent clients are dropped
		default:
			serve(conn)
		}
	}
}

func (a *Agent) serveMember(socket net.Conn) {
	reader := bufio.NewReader(socket)
	_ = socket.SetReadDeadline(time.Now().Add(greetingTime))
	err := control.ReadGreeting(reader, a.token)
	if _, mismatch := errors.AsType[*control.VersionError](err); err == nil || mismatch {
		_ = control.Greet(socket, "") // it is for the process to name both versions
	}
	if err != nil {
		socket.Close()
		return
	}
	_ = socket.SetReadDeadline(time.Time{})

	c := &client{link: newLink(reader, socket), lineage: lineage(peerOf(socket))}
	_ = c.receive(func(m control.Message) {
		a.post(func() {
			if join, ok := m.(control.Join); ok && c.process == nil {
				a.admit(join.Process, c)
			} else if c.isMember() {
				c.process.fromMember(m)
			}
		})
	})
	a.post(func() {
		if c.isMember() {
			c.process.memberLeft()
		} else if c.close(); c.process != nil && c.process.next == c {
			c.process.next = nil
		}
	})
}

// A client is a program that has shown the token.
type client struct {
	*link
	lineage []task
	process *process // that it has asked to be; it belongs to the loop
}

func (c *client) isMember() bool { return c.process != nil && c.process.member == c.link }

// admit answers a Join, or keeps it for the next world.
func (a *Agent) admit(index int, c *client) {
	refuse := func(format string, args ...any) { c.dismiss(control.Refusal{Reason: fmt.Sprintf(format, args...)}) }
	p := a.process(index)
	switch c.process = p; {
	case p == nil || p.group == nil:
		refuse("process %d does not run on this host", index)
	case descends(c.lineage, p.lastMember):
		c.dismiss(control.Apart{})
	case p.reported || p.killed:
		refuse("%s has ended", p.name)
	case !p.joined:
		p.welcome(c)
	case p.finalized && p.next == nil:
		p.awaitWorld(c)
	default:
		refuse("another MPI program has joined as %s and has not finalized; to run this one by itself, set %s=1", p.name, control.AloneVariable)
	}
}

func (c *client) dismiss(answer control.Message) {
	c.send(answer)
	c.closeAfterSending()
}

func (p *process) welcome(c *client) {
	a := p.agent
	if p.joined, p.member = true, c.link; len(c.lineage) > 0 {
		p.lastMember = c.lineage[0].id
	}
	c.send(a.start.Welcome)
	for _, m := range a.announced {
		c.send(m)
	}
	a.up(control.Joined{Process: p.index})
}

func (p *process) fromMember(m control.Message) {
	if _, leaving := m.(control.Finalized); leaving {
		p.agent.sendCards()
	}
	p.agent.fromBelow(m, p.member)
	switch m.(type) {
	case control.Failed:
		p.failed = true
	case control.Finalized:
		p.finalized = true
		p.memberLeft()
	}
}

// awaitWorld keeps the next program of a rank's script until the launcher begins its world.
func (p *process) awaitWorld(next *client) {
	p.next = next
	p.agent.up(control.Rejoin{World: p.agent.start.Welcome.World + 1})
}

func (a *Agent) nextWorld(m control.NextWorld) {
	a.broadcast(m)
	welcome := &a.start.Welcome
	welcome.World, welcome.Job, welcome.Secret = welcome.World+1, m.Job, m.Secret
	a.forgetCards()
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

// announce passes a message of the launcher to all processes, those that have yet to join too.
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
