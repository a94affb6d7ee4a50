package agent

import (
	"bufio"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/serial"
)

const heartbeatInterval = 250 * time.Millisecond

// link is a connection whose sends never block. What is queued stays small,
// because input and output wait for confirmation.
type link struct {
	conn   *control.Conn
	writer *serial.Loop
	closer io.Closer

	silence atomic.Int64 // how long nothing has been read, counted in beats
	limit   atomic.Int64 // on silence; 0 for none
	paused  atomic.Bool  // the job is suspended, so silence means nothing
}

func newLink(r io.Reader, w io.WriteCloser) *link {
	l := &link{writer: serial.Start(), closer: w}
	l.conn = control.NewConn(listeningReader{r, l}, w)
	return l
}

// greetedLink opens a link with an exchange of greetings.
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

// listeningReader takes any byte as a sign of life, so that a large file on a
// slow network is not mistaken for silence.
type listeningReader struct {
	io.Reader
	link *link
}

func (r listeningReader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	r.link.silence.Store(0)
	return n, err
}

// send queues m. A broken link is found by the side that reads.
func (l *link) send(m control.Message) {
	l.notePause(m)
	l.writer.Post(func() { _ = l.conn.Send(m) })
}

// receive calls handle with each message until the link breaks.
func (l *link) receive(handle func(control.Message)) error {
	for {
		m, err := l.conn.Receive()
		if err != nil {
			return err
		}
		if _, beat := m.(control.Beat); !beat {
			l.notePause(m)
			handle(m)
		}
	}
}

func (l *link) notePause(m control.Message) {
	if signal, ok := m.(control.Signal); ok && (signal.Name == "SIGSTOP" || signal.Name == "SIGCONT") {
		l.paused.Store(signal.Name == "SIGSTOP")
	}
}

// watch sends beats until the link is closed, and calls silent if the other end
// sends nothing for limit. It counts ticks rather than reading the clock, so
// that the time for which this end was itself stopped is not held against the other.
func (l *link) watch(limit time.Duration, silent func(error)) {
	l.limit.Store(int64(limit))
	go func() {
		ticker := time.NewTicker(heartbeatInterval)
		defer ticker.Stop()
		for {
			select {
			case <-l.writer.Stopped():
				return
			case <-ticker.C:
			}
			l.send(control.Beat{})
			if l.paused.Load() {
				l.silence.Store(0)
			}
			limit := time.Duration(l.limit.Load())
			if limit > 0 && time.Duration(l.silence.Add(int64(heartbeatInterval))) > max(limit, 4*heartbeatInterval) {
				silent(fmt.Errorf("it has not answered for %v (see --host-timeout)", limit))
				return
			}
		}
	}()
}

// closeAfterSending closes the link once what is queued has been written.
func (l *link) closeAfterSending() { l.writer.Post(l.close) }

func (l *link) close() {
	l.closer.Close()
	l.writer.Stop()
}
