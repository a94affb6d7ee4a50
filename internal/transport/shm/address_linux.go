package shm

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A name is the random part of the names of a process's abstract sockets.
type name [26]byte

// The paths of its two sockets are a zero, one of these, and the name.
const listenerPrefix, doorbellPrefix = "navette-note-", "navette-bell-"

// A socketAddress is the system's form of such a path. Unlike unix.Sockaddr, it can stay on the stack.
type socketAddress struct {
	family uint16
	path   [1 + len(listenerPrefix) + len(name{})]byte
}

func (n name) socket(prefix string) (a socketAddress) {
	a.family = unix.AF_UNIX
	copy(a.path[1+copy(a.path[1:], prefix):], n[:])
	return a
}

// call binds or connects a socket that does not block.
func (a socketAddress) call(number uintptr, socket int) error {
	if _, _, errno := unix.RawSyscall(number, uintptr(socket), uintptr(unsafe.Pointer(&a)), unsafe.Sizeof(a)); errno != 0 {
		return errno
	}
	return nil
}

// ring sends a datagram of one byte.
func (a socketAddress) ring(socket int) unix.Errno {
	_, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(socket), uintptr(unsafe.Pointer(&a)), 1, unix.MSG_NOSIGNAL, uintptr(unsafe.Pointer(&a)), unsafe.Sizeof(a))
	return errno
}

// An address is a name, and then the domain in which processes can
// share memory: one kernel, network namespace, user and architecture.
type address []byte

func newAddress() address {
	// Where /proc is hidden, the launcher's word on hosts has to do.
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/net")
	domain := sha256.Sum256(fmt.Append(boot, namespace, os.Geteuid(), runtime.GOARCH))
	return fmt.Appendf(nil, "%.*s %x", len(name{}), rand.Text(), domain[:12])
}

func (a address) split() (n name, domain []byte) {
	text, domain, _ := bytes.Cut(a, []byte(" "))
	copy(n[:], text)
	return n, domain
}

// Reaches reports whether the processes with two addresses can share memory.
func Reaches(own, other []byte) bool {
	_, ours := address(own).split()
	_, theirs := address(other).split()
	return bytes.Equal(ours, theirs)
}
