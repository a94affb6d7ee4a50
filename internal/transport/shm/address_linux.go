package shm

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"runtime"
)

// A name is the random part of the names of a process's abstract sockets.
type name [26]byte

func (n name) listener() string { return "@navette-" + string(n[:]) }
func (n name) doorbell() string { return n.listener() + "-bell" }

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
