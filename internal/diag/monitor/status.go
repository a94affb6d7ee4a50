package monitor

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/base/resource"
)

// Each process has a socket at which a running job describes itself to its owner.
//
// The asker sends one line, "brief" or "all". The job answers at once with an
// empty line, which shows that it is not stopped, and then with text.

const (
	// greetingTime is how long either end waits for the other's line.
	greetingTime = 2 * time.Second
	// acceptPause follows a failure to accept, which is for lack of descriptors.
	acceptPause = time.Second
)

// A Socket is that of one process of a job, at which the job can be asked.
type Socket struct {
	Job string
	PID int
}

func (s Socket) address() string { return fmt.Sprintf("%s%s/%d", prefix(), s.Job, s.PID) }

// prefix is abstract, so that a killed job leaves no file.
func prefix() string { return fmt.Sprintf("@navette-status/%d/", os.Geteuid()) }

// ServeStatus answers for a job until stop is called. A job that cannot have the socket runs without.
func ServeStatus(job uint32, describe func(all bool) string) (stop func()) {
	listener, err := listen(Socket{fmt.Sprintf("%08x", job), os.Getpid()}.address())
	if err != nil {
		return func() {}
	}
	go func() {
		for {
			conn, err := resource.Open(listener.AcceptUnix)
			switch {
			case errors.Is(err, net.ErrClosed):
				return
			case err != nil:
				time.Sleep(acceptPause)
			case !isOwner(conn):
				conn.Close()
			default:
				go serveAsker(conn, describe)
			}
		}
	}()
	return func() { listener.Close() }
}

func serveAsker(conn net.Conn, describe func(all bool) string) {
	defer conn.Close()
	_ = conn.SetReadDeadline(time.Now().Add(greetingTime))
	request, err := bufio.NewReader(conn).ReadSlice('\n')
	if err != nil {
		return
	}
	if _, err := io.WriteString(conn, "\n"); err == nil {
		_, _ = io.WriteString(conn, describe(string(request) == "all\n"))
	}
}

// Ask returns the job's description of itself.
func (s Socket) Ask(all bool) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), greetingTime)
	defer cancel()
	silent := fmt.Errorf("process %d does not answer; it may be stopped", s.PID)
	conn, err := resource.DialUnix(ctx, "unix", s.address())
	if err != nil && ctx.Err() != nil {
		return "", silent
	} else if err != nil {
		return "", fmt.Errorf("process %d has ended", s.PID)
	}
	defer conn.Close()
	if !isOwner(conn) {
		return "", fmt.Errorf("the socket of process %d belongs to another user", s.PID)
	}
	request := "brief\n"
	if all {
		request = "all\n"
	}
	_ = conn.SetDeadline(time.Now().Add(greetingTime))
	if _, err = io.WriteString(conn, request); err == nil {
		_, err = conn.Read(make([]byte, 1))
	}
	if err != nil {
		return "", silent
	}
	_ = conn.SetDeadline(time.Time{})
	var text strings.Builder
	if _, err := io.Copy(&text, conn); err != nil || text.Len() == 0 {
		return "", fmt.Errorf("process %d has ended", s.PID)
	}
	return text.String(), nil
}
