package agent

import (
	"bufio"
	"errors"
	"io"
	"os"

	"github.com/navette-mpi/navette/internal/control"
)

// Flag is the argument that makes the navette command call Serve.
const Flag = "--serve-as-agent"

// Serve runs an agent whose parent is at the other end of in and out, until the
// parent hangs up or falls silent. It leaves nothing running.
func Serve(in io.Reader, out io.WriteCloser) error {
	reader := bufio.NewReader(in)
	if err := control.Greet(out, ""); err != nil {
		return err
	}
	if err := control.ReadGreeting(reader, ""); err != nil {
		return err
	}
	parent := newLink(reader, out)
	defer parent.close()
	a := newAgent(os.Environ(), parent.send)
	defer a.Close()
	defer outliveSignals(func() { parent.send(control.Signal{Name: "SIGTERM"}) })()

	ended := make(chan error, 2)
	go func() {
		parent.receive(func(m control.Message) {
			if setup, ok := m.(control.Setup); ok {
				parent.watch(setup.Remote.HostTimeout, func(error) { ended <- errors.New("the launcher has fallen silent") })
			}
			a.Deliver(m)
		})
		ended <- nil
	}()
	return <-ended
}
