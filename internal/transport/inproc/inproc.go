// Package inproc joins several engine processes inside one operating-system
// process. It lets tests run the protocols between processes under the race
// detector, with delays that reorder what different senders send.
package inproc

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/transport"
)

var errClosed = errors.New("it has closed its transport")

// A Network connects the transports made from it. The zero value has no delays.
type Network struct {
	MaxDelay time.Duration // of a frame, drawn at random
	Seed     uint64

	members sync.Map // placement.Process to *Transport
}

// A Transport is one process's end of a Network.
type Transport struct {
	network *Network
	self    placement.Process
	host    transport.Host
	random  *rand.Rand
	links   []*link
	lost    map[placement.Process]bool

	mu     sync.Mutex // never held together with another
	inbox  []frame
	met    map[*Transport]bool // those who must hear of Close
	armed  bool
	closed bool
}

// A frame without a header says that its sender has closed.
type frame struct {
	from         placement.Process
	header, body []byte
	streamed     bool
	due          time.Time
}

// New returns the transport of a process.
func (n *Network) New(id transport.Identity) (transport.Transport, error) {
	t := &Transport{
		network: n, self: id.Self, random: rand.New(rand.NewPCG(n.Seed, uint64(id.Self.Index))),
		lost: map[placement.Process]bool{}, met: map[*Transport]bool{},
	}
	n.members.Store(id.Self, t)
	return t, nil
}

// Start implements transport.Transport.
func (t *Transport) Start(host transport.Host) error {
	t.host = host
	return nil
}

// Address is empty: the network knows its members.
func (t *Transport) Address() []byte { return nil }

// Open implements transport.Transport.
func (t *Transport) Open(peer placement.Process, _ []byte) transport.Link {
	member, _ := t.network.members.Load(peer)
	l := &link{from: t, to: member.(*Transport)}
	t.links = append(t.links, l)
	if t.meet(l.to); !l.to.meet(t) {
		t.put(frame{from: peer})
	}
	return l
}

func (t *Transport) meet(other *Transport) (open bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.closed {
		t.met[other] = true
	}
	return !t.closed
}

func (t *Transport) put(f frame) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return
	}
	t.inbox = append(t.inbox, f)
	if t.armed {
		t.armed = false
		t.host.Wake()
	}
}

// Poll implements transport.Transport.
func (t *Transport) Poll() (moved bool) {
	for _, f := range t.takeDue() {
		t.deliver(f)
		moved = true
	}
	for i := 0; i < len(t.links); i++ {
		moved = t.links[i].releaseSources() || moved
	}
	return moved
}

// takeDue removes the frames whose time has come, keeping each sender's order.
func (t *Transport) takeDue() (due []frame) {
	t.mu.Lock()
	defer t.mu.Unlock()
	inbox := t.inbox
	t.inbox = nil
	if t.network.MaxDelay == 0 || len(inbox) == 0 {
		return inbox
	}
	now, late := time.Now(), map[placement.Process]bool{}
	for _, f := range inbox {
		if late[f.from] || f.due.After(now) {
			late[f.from] = true
			t.inbox = append(t.inbox, f)
		} else {
			due = append(due, f)
		}
	}
	return due
}

func (t *Transport) deliver(f frame) {
	receiver := t.host.Receiver(f.from)
	switch {
	case t.lost[f.from]:
	case f.header == nil:
		t.lost[f.from] = true
		receiver.Lost(errClosed)
	case !f.streamed:
		receiver.Deliver(f.header, f.body)
	default:
		if sink := receiver.Land(f.header, len(f.body)); sink != nil {
			const piece = 100 * transport.Granule
			for offset := 0; offset < len(f.body); offset += piece {
				sink.Unpack(f.body[offset:min(offset+piece, len(f.body))], offset)
			}
			sink.Landed(nil)
		}
	}
}

// Arm implements transport.Transport.
func (t *Transport) Arm() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.armed = true
	if len(t.inbox) > 0 && t.network.MaxDelay > 0 {
		time.AfterFunc(t.network.MaxDelay/4, t.host.Wake)
		return t.Drained()
	}
	return len(t.inbox) == 0 && t.Drained()
}

// Disarm implements transport.Transport.
func (t *Transport) Disarm() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.armed = false
}

// Drained implements transport.Transport.
func (t *Transport) Drained() bool {
	for _, l := range t.links {
		if len(l.waiting) > 0 {
			return false
		}
	}
	return true
}

// Close implements transport.Transport.
func (t *Transport) Close() error {
	t.mu.Lock()
	t.closed = true
	t.mu.Unlock()
	for other := range t.met {
		other.put(frame{from: t.self})
	}
	return nil
}

// A link hands frames straight over, except from a streamed one until the next
// Poll, which alone may read a source.
type link struct {
	from, to *Transport
	waiting  []waitingFrame
}

type waitingFrame struct {
	frame
	source transport.Source
}

func (l *link) Path() transport.Path {
	return transport.Path{Name: "inproc", Latency: time.Microsecond, Bandwidth: 1e9, MaxBody: 2 * transport.MinBody}
}

func (l *link) newFrame(header, body []byte) frame {
	f := frame{from: l.from.self, header: bytes.Clone(header), body: bytes.Clone(body)}
	if limit := l.from.network.MaxDelay; limit > 0 {
		f.due = time.Now().Add(time.Duration(l.from.random.Int64N(int64(limit))))
	}
	return f
}

func (l *link) Send(header, body []byte, _ bool) {
	if f := l.newFrame(header, body); len(l.waiting) == 0 {
		l.to.put(f)
	} else {
		l.waiting = append(l.waiting, waitingFrame{frame: f})
	}
}

func (l *link) Stream(header []byte, body transport.Source) {
	l.waiting = append(l.waiting, waitingFrame{l.newFrame(header, nil), body})
	l.from.host.Wake()
}

func (l *link) releaseSources() (moved bool) {
	for ; len(l.waiting) > 0; moved = true {
		w := l.waiting[0]
		l.waiting = l.waiting[1:]
		switch {
		case w.source == nil:
			l.to.put(w.frame)
		case !l.to.meet(l.from):
			w.source.Release(errClosed)
		default:
			w.streamed, w.body = true, make([]byte, w.source.Len())
			w.source.Pack(w.body, 0)
			l.to.put(w.frame)
			w.source.Release(nil)
		}
	}
	return moved
}
