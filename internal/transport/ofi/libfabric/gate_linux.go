//go:build ofi && cgo

package libfabric

import (
	"errors"
	"os"

	"golang.org/x/sys/unix"
)

// A gate shows the provider's descriptor to Go's runtime only while it is open,
// so that traffic wakes no thread while the process polls.
type gate struct {
	set, watched int
	file         *os.File
	isOpen       bool
}

func newGate(watched int) (*gate, error) {
	set, err := unix.EpollCreate1(unix.EPOLL_CLOEXEC)
	if err != nil {
		return nil, err
	}
	err = errors.Join(unix.SetNonblock(set, true), unix.EpollCtl(set, unix.EPOLL_CTL_ADD, watched, &unix.EpollEvent{Events: unix.EPOLLONESHOT}))
	g := &gate{set: set, watched: watched, file: os.NewFile(uintptr(set), "libfabric gate")}
	if err != nil {
		g.close()
		return nil, err
	}
	return g, nil
}

func (g *gate) watch(wake func()) {
	raw, err := g.file.SyscallConn()
	if err != nil {
		return
	}
	var event [1]unix.EpollEvent
	_ = raw.Read(func(set uintptr) bool { // it ends when the gate is closed
		if n, _ := unix.EpollWait(int(set), event[:], 0); n != 0 {
			wake()
		}
		return false
	})
}

func (g *gate) open() {
	g.isOpen = true
	g.await(unix.EPOLLIN)
}

func (g *gate) shut() {
	if g.isOpen {
		g.isOpen = false
		g.await(0)
	}
}

func (g *gate) await(events uint32) {
	if err := unix.EpollCtl(g.set, unix.EPOLL_CTL_MOD, g.watched, &unix.EpollEvent{Events: events | unix.EPOLLONESHOT}); err != nil {
		panic("ofi: the program has closed a descriptor of Navette or libfabric: " + err.Error())
	}
}

func (g *gate) close() { g.file.Close() }
