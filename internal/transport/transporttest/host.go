package transporttest

import (
	"bytes"
	"sync"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
)

// Host is a working transport.Host that keeps what it receives, and fails the
// test when its transport breaks a rule. Only one goroutine may drive it.
type Host struct {
	sync.Mutex
	Self      placement.Process
	Transport transport.Transport

	// OnFrame, if set, is called as each frame begins to arrive.
	OnFrame func(from placement.Process, frame *Frame)
	// OnUnlocked, if set, stands for another goroutine that gets the lock before a long copy.
	OnUnlocked func()
	// Staged counts the bytes that have gone through the Pack and the Unpack of its sources and sinks.
	Staged int
	// Landing says where streamed bodies go.
	Landing Layout

	job     *Job
	links   map[*Host]transport.Link
	inboxes map[placement.Process]*Inbox
	polling bool
	closing bool
}

// Inbox is what one peer has sent to a Host.
type Inbox struct {
	Frames []*Frame
	Cause  error // given to Lost

	host *Host
	from placement.Process
}

// Receiver implements transport.Host.
func (h *Host) Receiver(peer placement.Process) transport.Receiver {
	if h.TryLock() {
		h.Unlock()
		h.job.t.Errorf("Receiver was called without the lock")
	}
	if !h.job.Map.Has(peer) {
		h.job.t.Errorf("Receiver was called for the stranger %v", peer)
	}
	return h.inbox(peer)
}

// Wake implements transport.Host.
func (h *Host) Wake() {
	select {
	case h.job.wake <- struct{}{}:
	default:
	}
}

// LockWanted implements transport.ThreadedHost.
func (h *Host) LockWanted() bool { return false }

// Contended implements transport.ThreadedHost. It is true while OnUnlocked is set.
func (h *Host) Contended() bool { return h.OnUnlocked != nil }

// Unlocked implements transport.DoorbellHost.
func (h *Host) Unlocked(copy func()) {
	h.expectPolling("Unlocked")
	h.Unlock()
	if h.OnUnlocked != nil {
		h.OnUnlocked()
	}
	copy()
	h.Lock()
	h.polling = true
}

// From returns what peer has sent so far.
func (h *Host) From(peer *Host) *Inbox {
	h.Lock()
	defer h.Unlock()
	return h.inbox(peer.Self)
}

func (h *Host) inbox(peer placement.Process) *Inbox {
	if h.inboxes[peer] == nil {
		h.inboxes[peer] = &Inbox{host: h, from: peer}
	}
	return h.inboxes[peer]
}

// Link returns the link to peer, opened on first use. The lock must be held.
func (h *Host) Link(peer *Host) transport.Link {
	if h.links[peer] == nil {
		h.links[peer] = h.Transport.Open(peer.Self, h.job.AddressOf(peer))
	}
	return h.links[peer]
}

// Path returns the path to peer.
func (h *Host) Path(peer *Host) transport.Path {
	h.Lock()
	defer h.Unlock()
	return h.Link(peer).Path()
}

// Send sends copies of header and body, and spoils the copies on return.
func (h *Host) Send(to *Host, header, body []byte, more bool) {
	header, body = bytes.Clone(header), bytes.Clone(body)
	h.Lock()
	defer h.Unlock()
	h.Link(to).Send(header, body, more)
	clear(header)
	clear(body)
}

// Stream streams a copy of body, which is spoilt on release.
func (h *Host) Stream(to *Host, header, body []byte, layout Layout) *Source {
	header, source := bytes.Clone(header), h.NewSource(body, layout)
	h.Lock()
	defer h.Unlock()
	h.Link(to).Stream(header, source)
	clear(header)
	return source
}

// Poll polls the transport once.
func (h *Host) Poll() bool {
	h.Lock()
	defer h.Unlock()
	h.polling = true
	moved := h.Transport.Poll()
	h.polling = false
	return moved
}

// Drained asks the transport, with the lock held.
func (h *Host) Drained() bool { return h.locked(h.Transport.Drained) }

func (h *Host) locked(f func() bool) bool {
	h.Lock()
	defer h.Unlock()
	return f()
}

// Close closes the transport, once. The job no longer polls it.
func (h *Host) Close() {
	if h.closing {
		return
	}
	h.closing = true
	if err := h.Transport.Close(); err != nil {
		h.job.t.Errorf("Close: %v", err)
	}
}

func (h *Host) expectPolling(call string) {
	if !h.polling && !h.closing {
		h.job.t.Errorf("%s was called outside Poll", call)
	}
}

// Deliver implements transport.Receiver.
func (in *Inbox) Deliver(header, body []byte) {
	in.add(&Frame{Header: bytes.Clone(header), Body: bytes.Clone(body), Ended: true})
}

// Land implements transport.Receiver.
func (in *Inbox) Land(header []byte, size int) transport.Sink {
	frame := &Frame{Header: bytes.Clone(header), Streamed: true}
	layout := in.host.Landing
	in.add(frame)
	if layout == Discarded {
		frame.Ended = true
		return nil
	}
	frame.Body = make([]byte, size)
	return &sink{in.host, frame, layout, make([]bool, (size+transport.Granule-1)/transport.Granule)}
}

func (in *Inbox) add(frame *Frame) {
	in.host.expectPolling("a receiver")
	if in.Cause != nil {
		in.host.job.t.Errorf("a frame came after Lost(%v)", in.Cause)
	}
	in.Frames = append(in.Frames, frame)
	if in.host.OnFrame != nil {
		in.host.OnFrame(in.from, frame)
	}
}

// Lost implements transport.Receiver.
func (in *Inbox) Lost(cause error) {
	in.host.expectPolling("Lost")
	if cause == nil || in.Cause != nil {
		in.host.job.t.Errorf("Lost(%v) came after Lost(%v); want one call, with a cause", cause, in.Cause)
	}
	in.Cause = cause
}

// Has reports whether count frames have arrived and all frames have ended.
func (in *Inbox) Has(count int) bool {
	if len(in.Frames) < count {
		return false
	}
	for _, frame := range in.Frames {
		if !frame.Ended {
			return false
		}
	}
	return true
}
