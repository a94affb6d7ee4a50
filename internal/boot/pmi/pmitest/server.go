// Package pmitest is a PMI-1 server for tests, written from the protocol's
// specification, Flux RFC 13. It is as strict as the strictest real one: a
// request comes in one write of under 1024 bytes, a key is put once, and a
// value can be read only after a barrier.
package pmitest

import (
	"fmt"
	"io"
	"maps"
	"net"
	"strconv"
	"strings"
	"sync"
	"testing"
)

// Server serves one job on loopback until the test ends.
type Server struct {
	t        testing.TB
	size     int
	listener net.Listener
	workers  sync.WaitGroup

	mu       sync.Mutex
	conns    []net.Conn
	pending  map[string]string
	visible  map[string]string
	waiting  []net.Conn // in the barrier
	requests []string
}

// Start returns the server of a job. An empty mapping means that there is none.
func Start(t testing.TB, size int, mapping string) *Server {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &Server{t: t, size: size, listener: listener, pending: map[string]string{}, visible: map[string]string{}}
	if mapping != "" {
		s.visible["PMI_process_mapping"] = mapping
	}
	accepting := make(chan struct{})
	go func() {
		defer close(accepting)
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.Serve(conn)
		}
	}()
	t.Cleanup(func() {
		listener.Close()
		<-accepting
		s.HangUp()
		s.workers.Wait()
	})
	return s
}

// Getenv returns the environment of a rank that connects by port.
func (s *Server) Getenv(rank int) func(string) string {
	env := map[string]string{"PMI_PORT": s.listener.Addr().String(), "PMI_ID": strconv.Itoa(rank)}
	return func(name string) string { return env[name] }
}

// Serve answers a process on conn, in the background.
func (s *Server) Serve(conn net.Conn) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.conns = append(s.conns, conn)
	s.workers.Go(func() {
		buffer := make([]byte, 1024)
		for n, err := conn.Read(buffer); err == nil; n, err = conn.Read(buffer) {
			s.handle(conn, string(buffer[:n]))
		}
	})
}

// HangUp closes every connection, as the death of a launcher does.
func (s *Server) HangUp() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, conn := range s.conns {
		conn.Close()
	}
}

// Count returns how many requests so far have contained text.
func (s *Server) Count(text string) (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, request := range s.requests {
		if strings.Contains(request, text) {
			n++
		}
	}
	return n
}

func (s *Server) handle(conn net.Conn, request string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, request)
	if strings.Index(request, "\n") != len(request)-1 {
		s.t.Errorf("one read gave %q, not one request", request)
	}
	fields := map[string]string{}
	for word := range strings.FieldsSeq(request) {
		key, value, _ := strings.Cut(word, "=")
		fields[key] = value
	}
	_, _ = io.WriteString(conn, s.answer(conn, fields)) // the process may have left
}

var fixedAnswers = map[string]string{
	"init":           "cmd=response_to_init rc=0 pmi_version=1 pmi_subversion=1\n",
	"get_maxes":      "cmd=maxes rc=0 kvsname_max=64 keylen_max=64 vallen_max=1024\n",
	"get_my_kvsname": "cmd=my_kvsname rc=0 kvsname=job7\n",
	"get_appnum":     "cmd=appnum rc=0 appnum=0\n",
	"finalize":       "cmd=finalize_ack rc=0\n",
	"abort":          "",
}

func (s *Server) answer(conn net.Conn, fields map[string]string) string {
	key := fields["key"]
	switch fields["cmd"] {
	case "initack":
		return fmt.Sprintf("cmd=initack\ncmd=set size=%d\ncmd=set rank=%s\ncmd=set debug=0\n", s.size, fields["pmiid"])
	case "put":
		if _, used := s.pending[key]; used || len(key) >= 64 || fields["value"] == "" || fields["kvsname"] != "job7" {
			s.t.Errorf("bad put: %v", fields)
		}
		s.pending[key] = fields["value"]
		return "cmd=put_result rc=0\n"
	case "get":
		if value, found := s.visible[key]; found {
			return "cmd=get_result rc=0 value=" + value + "\n"
		}
		return "cmd=get_result rc=-1 msg=key not found value=unknown\n"
	case "barrier_in":
		s.enterBarrier(conn)
		return ""
	}
	answer, known := fixedAnswers[fields["cmd"]]
	if !known {
		s.t.Errorf("unknown request: %v", fields)
	}
	return answer
}

func (s *Server) enterBarrier(conn net.Conn) {
	if s.waiting = append(s.waiting, conn); len(s.waiting) < s.size {
		return
	}
	maps.Copy(s.visible, s.pending)
	for _, waiter := range s.waiting {
		_, _ = io.WriteString(waiter, "cmd=barrier_out\n")
	}
	s.waiting = nil
}
