// Package transport defines how frames move between processes. A transport
// knows nothing of tags or datatypes; package transporttest checks the contract.
//
// A frame is a header and a body. Frames arrive exactly once, and begin to
// arrive in the order they were given to their link. The body of a streamed
// frame may finish after later frames.
//
// Unless a method says otherwise, it is called with the Host's lock held, in
// either direction, and never blocks. A transport's own goroutines take that
// lock before they touch shared state.
package transport

import (
	"context"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
)

// MaxHeader is the longest header of a frame. A header is never empty.
const MaxHeader = 48

// MinBody is the least Path.MaxBody that a link may state.
const MinBody = 4 << 10

// Identity is what a process proves to its peers, and demands of them. The
// bytes of Secret and the hosts' names may be read only from Start on.
type Identity struct {
	Self   placement.Process
	Map    *placement.Map
	Secret []byte // shared by the job, and never sent

	// Contacts, if set, are the peers in place of the job's own processes. Only
	// shm and tcp serve those.
	Contacts *AddressBook

	// Unwatched says that no launcher tells of the peers' deaths.
	Unwatched bool
}

// A Transport connects one process to peers over one kind of network.
type Transport interface {
	// Start begins to accept peers. It is called once, first, without the lock.
	Start(Host) error

	// Address returns what a peer must pass to Open to reach this process.
	// It needs no lock. A peer may use it before Start, and is served after.
	Address() []byte

	// Open returns the link to a peer, at most once per peer. The link takes
	// frames at once; a failure to connect is reported through Receiver.Lost.
	Open(peer placement.Process, address []byte) Link

	// Poll sends what is held back, delivers what has arrived, and reports
	// whether anything moved. Receivers, sources and sinks are called only from
	// Poll, and may themselves call Open, Send and Stream.
	Poll() bool

	// Arm asks for a call of Host.Wake as soon as Poll has work. It returns
	// false if Poll has work already. Spurious wake-ups are harmless.
	Arm() bool

	// Disarm says that the host polls again, so wake-ups may be saved.
	Disarm()

	// Drained reports whether every frame given to a live link will reach its
	// peer even if this process exits now.
	Drained() bool

	// Close ends all links and goroutines. It is called without the lock.
	Close() error
}

// A Fallible Transport may be unable to reach a peer that has its kind of address.
type Fallible interface {
	// Try returns nil once the peer has answered. After an error the host has heard
	// nothing of it, and may take another transport. It blocks, and is called without the lock.
	Try(ctx context.Context, peer placement.Process, address []byte) error
}

// A Link carries frames to one peer. After the peer is lost it drops frames
// and releases sources with the cause.
type Link interface {
	// Path describes the link. It does not change.
	Path() Path

	// Send takes a frame whose body is at most Path.MaxBody long. Both slices
	// are the caller's again on return. With more set, the caller expects to
	// send again soon, and a link that aggregates may hold the frame until the
	// next Poll or for about a millisecond, whichever comes first. One that is sent
	// from within Poll may instead wait until the transport is next polled or armed.
	Send(header, body []byte, more bool)

	// Stream takes a frame with a non-empty body of any length, which is read
	// as it leaves. The header is the caller's again on return.
	Stream(header []byte, body Source)
}

// An UnlockingLink makes a system call to send, for which the host's other threads need not wait.
type UnlockingLink interface {
	// SendUnlocking is Send without more, and not for use within Poll. It may release
	// the host's lock meanwhile, but not before it has taken the frame.
	SendUnlocking(header, body []byte)
}

// A RoomyLink takes frames beyond Path.MaxBody while it has room, at no more cost than a stream.
type RoomyLink interface {
	// HasRoom reports whether the next call of Send may have such a body, of MaxRoomyBody at most.
	HasRoom(body int) bool
}

// MaxRoomyBody is a quarter of the smallest ring of shared memory.
const MaxRoomyBody = 64 << 10

// A Watchable Link may miss its peer's death while it is idle.
type Watchable interface {
	// Watch says that the peer has been awaited for long, so its death must lead to
	// Receiver.Lost. It is repeated while the wait lasts.
	Watch()
}

// Path is what protocols need to know about a link.
type Path struct {
	Name       string        // of the transport
	Latency    time.Duration // one way, nominal
	Bandwidth  float64       // bytes per second, nominal
	MaxBody    int           // of a frame given to Send
	Aggregates bool          // Send may hold frames back
}

// A Source is the body of a streamed frame.
type Source interface {
	Len() int

	// Bytes returns the whole body if it lies in one piece of memory, else nil.
	// That memory does not move until Release.
	Bytes() []byte

	// Pack fills dst from the body at offset. Any range may be read, repeatedly.
	Pack(dst []byte, offset int)

	// Release is called once, when the body is no longer needed.
	Release(err error)
}

// A Sink is where the body of a streamed frame lands.
type Sink interface {
	// Bytes returns memory of exactly the body's length that may be written
	// directly until Landed, or nil if the body must go through Unpack.
	Bytes() []byte

	// Unpack stores src at offset. Each byte is stored once, in any order, and
	// pieces are cut at multiples of Granule.
	Unpack(src []byte, offset int)

	// Landed is called once, when the body is whole or never will be.
	Landed(err error)
}

// Granule divides the offset of every piece given to Sink.Unpack, so that no
// number is cut in two and a sink can reduce while it copies.
const Granule = 64

// Host is the process that a transport serves.
type Host interface {
	sync.Locker

	// Receiver returns the receiver of a peer's frames. The transport has
	// checked that the peer belongs to the job.
	Receiver(peer placement.Process) Receiver

	// Wake makes the host call Poll soon. It needs no lock.
	Wake()
}

// A ThreadedHost has other threads, for which a long Poll should end early or step aside.
type ThreadedHost interface {
	// LockWanted reports whether one of them waits for the lock.
	LockWanted() bool

	// Contended reports whether Unlocked would release the lock, and others have lately wanted it.
	Contended() bool

	// Unlocked is that of DoorbellHost.
	Unlocked(copy func())
}

// A Receiver takes the frames of one peer. Slices are valid during the call only.
type Receiver interface {
	// Deliver hands over a frame that was given to Send.
	Deliver(header, body []byte)

	// Land announces a frame that was given to Stream. A nil sink discards it.
	Land(header []byte, size int) Sink

	// Lost says that the peer has closed, died or cannot be reached. It comes
	// once, after every frame that did arrive. A cause that resource.IsExhausted
	// is this process's own fault. If the peer that suffers from that is
	// unknown, the receiver of the process itself is told.
	Lost(cause error)
}
