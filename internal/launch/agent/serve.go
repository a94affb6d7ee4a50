package agent

import (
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
	parent, err := greetedLink(in, out)
	if err != nil {
		return err
	}
	defer parent.close()
	a := newAgent(os.Environ(), parent.send)
	defer a.Close()
	defer OutliveSignals(func() { parent.send(control.Signal{Name: "SIGTERM"}) })()
	return <-parent.followParent(func(m control.Message) {
		if setup, ok := m.(control.Setup); ok {
			a.post(func() { a.restoreEnvironment(setup.Remote) })
		}
		a.Deliver(m)
	})
}

// followParent calls handle with each message, from one goroutine. The channel gives nil
// when the parent hangs up, and an error if it falls silent.
func (l *link) followParent(handle func(control.Message)) <-chan error {
	ended := make(chan error, 2)
	go func() {
		_ = l.receive(func(m control.Message) {
			if setup, ok := m.(control.Setup); ok {
				l.watch(setup.Remote.HostTimeout, func(error) { ended <- errors.New("the launcher has fallen silent") })
			}
			handle(m)
		})
		ended <- nil
	}()
	return ended
}
