package shm

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"net"
	"os"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/resource"
	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/base/version"
	"github.com/navette-mpi/navette/internal/transport"
)

// An address is the name of an abstract socket, a space, and the domain in
// which processes can share memory: one kernel, network namespace, user and architecture.
type address []byte

func newAddress() address {
	// Where /proc is hidden, the launcher's word on hosts has to do.
	boot, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	namespace, _ := os.Readlink("/proc/self/ns/net")
	domain := sha256.Sum256(fmt.Append(boot, namespace, os.Geteuid(), runtime.GOARCH))
	return fmt.Appendf(nil, "@navette-%s %x", rand.Text(), domain[:12])
}

func (a address) split() (socket *net.UnixAddr, domain []byte) {
	name, domain, _ := bytes.Cut(a, []byte(" "))
	return &net.UnixAddr{Net: "unixpacket", Name: string(name)}, domain
}

// Reaches reports whether the processes with two addresses can share memory.
func Reaches(own, other []byte) bool {
	_, ours := address(own).split()
	_, theirs := address(other).split()
	return bytes.Equal(ours, theirs)
}

// end is what both ends of a segment know of the other.
type end struct {
	peer    placement.Process
	socket  int // while connected
	pid     int
	mayCopy bool // directly to or from the peer's memory
	open    bool
}

var doorbell = []byte{0}

// wake rings the other end if it has asked for that.
func (e *end) wake(asleep *atomic.Uint32) {
	if asleep.Load() != 0 {
		e.ring(asleep)
	}
}

func (e *end) ring(asleep *atomic.Uint32) {
	if asleep.Swap(0) != 0 && e.open {
		// A full socket rings already, and a broken one is seen by watch.
		_ = unix.Sendto(e.socket, doorbell, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, nil)
	}
}

// connect fills e from a socket, unless another user is at its other end.
func (e *end) connect(socket *net.UnixConn, singleCopy bool) error {
	raw, err := socket.SyscallConn()
	if err != nil {
		return err
	}
	var who *unix.Ucred
	if closed := raw.Control(func(fd uintptr) {
		e.socket = int(fd)
		who, err = unix.GetsockoptUcred(e.socket, unix.SOL_SOCKET, unix.SO_PEERCRED)
	}); closed != nil || err != nil {
		return errors.Join(closed, err)
	}
	if int(who.Uid) != os.Geteuid() {
		return fmt.Errorf("its socket belongs to user %d", who.Uid)
	}
	e.pid, e.mayCopy, e.open = int(who.Pid), singleCopy && who.Pid > 0, true
	return nil
}

// admit lets a peer copy to and from this process, before any stream can offer that. Another
// job is left out, since its common ancestor with this one may be that of the whole system.
func (t *Transport) admit(e *end) {
	if e.mayCopy && t.id.Contacts == nil {
		sharedmem.AllowPtrace(e.pid)
	}
}

const (
	helloSize   = 16 + sha256.Size
	acceptPause = 100 * time.Millisecond

	// passingPatience bounds the wait for room among a user's descriptors in
	// flight, of which ulimit -n allows so many in all processes together.
	passingPatience = time.Minute
)

// hello comes with a segment's file, or holds its handle. It proves that the
// writer has the pair's secret and the same frames.
func hello(secret []byte, from, to placement.Process, handle sharedmem.Handle) []byte {
	proof := transport.Proof(secret, fmt.Appendln(nil, "shm", version.Protocol, from, to, handle))
	said := binary.NativeEndian.AppendUint64(nil, uint64(from.Job)<<32|uint64(from.Index))
	return append(binary.NativeEndian.AppendUint64(said, uint64(handle)), proof...)
}

var (
	errEnded    = errors.New("its process has ended")
	errStranger = errors.New("not a process of this job")
)

// dial hands a segment to its reader, and then watches the socket.
func (t *Transport) dial(p *peer, to address, g sharedmem.Grant) {
	name, _ := to.split()
	socket, err := resource.Await(t.running, func() (*net.UnixConn, error) {
		return resource.OpenLasting(func() (*net.UnixConn, error) { return resource.DialUnix(t.running, name.Net, name.Name) })
	})
	if errors.Is(err, unix.ECONNREFUSED) {
		err = errEnded
	}
	t.host.Lock()
	if err == nil {
		err = t.adopt(socket)
	}
	if err == nil {
		err = p.writer.connect(socket, t.singleCopy)
	}
	if err == nil {
		t.admit(&p.writer.end)
	}
	t.host.Unlock()
	if err == nil {
		err = t.sendSegment(socket, p.id, g)
	}
	if g.Close(); err == nil {
		err = t.watch(socket)
	}
	t.host.Lock()
	defer t.host.Unlock()
	t.end(p, err)
	if !resource.IsExhausted(err) { // which the peer must not take for this process's end
		t.discard(socket, &p.writer.end)
	}
}

func (t *Transport) sendSegment(socket *net.UnixConn, to placement.Process, g sharedmem.Grant) error {
	var rights []byte
	if g.File != nil {
		rights = unix.UnixRights(int(g.File.Fd()))
	}
	tooMany := func(err error) bool { return errors.Is(err, unix.ETOOMANYREFS) }
	_, err := resource.Retry(t.running, passingPatience, tooMany, func() (int, error) {
		n, _, err := socket.WriteMsgUnix(hello(t.id.SecretWith(to), t.id.Self, to, g.Handle), rights, nil)
		return n, err
	})
	if tooMany(err) {
		return resource.Exhausted(errors.New("too many of this user's descriptors are on their way between processes; raise ulimit -n"))
	}
	return err
}

