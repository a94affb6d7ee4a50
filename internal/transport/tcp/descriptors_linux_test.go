package tcp

import (
	"errors"
	"io"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/resource"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

// starve leaves the process without a free descriptor until the test ends.
func starve(t *testing.T) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Cur: 256, Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) })
	for file, err := os.Open(os.DevNull); err == nil; file, err = os.Open(os.DevNull) {
		t.Cleanup(func() { file.Close() })
	}
}

func TestDialerWithoutDescriptorsNamesTheLimit(t *testing.T) {
	job := transporttest.NewJob(t, 2, factory(t, false, map[string]string{"host-timeout": "50ms"}))
	a, b := job.Hosts[0], job.Hosts[1]
	transportOf(a).listener.Close() // each would free its spare descriptor
	transportOf(b).listener.Close()
	starve(t)
	a.Send(b, []byte{1}, nil, false)
	job.Until("the link fails", func() bool { return a.From(b).Cause != nil })
	if cause := a.From(b).Cause; !resource.IsExhausted(cause) || errors.Is(cause, fault.ProcAborted) ||
		!strings.Contains(cause.Error(), "may have 256") || !strings.Contains(cause.Error(), "raise ulimit -n") {
		t.Errorf("the peer is blamed, or the limit is not named: %v", cause)
	}
}

func TestListenerWithoutDescriptorsStillAnswers(t *testing.T) {
	job := transporttest.NewJob(t, 2, factory(t, false, nil))
	address := transportOf(job.Hosts[0]).listener.Address()
	fd, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)
	if err != nil {
		t.Fatal(err)
	}
	caller := os.NewFile(uintptr(fd), "caller")
	defer caller.Close()
	_ = syscall.SetsockoptTimeval(fd, syscall.SOL_SOCKET, syscall.SO_RCVTIMEO, &syscall.Timeval{Sec: 20})
	starve(t)
	if err := syscall.Connect(fd, &syscall.SockaddrInet4{Port: int(address.Port), Addr: address.IPs[0].As4()}); err != nil && err != syscall.EINTR {
		t.Fatal(err)
	}
	if _, err := io.Copy(io.Discard, caller); err != nil {
		t.Errorf("the caller was left waiting: %v", err)
	}
}
