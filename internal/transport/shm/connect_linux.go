package shm

import (
	"bytes"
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

	"github.com/navette-mpi/navette/internal/placement"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/wire"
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

var bell = []byte{0}

// wake rings the other end if it has asked for that.
func (e *end) wake(asleep *atomic.Uint32) {
	if asleep.Load() != 0 {
		e.ring(asleep)
	}
}

func (e *end) ring(asleep *atomic.Uint32) {
	if asleep.Swap(0) != 0 && e.open {
		// A full socket rings already, and a broken one is seen by watch.
		_ = unix.Sendto(e.socket, bell, unix.MSG_DONTWAIT|unix.MSG_NOSIGNAL, nil)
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

const (
	helloSize   = 8 + sha256.Size
	acceptPause = 100 * time.Millisecond
)

// hello comes with a segment, and proves that its writer has the pair's secret
// and the same frames.
func hello(secret []byte, from, to placement.Process) []byte {
	proof := hmac.New(sha256.New, secret)
	fmt.Fprintln(proof, "shm", wire.Version, from, to)
	return proof.Sum(binary.NativeEndian.AppendUint64(nil, uint64(from.Job)<<32|uint64(from.Index)))
}

var errEnded = errors.New("its process has ended")

// dial hands a segment's file to its reader, and then watches the socket.
func (t *Transport) dial(p *peer, to address, file int) {
	name, _ := to.split()
	socket, err := net.DialUnix(name.Net, nil, name)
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
	t.host.Unlock()
	if err == nil {
		_, _, err = socket.WriteMsgUnix(hello(t.id.SecretWith(p.id), t.id.Self, p.id), unix.UnixRights(file), nil)
	}
	if err = errors.Join(err, unix.Close(file)); err == nil {
		err = t.watch(socket)
	}
	t.host.Lock()
	defer t.host.Unlock()
	t.end(p, explain(err))
	t.discard(socket, &p.writer.end)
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
	t.goroutines.Go(t.acceptAll)
	return nil
}

func (t *Transport) acceptAll() {
	for {
		socket, err := t.listener.AcceptUnix()
		switch {
		case err == nil:
			t.goroutines.Go(func() { t.serve(socket) })
		case errors.Is(err, net.ErrClosed):
			return
		case errors.Is(err, unix.EMFILE):
			// The dialer is unknown, and would wait for ever: stop, so that it fails.
			fmt.Fprintln(os.Stderr, "navette:", explain(err))
			_ = t.listener.Close()
		default:
			time.Sleep(acceptPause)
		}
	}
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
	if err = r.connect(socket, t.singleCopy); err == nil {
		err = t.receiveSegment(socket, r)
	}
	t.host.Lock()
	defer t.host.Unlock()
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
func (t *Transport) receiveSegment(socket *net.UnixConn, r *reader) error {
	said, rights := make([]byte, helloSize), make([]byte, unix.CmsgSpace(4))
	_, n, _, _, err := socket.ReadMsgUnix(said, rights)
	if err != nil {
		return err
	}
	var files []int
	if messages, _ := unix.ParseSocketControlMessage(rights[:n]); len(messages) == 1 {
		files, _ = unix.ParseUnixRights(&messages[0])
	}
	for _, file := range files {
		defer unix.Close(file) //nolint:errcheck // only mapped
	}
	name := binary.NativeEndian.Uint64(said)
	r.peer = placement.Process{Job: placement.Job(name >> 32), Index: int32(name)}
	if secret := t.id.SecretWith(r.peer); len(files) != 1 || secret == nil || !hmac.Equal(said, hello(secret, r.peer, t.id.Self)) {
		return errors.New("not a process of this job")
	}
	if r.segment, err = mapSegment(files[0], t.dataSize); err != nil {
		return err
	}
	return nil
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