// discard closes a socket that has ended, since a process may outlive any number of other jobs.
func (t *Transport) discard(socket *net.UnixConn, e *end) {
	if e.open = false; t.sockets[socket] {
		delete(t.sockets, socket)
		_ = socket.Close()
	}
}

// adopt makes a socket one that Close closes.
func (t *Transport) adopt(socket *net.UnixConn) error {
	if t.closed {
		return errors.Join(net.ErrClosed, socket.Close())
	}
	t.sockets[socket] = true
	return nil
}

// watch turns rings into wake-ups until the socket ends.
func (t *Transport) watch(socket *net.UnixConn) error {
	var rung [1]byte
	for {
		if _, err := socket.Read(rung[:]); err != nil {
			return errEnded
		}
		t.host.Wake()
	}
}

// Start implements transport.Transport.
func (t *Transport) Start(host transport.Host) error {
	t.host, t.secondLook = host, time.AfterFunc(secondLookDelay, host.Wake)
	t.running, t.stop = context.WithCancel(context.Background())
	t.goroutines.Go(t.acceptAll)
	return nil
}

func (t *Transport) acceptAll() {
	for waited := time.Duration(0); ; {
		socket, err := resource.OpenLasting(t.listener.AcceptUnix)
		switch {
		case err == nil:
			waited = 0
			t.goroutines.Go(func() { t.serve(socket) })
			continue
		case errors.Is(err, net.ErrClosed):
			return
		case !resource.LacksDescriptors(err) || !t.isCalled(): // accept wants a descriptor before it looks for a caller
		case waited >= resource.DescriptorPatience:
			t.exhausted(resource.Explain(err))
			return
		default:
			waited += acceptPause
		}
		select {
		case <-time.After(acceptPause):
		case <-t.running.Done():
		}
	}
}

// isCalled reports whether a caller waits to be accepted.
func (t *Transport) isCalled() (called bool) {
	if raw, err := t.listener.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) {
			ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			called = ready > 0
		})
	}
	return called
}

// exhausted reports that a caller cannot be served. The caller is left waiting
// until this process has said why, so that it reports no death.
func (t *Transport) exhausted(cause error) {
	t.host.Lock()
	defer t.host.Unlock()
	t.end(t.peer(t.id.Self), cause)
}

// serve attaches to the segment that a dialer sends, and then watches the socket.
// A stranger is dropped without a word.
func (t *Transport) serve(socket *net.UnixConn) {
	t.host.Lock()
	err := t.adopt(socket)
	t.host.Unlock()
	if err != nil {
		return
	}
	r := &reader{transport: t}
	var g sharedmem.Grant
	if err = r.connect(socket, t.singleCopy); err == nil {
		g, err = t.receiveSegment(socket, r)
	}
	proven := err == nil
	if proven {
		t.admit(&r.end)
		r.segment, err = mapSegment(g, t.dataSize)
	}
	if g.Close(); resource.IsExhausted(err) {
		t.exhausted(err)
		return
	}
	t.host.Lock()
	defer t.host.Unlock()
	if proven && err != nil {
		t.end(t.peer(r.peer), err)
	}
	if err != nil || !t.attach(r) {
		_ = r.unmap()
		if !t.closed {
			delete(t.sockets, socket)
			_ = socket.Close()
		}
		return
	}
	t.host.Unlock()
	err = t.watch(socket)
	t.host.Lock()
	t.end(t.peers[r.peer], err)
	t.discard(socket, &r.end)
}

// receiveSegment has no time limit: the dialer is of this user, and may be stopped for long.
func (t *Transport) receiveSegment(socket *net.UnixConn, r *reader) (g sharedmem.Grant, err error) {
	said := make([]byte, helloSize)
	g.File, err = peekHello(socket, said)
	name := binary.NativeEndian.Uint64(said)
	r.peer, g.Handle = placement.Process{Job: placement.Job(name >> 32), Index: int32(name)}, sharedmem.Handle(binary.NativeEndian.Uint64(said[8:]))
	if secret := t.id.SecretWith(r.peer); secret == nil || !hmac.Equal(said, hello(secret, r.peer, t.id.Self, g.Handle)) {
		return g, errStranger
	}
	if resource.LacksDescriptors(err) {
		g.File, err = resource.Await(t.running, func() (*os.File, error) {
			return resource.Open(func() (*os.File, error) { return peekHello(socket, said) })
		})
	}
	if err == nil {
		_, err = socket.Read(said)
	}
	return g, err
}

// peekHello leaves the hello in the socket, since a file for which there is no descriptor would be lost with it.
func peekHello(socket *net.UnixConn, said []byte) (file *os.File, err error) {
	raw, err := socket.SyscallConn()
	if err != nil {
		return nil, err
	}
	rights, n, flags := make([]byte, unix.CmsgLen(4)), 0, 0 // room for one
	if closed := raw.Read(func(fd uintptr) bool {
		_, n, flags, _, err = unix.Recvmsg(int(fd), said, rights, unix.MSG_PEEK|unix.MSG_CMSG_CLOEXEC)
		return !errors.Is(err, unix.EAGAIN)
	}); closed != nil || err != nil {
		return nil, errors.Join(closed, err)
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

func (t *Transport) attach(r *reader) bool {
	if t.closed {
		return false
	}
	p := t.peer(r.peer)
	if p.reader != nil || p.cause != nil {
		return false
	}
	p.reader, r.receiver = r, t.host.Receiver(r.peer)
	t.readers = append(t.readers, r)
	r.control.attached.Store(1)
	t.host.Wake()
	return true
}
