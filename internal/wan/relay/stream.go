package relay

import (
	"errors"
	"io"
	"net"

	"github.com/navette-mpi/navette/internal/wan/circuit"
)

const streamBuffer = 32 << 10

// A stream is one connection between services. Its user has the near end of a
// pipe, and two goroutines move bytes between the far end and the segment.
type stream struct {
	site    *site
	service string
	segment *circuit.Segment
	near    net.Conn

	input         []byte
	opened, ended bool
	failure       error // nil after a clean end
}

// Opened implements circuit.Handler.
func (s *stream) Opened() {
	s.opened = true
	s.site.services.changed.Broadcast()
}

// Data implements circuit.Handler.
func (s *stream) Data(data []byte) {
	s.input = append(s.input, data...)
	s.site.services.changed.Broadcast()
}

// Writable implements circuit.Handler.
func (s *stream) Writable() { s.site.services.changed.Broadcast() }

// Closed implements circuit.Handler.
func (s *stream) Closed(circuit.Reason) {
	s.ended, s.failure = true, s.site.lost
	s.site.services.changed.Broadcast()
}

func (s *stream) start() net.Conn {
	all := s.site.services
	near, far := net.Pipe()
	s.near, all.streams[s] = near, true
	all.workers.Go(func() { s.pumpIn(far) })
	all.workers.Go(func() { s.pumpOut(far) })
	return conn{near, s}
}

func (s *stream) pumpIn(far net.Conn) {
	defer far.Close()
	all := s.site.services
	all.mu.Lock()
	defer all.mu.Unlock()
	for len(s.input) > 0 || !s.ended {
		if len(s.input) == 0 {
			all.changed.Wait()
			continue
		}
		data := s.input
		s.input = nil
		all.mu.Unlock()
		_, _ = far.Write(data) // it fails once the user has closed, and wants no more
		all.mu.Lock()
		s.segment.Consumed(len(data))
	}
}

func (s *stream) pumpOut(far net.Conn) {
	all := s.site.services
	buffer := make([]byte, streamBuffer)
	for more := true; more; {
		n, err := far.Read(buffer)
		all.mu.Lock()
		for data := buffer[:n]; len(data) > 0 && !s.ended; {
			written := s.segment.Write(data)
			if data = data[written:]; written == 0 {
				all.changed.Wait()
			}
		}
		if more = err == nil; !more {
			s.segment.Close(goodbye)
			s.ended = true
			delete(all.streams, s)
			all.changed.Broadcast()
		}
		all.mu.Unlock()
	}
}

// conn is the user's end of a stream.
type conn struct {
	net.Conn
	stream *stream
}

func (c conn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	return n, c.explain(err)
}

func (c conn) Write(p []byte) (int, error) {
	n, err := c.Conn.Write(p)
	return n, c.explain(err)
}

// explain replaces the end of the pipe by the failure that caused it, if one did.
func (c conn) explain(err error) error {
	if !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrClosedPipe) {
		return err
	}
	all := c.stream.site.services
	all.mu.Lock()
	defer all.mu.Unlock()
	if c.stream.failure != nil {
		return c.stream.failure
	}
	return err
}

func (c conn) LocalAddr() net.Addr { return c.stream.site.services.address() }

func (c conn) RemoteAddr() net.Addr { return c.stream.site.name }

// An address is the name of a site.
type address string

func (address) Network() string { return Name }

func (a address) String() string { return string(a) }
