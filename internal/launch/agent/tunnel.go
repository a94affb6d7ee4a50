package agent

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/wan/route"
)

// A login server that is called many times a second takes it for an attack.
const (
	firstPause = 250 * time.Millisecond
	lastPause  = 8 * time.Second
)

type dialer map[string]*tunnel // by address

func newDialer(commands map[string][]string) dialer {
	d := dialer{}
	for address, command := range commands {
		d[address] = &tunnel{command: command}
	}
	return d
}

func (d dialer) dial(ctx context.Context, link route.Link) (net.Conn, error) {
	if t := d[link.Address]; t != nil {
		return t.dial(ctx)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", link.Address)
}

// tunnel makes connections out of the standard streams of ssh -W.
type tunnel struct {
	command []string

	mu      sync.Mutex
	pause   time.Duration
	next    time.Time // before which no login is tried
	failure error     // of the last one
}

func (t *tunnel) dial(ctx context.Context) (net.Conn, error) {
	t.mu.Lock()
	wait, failure := time.Until(t.next), t.failure
	t.mu.Unlock()
	if wait > 0 {
		return nil, failure
	}
	ours, theirs := net.Pipe()
	running, stop := context.WithCancel(context.WithoutCancel(ctx))
	cmd := exec.CommandContext(running, t.command[0], t.command[1:]...)
	var said bytes.Buffer
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = theirs, &said, time.Second
	input, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		stop()
		return nil, err
	}
	go func() {
		_, _ = io.Copy(input, theirs)
		input.Close()
		time.AfterFunc(time.Second, stop) // once it has passed on the rest
	}()
	conn, began := &tunnelConn{Conn: ours}, time.Now()
	go func() {
		status := cmd.Wait()
		words := strings.Join(strings.Fields(said.String()), " ")
		if words == "" && status != nil {
			words = status.Error()
		}
		conn.ended = fmt.Errorf("ssh has ended: %.500s", words)
		t.rest(conn.ended, time.Since(began))
		theirs.Close()
	}()
	return conn, nil
}

// rest delays the next login, and the longer, the more have ended early in a row.
func (t *tunnel) rest(failure error, lasted time.Duration) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.pause = min(max(2*t.pause, firstPause), lastPause); lasted > 2*lastPause {
		t.pause = 0
	}
	t.next, t.failure = time.Now().Add(t.pause), failure
}

// tunnelConn ends with what ssh had to say.
type tunnelConn struct {
	net.Conn
	ended error // set before the other end closes
}

func (c *tunnelConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	if errors.Is(err, io.EOF) {
		err = c.ended
	}
	return n, err
}
