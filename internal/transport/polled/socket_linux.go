package polled

import (
	"io"
	"math"
	"slices"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A rawSocket makes its system calls without telling the scheduler. That is
// sound because none waits, and no stack moves during one.
type rawSocket struct {
	poller  *poller
	fd      int
	owner   any
	blocked bool // it waits for room to write

	lendAtOnce  int // bytes; 0 if it only copies
	hasLent     bool
	copiedSince int64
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
	if s.lendAtOnce == 0 {
		return s.copy(vector, sendFlags)
	}
	lent := slices.IndexFunc(vector, func(part []byte) bool { return len(part) >= LendFrom })
	if lent == 0 || s.poller.pipe.user.Load() == s {
		if n, done, err := s.lend(vector[0]); done {
			return n, err
		}
	} else if lent > 0 {
		return s.copy(vector[:lent], sendFlags|unix.MSG_MORE)
	}
	return s.copy(vector, sendFlags)
}

func (s *rawSocket) copy(vector [][]byte, flags uintptr) (int, error) {
	var n uintptr
	var errno unix.Errno
	if p := vector[0]; len(vector) == 1 {
		n, _, errno = unix.RawSyscall6(unix.SYS_SENDTO, uintptr(s.fd), uintptr(unsafe.Pointer(&p[0])), uintptr(len(p)), flags, 0, 0)
	} else {
		var iovecs [MaxVector]unix.Iovec
		for i, part := range vector {
			iovecs[i].Base = &part[0]
			iovecs[i].SetLen(len(part))
		}
		message := unix.Msghdr{Iov: &iovecs[0]}
		message.SetIovlen(len(vector))
		n, _, errno = unix.RawSyscall(unix.SYS_SENDMSG, uintptr(s.fd), uintptr(unsafe.Pointer(&message)), flags)
	}
	written, err := outcome(n, errno)
	s.copiedSince += int64(written)
	return written, err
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
	s.endLending()
	s.poller.forget(s.fd)
	unix.Close(s.fd)
}
