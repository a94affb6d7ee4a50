package agent

import (
	"bufio"
	"errors"
	"io"
	"os"

	"github.com/navette-mpi/navette/internal/boot/control"
)

const (
	// Flag is the argument that makes the navette command call Serve.
	Flag = "--serve-as-agent"
	// GatewayCommand is the argument that makes it a gateway.
	GatewayCommand = "gateway"
)

// Serve runs an agent whose parent is at the other end of in and out, until the
// parent hangs up or falls silent. It leaves nothing running.
func Serve(in io.Reader, out io.WriteCloser) error {
	parent, err := GreetParent(in, out)
	if err != nil {
		return err
	}
	defer parent.Close()
	a := newAgent(os.Environ(), parent.Send)
	defer a.Close()
	defer OutliveSignals(func() { parent.Send(control.Signal{Name: "SIGTERM"}) })()
	return <-parent.Obey(func(m control.Message) {
		if setup, ok := m.(control.Setup); ok {
			a.post(func() { a.restoreEnvironment(setup.Remote) })
		}
		a.Deliver(m)
	})
}

// Parent is the link of an agent or a gateway to the agent that started it.
type Parent struct{ link *link }

// GreetParent opens the link.
func GreetParent(in io.Reader, out io.WriteCloser) (Parent, error) {
	l, err := greetedLink(in, out)
	return Parent{l}, err
}

func greetedLink(in io.Reader, out io.WriteCloser) (*link, error) {
	reader := bufio.NewReader(in)
	if err := control.Greet(out, ""); err != nil {
		return nil, err
	}
	if err := control.ReadGreeting(reader, ""); err != nil {
		return nil, err
	}
	return newLink(reader, out), nil
}

// Send queues m.
func (p Parent) Send(m control.Message) { p.link.send(m) }

// Close hangs up.
func (p Parent) Close() { p.link.close() }

// Obey calls handle with each message, from one goroutine. The channel gives nil
// when the parent hangs up, and an error if it falls silent.
func (p Parent) Obey(handle func(control.Message)) <-chan error {
	ended := make(chan error, 2)
	go func() {
		_ = p.link.receive(func(m control.Message) {
			if setup, ok := m.(control.Setup); ok {
				p.link.watch(setup.Remote.HostTimeout, func(error) { ended <- errors.New("the launcher has fallen silent") })
			}
			handle(m)
		})
		ended <- nil
	}()
	return ended
}
