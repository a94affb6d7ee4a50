//go:build unix

package pmi

import (
	"errors"
	"net"
	"os"

	"golang.org/x/sys/unix"
)

var errDescriptorGone = errors.New("the descriptor is closed or already in use. " +
	"A program between the launcher and this one must pass it on (in Python, close_fds=False); Hydra's -pmi-port needs none")

// inherit takes over the launcher's socket. The original stays open and is
// marked close-on-exec, which tells this process's children that it is taken.
func inherit(fd, rank int) (net.Conn, error) {
	var own int
	var err error
	if isInherited(fd) {
		unix.CloseOnExec(fd)
		own, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD_CLOEXEC, 0)
	} else {
		own, err = takeFromWrapper(fd, rank)
	}
	if err != nil {
		return nil, err
	}
	file := os.NewFile(uintptr(own), "PMI_FD")
	defer file.Close()
	return net.FileConn(file)
}

// What Go itself opens is marked, so a number that it has reused is not taken for the socket.
func isInherited(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC == 0 && isSocket(fd)
}

func isSocket(fd int) bool {
	kind, err := unix.GetsockoptInt(fd, unix.SOL_SOCKET, unix.SO_TYPE)
	return err == nil && kind == unix.SOCK_STREAM
}
