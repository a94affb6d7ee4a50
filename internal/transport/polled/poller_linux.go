package polled

import (
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/transport/peernet"
)

// Gathers says whether sockets that are not portable are Gatherers.
const Gathers = true

// A poller watches sockets that the Go runtime knows nothing of, so that
// traffic wakes no thread while the host polls.
//
// The sockets are in one epoll set. That set is a member of a second,
// the gate, which the runtime does watch, and which is open only while armed.
// The gate also holds each socket for its end alone: what was last written to
// it may have to be sent again, whether or not the host polls.
type poller struct {
	set, gate int
	gateFile  *os.File
	gateOpen  bool

	sockets map[int32]*rawSocket // by descriptor
	only    *rawSocket           // if there is just one
	events  [64]unix.EpollEvent
	found   []Event[any]

	pipe pipe
}

func newPoller() (_ *poller, err error) {
	p := &poller{sockets: map[int32]*rawSocket{}}
	if p.set, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return nil, err
	}
	if p.gate, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		unix.Close(p.set)
		return nil, err
	}
	if err = unix.SetNonblock(p.gate, true); err == nil {
		err = unix.EpollCtl(p.gate, unix.EPOLL_CTL_ADD, p.set, &unix.EpollEvent{Events: unix.EPOLLONESHOT})
	}
	p.gateFile = os.NewFile(uintptr(p.gate), "tcp gate")
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

// adopt moves conn's socket out of the runtime. If the system is short of
// descriptors it returns nil, and conn is as it was.
func (p *poller) adopt(conn *peernet.Conn, owner any, options Options) Socket {
	raw, err := conn.Socket().SyscallConn()
	if err != nil {
		return nil
	}
	fd := -1
	if raw.Control(func(own uintptr) { fd, err = unix.FcntlInt(own, unix.F_DUPFD_CLOEXEC, 0) }) != nil || err != nil {
		return nil
	}
	if unix.EpollCtl(p.gate, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLRDHUP | unix.EPOLLONESHOT}) != nil {
		unix.Close(fd)
		return nil
	}
	if unix.EpollCtl(p.set, unix.EPOLL_CTL_ADD, fd, &unix.EpollEvent{Events: unix.EPOLLIN, Fd: int32(fd)}) != nil {
		control(p.gate, unix.EPOLL_CTL_DEL, fd, 0)
		unix.Close(fd)
		return nil
	}
	conn.Close()
	if options.Local {
		// There is no congestion inside a host, and a default such as BBR paces anyway.
		_ = unix.SetsockoptString(fd, unix.IPPROTO_TCP, unix.TCP_CONGESTION, "reno")
	}
	if options.Unsent > 0 {
		_ = unix.SetsockoptInt(fd, unix.IPPROTO_TCP, unix.TCP_NOTSENT_LOWAT, options.Unsent)
	}
	s := &rawSocket{poller: p, fd: fd, owner: owner}
	p.sockets[int32(fd)] = s
	p.findOnly()
	if conn.Encrypted() {
		return secure(conn, s)
	}
	s.lendAtOnce = options.Lend
	return s
}

func (p *poller) forget(fd int) {
	// Closing would not do: a child between fork and exec keeps the socket in the set.
	control(p.set, unix.EPOLL_CTL_DEL, fd, 0)
	control(p.gate, unix.EPOLL_CTL_DEL, fd, 0)
	delete(p.sockets, int32(fd))
	p.findOnly()
}

func (p *poller) findOnly() {
	p.only = nil
	if len(p.sockets) == 1 {
		for _, p.only = range p.sockets {
		}
	}
}

// ready takes a lone socket for ready: reading it saves asking first.
func (p *poller) ready() []Event[any] {
	p.found = p.found[:0]
	if len(p.sockets) == 0 {
		return nil
	}
	if p.only != nil && !p.only.blocked {
		p.found = append(p.found, Event[any]{Owner: p.only.owner})
		return p.found
	}
	for _, event := range p.events[:pollEvents(p.set, p.events[:])] {
		p.found = append(p.found, Event[any]{p.sockets[event.Fd].owner, event.Events&^unix.EPOLLIN != 0})
	}
	return p.found
}

// pollEvents does not wait, and so need not tell the scheduler.
func pollEvents(set int, events []unix.EpollEvent) int {
	n, _, errno := unix.RawSyscall6(unix.SYS_EPOLL_PWAIT, uintptr(set), uintptr(unsafe.Pointer(&events[0])), uintptr(len(events)), 0, 0, 0)
	if errno != 0 {
		return 0
	}
	return int(n)
}

// watch calls wake each time the open gate sees a ready socket, or a socket ends, until close.
func (p *poller) watch(wake func()) {
	raw, err := p.gateFile.SyscallConn()
	if err != nil {
		return
	}
	events := make([]unix.EpollEvent, len(p.events))
	_ = raw.Read(func(gate uintptr) bool {
		for pollEvents(int(gate), events) > 0 {
			wake()
		}
		return false
	})
}

func (p *poller) arm() {
	p.gateOpen = true
	control(p.gate, unix.EPOLL_CTL_MOD, p.set, unix.EPOLLIN|unix.EPOLLONESHOT)
}

func (p *poller) disarm() {
	if p.gateOpen {
		p.gateOpen = false
		control(p.gate, unix.EPOLL_CTL_MOD, p.set, unix.EPOLLONESHOT)
	}
}

// control changes a member of a set, which cannot fail while both are open.
func control(set, operation, fd int, events uint32) {
	if err := unix.EpollCtl(set, operation, fd, &unix.EpollEvent{Events: events, Fd: int32(fd)}); err != nil {
		panic(fmt.Sprintf("the program has closed a descriptor of Navette: epoll_ctl: %v", err))
	}
}

func (p *poller) close() {
	p.pipe.close()
	p.gateFile.Close()
	unix.Close(p.set)
}
