package polled

import (
	"errors"
	"net"
	"os"
	"sync"

	"github.com/navette-mpi/navette/internal/transport/peernet"
)

// sealAtOnce bounds the ciphertext that a socket holds.
const sealAtOnce = 64 << 10

var plainTexts = sync.Pool{New: func() any { return new([sealAtOnce]byte) }}

// A secureSocket runs TLS over a raw socket without blocking. Package tls
// resumes a read that has timed out, but not a write, so writes go to a buffer.
type secureSocket struct {
	*rawSocket
	plain  *peernet.Conn
	cipher []byte
	sent   int // of cipher
	sealed int // bytes of plain text in cipher
	vector [1][]byte

	// drained spares a message the system call that would find nothing behind it.
	// The poller reports what comes later.
	drained bool
}

// cipherSide is what package tls takes for the connection. It only reads and writes.
type cipherSide struct {
	net.Conn
	socket *secureSocket
}

func secure(conn *peernet.Conn, raw *rawSocket) Socket {
	s := &secureSocket{rawSocket: raw, plain: conn}
	conn.Rebase(cipherSide{conn.Socket(), s})
	return s
}

func (c cipherSide) Read(p []byte) (int, error) {
	if c.socket.drained {
		return 0, os.ErrDeadlineExceeded
	}
	n, err := c.socket.rawSocket.Read(p)
	if c.socket.drained = n < len(p); n == 0 && err == nil {
		return 0, os.ErrDeadlineExceeded
	}
	return n, err
}

func (c cipherSide) Write(p []byte) (int, error) {
	c.socket.cipher = append(c.socket.cipher, p...)
	return len(p), nil
}

func (s *secureSocket) Read(p []byte) (total int, err error) {
	s.drained = false
	for total < len(p) && err == nil {
		var n int
		n, err = s.plain.Read(p[total:])
		total += n
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		err = nil
	}
	return total, err
}

// Write counts plain text as written only when all its ciphertext has left.
func (s *secureSocket) Write(vector [][]byte) (n int, err error) {
	if s.sealed == 0 {
		text := vector[0][:min(len(vector[0]), sealAtOnce)]
		if len(vector) > 1 {
			gathered := plainTexts.Get().(*[sealAtOnce]byte)
			defer plainTexts.Put(gathered)
			text = gather(gathered[:0], vector, sealAtOnce)
		}
		if s.sealed, err = s.plain.Write(text); err != nil {
			return 0, err
		}
	}
	s.vector[0] = s.cipher[s.sent:]
	if n, err = s.rawSocket.Write(s.vector[:]); s.sent+n < len(s.cipher) {
		s.sent += n
		return 0, err
	}
	n, s.cipher, s.sent, s.sealed = s.sealed, s.cipher[:0], 0, 0
	return n, nil
}
