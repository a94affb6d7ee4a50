package polled

import (
	"io"
	"math"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// scratch is memory that the sockets of a poller use in turn.
type scratch struct {
	iovecs  [MaxVector]unix.Iovec
	message unix.Msghdr
	plain   []byte
}

// A rawSocket makes its system calls without telling the scheduler. That is
// sound because none waits, and no buffer moves during one: they are on the heap.
type rawSocket struct {
	poller  *poller
	fd      int
	owner   any
	blocked bool // it waits for room to write
}

const sendFlags = unix.MSG_DONTWAIT | unix.MSG_NOSIGNAL

func (s *rawSocket) Read(p []byte) (int, error) {
	n, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(s.fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), unix.MSG_DONTWAIT, 0, 0)
	if errno == 0 && n == 0 {
		return 0, io.EOF
	}
	return outcome(n, errno)
}

func (s *rawSocket) Write(vector [][]byte) (int, error) {
	if len(vector) == 1 {
		p := vector[0]
		n, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(s.fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), sendFlags, 0, 0)
		return outcome(n, errno)
	}
	iovecs, message := s.poller.iovecs[:len(vector)], &s.poller.message
	for i, part := range vector {
		iovecs[i].Base = &part[0]
		iovecs[i].SetLen(len(part))
	}
	message.Iov = &iovecs[0]
	message.SetIovlen(len(iovecs))
	n, _, errno := unix.RawSyscall(unix.SYS_SENDMSG, uintptr(s.fd), uintptr(unsafe.Pointer(message)), sendFlags)
	clear(iovecs)
	return outcome(n, errno)
}

func outcome(n uintptr, errno unix.Errno) (int, error) {
	switch errno {
	case 0:
		return int(n), nil
	case unix.EAGAIN, unix.EINTR:
		return 0, nil
	}
	return 0, errno
}

func (s *rawSocket) WatchWrites(on bool) {
	s.blocked = on
	events := uint32(unix.EPOLLIN)
	if on {
		events |= unix.EPOLLOUT
	}
	control(s.poller.set, unix.EPOLL_CTL_MOD, s.fd, events)
}

func (s *rawSocket) Gather(on bool) {
	noDelay := int32(1)
	if on {
		noDelay = 0
	}
	s.setOption(unix.TCP_NODELAY, noDelay)
}

// Acknowledge gives an even value, after which the kernel goes on delaying as before.
func (s *rawSocket) Acknowledge() { s.setOption(unix.TCP_QUICKACK, 2) }

// setOption fails only on a socket that a read will find broken.
func (s *rawSocket) setOption(name uintptr, value int32) {
	_, _, _ = unix.RawSyscall6(unix.SYS_SETSOCKOPT, uintptr(s.fd), unix.IPPROTO_TCP, name, uintptr(unsafe.Pointer(&value)), unsafe.Sizeof(value), 0)
}

func (s *rawSocket) RoundTrip() time.Duration {
	info, err := unix.GetsockoptTCPInfo(s.fd, unix.IPPROTO_TCP, unix.TCP_INFO)
	if err != nil || info.Min_rtt == 0 { // which is not Linux's own TCP
		return math.MaxInt64
	}
	return time.Duration(info.Min_rtt) * time.Microsecond
}

func (s *rawSocket) Close() {
	s.poller.forget(s.fd)
	unix.Close(s.fd)
}
