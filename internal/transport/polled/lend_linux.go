package polled

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A pipe lends pages to sockets, which saves the sender's copy: vmsplice puts
// references to them into it, and splice moves those on. What a full socket has not
// taken stays in the pipe, and until that has left, the other sockets copy.
type pipe struct {
	user  atomic.Pointer[rawSocket]
	open  bool
	ends  [2]int
	holds int // bytes, with which the user's next write begins
}

// lend writes p by reference. If it cannot, it does nothing.
func (s *rawSocket) lend(p []byte) (n int, done bool, err error) {
	pipe := &s.poller.pipe
	if pipe.user.Load() != s && !pipe.user.CompareAndSwap(nil, s) {
		return 0, false, nil
	}
	if done = pipe.holds > 0 || pipe.fill(p, s.lendAtOnce); done {
		n, err = splice(pipe.ends[0], s.fd, pipe.holds, pipe.holds < len(p))
		pipe.holds -= n
		s.hasLent, s.copiedSince = true, 0
	}
	if pipe.holds == 0 {
		pipe.user.Store(nil)
	}
	return n, done, err
}

// fill fails without descriptors, in some sandboxes, and on a device's memory.
func (p *pipe) fill(data []byte, size int) bool {
	if !p.open {
		if unix.Pipe2(p.ends[:], unix.O_CLOEXEC|unix.O_NONBLOCK) != nil {
			return false
		}
		p.open = true
		_, _ = unix.FcntlInt(uintptr(p.ends[0]), unix.F_SETPIPE_SZ, size) // a smaller one takes more calls
	}
	iovec := unix.Iovec{Base: &data[0]}
	iovec.SetLen(len(data))
	n, _, errno := unix.RawSyscall6(unix.SYS_VMSPLICE, uintptr(p.ends[1]), uintptr(unsafe.Pointer(&iovec)), 1, unix.SPLICE_F_NONBLOCK, 0, 0)
	p.holds, _ = outcome(n, errno)
	return p.holds > 0
}

func (p *pipe) close() {
	if p.open {
		unix.Close(p.ends[0])
		unix.Close(p.ends[1])
	}
	p.open, p.holds = false, 0
	p.user.Store(nil)
}

// splice has no MSG_NOSIGNAL, so it blocks SIGPIPE, and takes any that it has raised.
func splice(from, to, size int, more bool) (int, error) {
	const sigsetSize = 8
	flags := uintptr(unix.SPLICE_F_NONBLOCK)
	if more {
		flags |= unix.SPLICE_F_MORE
	}
	var signals, before unix.Sigset_t
	signals.Val[0] = 1 << (unix.SIGPIPE - 1)
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	_ = unix.PthreadSigmask(unix.SIG_BLOCK, &signals, &before)
	n, _, errno := unix.RawSyscall6(unix.SYS_SPLICE, uintptr(from), 0, uintptr(to), 0, uintptr(size), flags)
	if errno == unix.EPIPE || errno == 0 && int(n) < size {
		var now unix.Timespec
		_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGTIMEDWAIT, uintptr(unsafe.Pointer(&signals)), 0, uintptr(unsafe.Pointer(&now)), sigsetSize, 0, 0)
	}
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
	return outcome(n, errno)
}

// endLending comes before the socket is closed. Its owner will take the pages back,
// so any that the kernel has yet to send must go with the connection.
func (s *rawSocket) endLending() {
	if pipe := &s.poller.pipe; pipe.user.Load() == s {
		pipe.close()
	}
	if !s.hasLent {
		return
	}
	if queued, err := unix.IoctlGetInt(s.fd, unix.SIOCOUTQ); err != nil || int64(queued) > s.copiedSince {
		_ = unix.SetsockoptLinger(s.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
	}
}
