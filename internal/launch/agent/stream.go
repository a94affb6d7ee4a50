package agent

import (
	"errors"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
)

const (
	// window is how much of a stream may be on its way to the user. When the
	// user does not read, the process blocks, and the tree stays free.
	window = 64 << 10

	// A daemon that has left the group of a killed process may hold its pipes.
	// They are read until they are quiet, or have given more than a pipe holds.
	drainQuiet = 100 * time.Millisecond
	drainLimit = 1 << 20
)

// source is our end of a pipe or of a pseudo-terminal.
type source interface {
	io.ReadCloser
	SetReadDeadline(time.Time) error
}

// stream carries one pipe of a process to the launcher.
type stream struct {
	id       control.Stream
	pipe     source
	printed  chan struct{}
	draining atomic.Bool
}

func (p *process) forward(pipe source, stderr bool) *stream {
	s := &stream{id: control.Stream{Process: p.index, Stderr: stderr}, pipe: pipe, printed: make(chan struct{}, 1)}
	p.openStreams++
	go func() {
		s.copy(p.agent)
		pipe.Close()
		p.agent.post(func() {
			p.agent.up(control.Output{Stream: s.id})
			p.openStreams--
			p.killLeftovers()
		})
	}()
	return s
}

func (s *stream) copy(a *Agent) {
	buffer := make([]byte, window)
	for unconfirmed, drained := 0, 0; drained <= drainLimit; {
		n, err := s.read(buffer)
		if err != nil {
			return
		}
		if s.draining.Load() {
			drained += max(n, drainLimit/64) // so that a trickle ends too
		}
		unconfirmed += n
		a.up(control.Output{Stream: s.id, Data: slices.Clone(buffer[:n]), Confirm: unconfirmed >= window})
		if unconfirmed >= window {
			unconfirmed = 0
			select {
			case <-s.printed:
			case <-a.loop.Stopped():
				return
			}
		}
	}
}

// read tries twice while draining, since a busy host may let a deadline pass before the read begins.
func (s *stream) read(buffer []byte) (n int, err error) {
	for range 2 {
		if s.draining.Load() {
			s.drain()
		}
		if n, err = s.pipe.Read(buffer); !errors.Is(err, os.ErrDeadlineExceeded) {
			break
		}
	}
	return n, err
}

func (s *stream) drain() {
	s.draining.Store(true)
	_ = s.pipe.SetReadDeadline(time.Now().Add(drainQuiet))
}
