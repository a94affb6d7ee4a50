package shm

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"time"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/base/resource"
	"github.com/navette-mpi/navette/internal/base/sharedmem"
)

// Each note has a connection of its own, which both ends close at once. Unlike a datagram, that
// tells the sender whose socket it is before a file is passed.

const (
	acceptPause = 100 * time.Millisecond

	// notePatience is how long a silent caller may hold up the others.
	notePatience = 10 * time.Millisecond

	// passingPatience bounds the wait for room among a user's descriptors in
	// flight, of which ulimit -n allows so many in all processes together.
	passingPatience = time.Minute
)

// pidAt returns the process at the other end of a socket, or 0 if that is in another namespace.
func pidAt(socket int) (int, error) {
	who, err := unix.GetsockoptUcred(socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	if int(who.Uid) != os.Geteuid() {
		return 0, fmt.Errorf("its socket belongs to user %d", who.Uid)
	}
	return int(who.Pid), nil
}

// sendNote waits while the listener's queue is full, and holds no descriptor meanwhile.
func (t *Transport) sendNote(to name, data []byte, file *os.File) error {
	full := func(err error) bool { return errors.Is(err, unix.EAGAIN) }
	_, err := resource.Retry(t.running, resource.Forever, full, func() (struct{}, error) {
		return resource.Await(t.running, func() (struct{}, error) { return struct{}{}, t.trySending(to, data, file) })
	})
	if errors.Is(err, unix.ECONNREFUSED) || errors.Is(err, unix.EPIPE) || errors.Is(err, unix.ECONNRESET) {
		return errEnded
	}
	return err
}

func (t *Transport) trySending(to name, data []byte, file *os.File) error {
	socket, err := newSocket(unix.SOCK_SEQPACKET)
	if err != nil {
		return err
	}
	defer resource.Refill()
	defer unix.Close(socket) //nolint:errcheck // what was sent stays
	if err := to.socket(listenerPrefix).call(unix.SYS_CONNECT, socket); err != nil {
		return err
	}
	if _, err := pidAt(socket); err != nil {
		return err
	}
	var rights []byte
	if file != nil {
		rights = unix.UnixRights(int(file.Fd()))
	}
	tooMany := func(err error) bool { return errors.Is(err, unix.ETOOMANYREFS) }
	_, err = resource.Retry(t.running, passingPatience, tooMany, func() (int, error) {
		return unix.SendmsgN(socket, data, rights, nil, unix.MSG_NOSIGNAL)
	})
	if tooMany(err) {
		return resource.Exhausted(errors.New("too many of this user's descriptors are on their way between processes; raise ulimit -n"))
	}
	return err
}

// acceptAll serves one caller at a time, so that a crowd of them needs no more descriptors than one.
func (t *Transport) acceptAll() {
	raw, err := t.listener.SyscallConn()
	for waited := time.Duration(0); err == nil; {
		var socket int
		if raw.Read(func(listener uintptr) bool {
			socket, err = acceptIfCalled(int(listener))
			return !errors.Is(err, unix.EAGAIN)
		}) != nil {
			return
		}
		switch {
		case err == nil:
			waited = 0
			t.serve(socket)
			continue
		case resource.LacksDescriptors(err) && waited >= resource.DescriptorPatience:
			t.exhausted(resource.Explain(err))
			return
		}
		err, waited = nil, waited+acceptPause
		select {
		case <-time.After(acceptPause):
		case <-t.running.Done():
		}
	}
}

// acceptIfCalled looks first, because accept wants a descriptor before it looks for a caller.
func acceptIfCalled(listener int) (int, error) {
	if !isReadable(listener, 0) {
		return 0, unix.EAGAIN
	}
	return resource.Open(func() (int, error) {
		// unix.Accept4 would allocate the caller's address, which has none.
		socket, _, errno := unix.Syscall6(unix.SYS_ACCEPT4, uintptr(listener), 0, 0, unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0, 0)
		if errno != 0 {
			return 0, errno
		}
		return int(socket), nil
	})
}

func isReadable(socket int, patience time.Duration) bool {
	for {
		ready, err := unix.Poll([]unix.PollFd{{Fd: int32(socket), Events: unix.POLLIN}}, int(patience.Milliseconds()))
		if !errors.Is(err, unix.EINTR) {
			return ready > 0
		}
	}
}

// exhausted reports that a caller cannot be served. The caller is left waiting
// until this process has said why, so that it reports no death.
func (t *Transport) exhausted(cause error) {
	t.host.Lock()
	defer t.host.Unlock()
	t.end(t.peer(t.id.Self), cause)
}

// serve drops another user without a word. It has no time limit, since a caller may be stopped for long.
func (t *Transport) serve(socket int) {
	pid, err := pidAt(socket)
	if err == nil && !isReadable(socket, notePatience) {
		t.goroutines.Go(func() { t.awaitNote(os.NewFile(uintptr(socket), "caller"), pid) })
		return
	}
	if err == nil {
		t.receiveNote(socket, pid)
	}
	_ = unix.Close(socket) // it was only read
	resource.Refill()
}

func (t *Transport) awaitNote(socket *os.File, pid int) {
	defer resource.Refill()
	defer socket.Close() //nolint:errcheck // only read
	defer context.AfterFunc(t.running, func() { _ = socket.SetReadDeadline(time.Now()) })()
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Read(func(fd uintptr) bool {
			ready := isReadable(int(fd), 0)
			if ready {
				t.receiveNote(int(fd), pid)
			}
			return ready
		})
	}
}

