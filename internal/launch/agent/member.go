package agent

import (
	"bufio"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/navette-mpi/navette/internal/control"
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
	go func() {
		for {
			socket, err := listener.Accept()
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				time.Sleep(settleTime) // out of descriptors, until silent clients are dropped
			default:
				go a.serveMember(socket)
			}
		}
	}()
	return nil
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

	l := newLink(reader, socket)
	var p *process // belongs to the loop
	_ = l.receive(func(m control.Message) {
		a.post(func() {
			if join, ok := m.(control.Join); ok && p == nil {
				p = a.admit(join.Process, l)
			} else if p != nil {
				p.fromMember(m, l)
			}
		})
	})
	a.post(func() {
		if p != nil {
			p.memberLeft()
		} else {
			l.close()
		}
	})
}

// admit returns the process that has joined, or nil if it was refused.
func (a *Agent) admit(index int, l *link) *process {
	p := a.process(index)
	var reason string
	switch {
	case p == nil || p.group == nil:
		reason = fmt.Sprintf("process %d does not run on this host", index)
	case p.joined:
		reason = fmt.Sprintf("%s has already joined, and a rank runs one MPI program; to start another by itself, set %s=1", p.name, control.AloneVariable)
	case p.reported || p.killed:
		reason = p.name + " has ended"
	default:
		p.joined, p.member = true, l
		l.send(a.start.Welcome)
		for _, m := range a.announced {
			l.send(m)
		}
		a.up(control.Joined{Process: index})
		return p
	}
	l.send(control.Refusal{Reason: reason})
	l.closeAfterSending()
	return nil
}

func (p *process) fromMember(m control.Message, l *link) {
	switch m.(type) {
	case control.Failed:
		p.failed = true
	case control.Finalized:
		p.finalized = true
	}
	p.agent.fromBelow(m, l)
}
