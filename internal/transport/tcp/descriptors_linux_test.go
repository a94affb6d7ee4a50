package tcp

import (
	"io"
	"os"
	"syscall"
	"testing"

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
	expectLoss(t, job, a.From(b), "out of file descriptors; raise ulimit -n", "may need 4 descriptors")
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
