package polled

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"os"
	"os/signal"
	"testing"

	"golang.org/x/sys/unix"
)

// lender returns a socket that lends, and its other end.
func lender(t *testing.T, p *poller) (*rawSocket, net.Conn) {
	listener, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_STREAM|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	_ = unix.Connect(fd, &unix.SockaddrInet4{Port: listener.Addr().(*net.TCPAddr).Port, Addr: [4]byte{127, 0, 0, 1}})
	far, err := listener.Accept()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { far.Close() })
	control(p.set, unix.EPOLL_CTL_ADD, fd, 0)
	control(p.gate, unix.EPOLL_CTL_ADD, fd, 0)
	return &rawSocket{poller: p, fd: fd, lendAtOnce: 1 << 20}, far
}

func testPoller(t *testing.T) *poller {
	p, err := newPoller()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.close)
	return p
}

// fill writes until the socket is full, and returns the rest.
func fill(t *testing.T, s *rawSocket, data []byte) []byte {
	for len(data) > 0 {
		n, err := s.Write([][]byte{data})
		if err != nil {
			t.Fatal(err)
		} else if n == 0 {
			break
		}
		data = data[n:]
	}
	return data
}

func TestFullSocketThatKeepsThePipeMixesNoBytes(t *testing.T) {
	p, random := testPoller(t), rand.NewChaCha8([32]byte{})
	var sockets [2]*rawSocket
	var ends [2]net.Conn
	var sent, rest [2][]byte
	for i := range sockets {
		sockets[i], ends[i] = lender(t, p)
		sent[i] = make([]byte, 16<<20+i)
		_, _ = random.Read(sent[i])
		rest[i] = fill(t, sockets[i], sent[i])
	}
	if p.pipe.user.Load() != sockets[0] || sockets[1].hasLent {
		t.Fatal("the first socket does not keep the pipe")
	}
	arrived := make(chan bool)
	for i, end := range ends {
		go func() {
			got := make([]byte, len(sent[i]))
			_, _ = io.ReadFull(end, got)
			arrived <- bytes.Equal(got, sent[i])
		}()
	}
	for i := 0; len(rest[0])+len(rest[1]) > 0; i ^= 1 {
		rest[i] = fill(t, sockets[i], rest[i])
	}
	if first, second := <-arrived, <-arrived; !first || !second {
		t.Error("other bytes arrive than were written")
	}
	sockets[0].Close()
	sockets[1].Close()
}

func TestPagesThatAreTakenBackAreNotSent(t *testing.T) {
	s, far := lender(t, testPoller(t))
	fill(t, s, make([]byte, 16<<20))
	s.Close()
	if _, err := io.Copy(io.Discard, far); !errors.Is(err, unix.ECONNRESET) {
		t.Errorf("the connection ends with %v", err)
	}
}

func TestLendingToABrokenSocketRaisesNoSignal(t *testing.T) {
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, unix.SIGPIPE, unix.SIGTERM)
	defer signal.Stop(signals)
	s, _ := lender(t, testPoller(t))
	defer s.Close()
	_ = unix.Shutdown(s.fd, unix.SHUT_WR)
	if _, err := s.Write([][]byte{make([]byte, LendFrom)}); !errors.Is(err, unix.EPIPE) || !s.hasLent {
		t.Errorf("the write gives %v", err)
	}
	_ = unix.Kill(os.Getpid(), unix.SIGTERM) // whose number is higher, so it cannot overtake
	if first := <-signals; first != unix.SIGTERM {
		t.Errorf("got %v", first)
	}
}
