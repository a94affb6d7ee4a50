// Package control is the protocol of the tree that joins a launcher, its agents
// and their processes. It carries no MPI messages.
//
// Each end of a connection writes one line of greeting, whose form never
// changes, so that unlike versions can name each other. Gob-encoded messages
// follow; they are decoded only from a peer that is already trusted.
package control

import (
	"bufio"
	"crypto/subtle"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/navette-mpi/navette/internal/base/version"
)

// GreetingMark opens a greeting.
const GreetingMark = "navette-control "

// ErrNotInJob means that a greeting is malformed or has the wrong token.
var ErrNotInJob = errors.New("the other end is not part of this job")

// VersionError means that the other end is another version of Navette.
type VersionError struct{ Theirs string }

func (e *VersionError) Error() string {
	return fmt.Sprintf("Navette %s cannot work with Navette %s", e.Theirs, version.Protocol)
}

// Greet writes this end's greeting. The token may be empty.
func Greet(w io.Writer, token string) error {
	_, err := io.WriteString(w, GreetingMark+version.Protocol+" "+token+"\n")
	return err
}

// ReadGreeting reads and checks a greeting, taking no more than r's buffer holds.
func ReadGreeting(r *bufio.Reader, token string) error {
	line, err := r.ReadSlice('\n')
	if err != nil {
		return err
	}
	return CheckGreeting(string(line), token)
}

// CheckGreeting checks the token of a greeting, then its version.
func CheckGreeting(line, token string) error {
	rest, marked := strings.CutPrefix(strings.TrimSuffix(line, "\n"), GreetingMark)
	theirs, shown, _ := strings.Cut(rest, " ")
	if !marked || subtle.ConstantTimeCompare([]byte(shown), []byte(token)) != 1 {
		return ErrNotInJob
	}
	if theirs != version.Protocol {
		return &VersionError{theirs}
	}
	return nil
}

// Conn carries messages once greetings have been exchanged.
type Conn struct {
	decoder *gob.Decoder

	sending sync.Mutex
	writer  *bufio.Writer
	encoder *gob.Encoder
}

// NewConn returns a connection that reads from r and writes to w.
func NewConn(r io.Reader, w io.Writer) *Conn {
	writer := bufio.NewWriter(w)
	return &Conn{decoder: gob.NewDecoder(r), writer: writer, encoder: gob.NewEncoder(writer)}
}

// Send writes m. It is safe for concurrent use.
func (c *Conn) Send(m Message) error {
	c.sending.Lock()
	defer c.sending.Unlock()
	if err := c.encoder.Encode(&m); err != nil {
		return err
	}
	return c.writer.Flush()
}

// Receive waits for the next message.
func (c *Conn) Receive() (Message, error) {
	var m Message
	err := c.decoder.Decode(&m)
	return m, err
}