func (t *Transport) receiveNote(socket, pid int) {
	var n note
	file, err := resource.Await(t.running, func() (*os.File, error) {
		return resource.Open(func() (*os.File, error) { return peekNote(socket, n.bytes()) })
	})
	g := sharedmem.Grant{File: file}
	defer g.Close()
	if err == nil {
		t.answer(&n, g, pid)
	} else if resource.IsExhausted(err) {
		t.exhausted(err)
	}
}

// peekNote leaves the note in the socket, since a file for which there is no descriptor would be lost with it.
func peekNote(socket int, data []byte) (file *os.File, err error) {
	rights := make([]byte, unix.CmsgLen(4)) // room for one
	_, n, flags, _, err := unix.Recvmsg(socket, data, rights, unix.MSG_PEEK|unix.MSG_CMSG_CLOEXEC)
	if err != nil {
		return nil, err
	}
	if messages, _ := unix.ParseSocketControlMessage(rights[:n]); len(messages) == 1 {
		if files, _ := unix.ParseUnixRights(&messages[0]); len(files) == 1 {
			return os.NewFile(uintptr(files[0]), "shared memory"), nil
		}
	}
	if flags&unix.MSG_CTRUNC != 0 {
		return nil, unix.EMFILE
	}
	return nil, nil
}

// sockets are all the descriptors that the transport keeps, besides its mailbox.
type sockets struct {
	listener, bell *os.File
	ringer         int // unbound, since the netpoller would wake for each datagram that a peer reads
}

func openSockets(n name) (s sockets, err error) {
	if s.listener, err = bindSocket(unix.SOCK_SEQPACKET, n.socket(listenerPrefix)); err != nil {
		return s, err
	}
	if s.bell, err = bindSocket(unix.SOCK_DGRAM, n.socket(doorbellPrefix)); err != nil {
		return s, errors.Join(err, s.listener.Close())
	}
	if s.ringer, err = newSocket(unix.SOCK_DGRAM); err != nil {
		return s, errors.Join(err, s.listener.Close(), s.bell.Close())
	}
	const ringsUnderway = 1 << 20 // bytes, which the system cuts to what it allows
	_ = unix.SetsockoptInt(s.ringer, unix.SOL_SOCKET, unix.SO_SNDBUF, ringsUnderway)
	return s, nil
}

func newSocket(kind int) (int, error) {
	return resource.Open(func() (int, error) {
		return unix.Socket(unix.AF_UNIX, kind|unix.SOCK_NONBLOCK|unix.SOCK_CLOEXEC, 0)
	})
}

func bindSocket(kind int, at socketAddress) (*os.File, error) {
	socket, err := newSocket(kind)
	if err != nil {
		return nil, os.NewSyscallError("socket", resource.Explain(err))
	}
	if err = at.call(unix.SYS_BIND, socket); err == nil && kind == unix.SOCK_SEQPACKET {
		err = unix.Listen(socket, unix.SOMAXCONN)
	}
	if err != nil {
		return nil, errors.Join(&net.OpError{Op: "listen", Net: "unix", Err: err}, unix.Close(socket))
	}
	return os.NewFile(uintptr(socket), "socket"), nil
}
