package shm

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/resource"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/transport"
)

// Available reports whether this system has the transport.
const Available = true

// Transport is a process's shared-memory transport.
type Transport struct {
	id             transport.Identity
	address        address
	dataSize       int
	singleCopy     bool
	oversubscribed bool
	host           transport.Host
	listener       *net.UnixListener
	running        context.Context
	stop           context.CancelFunc
	goroutines     sync.WaitGroup
	secondLook     *time.Timer

	readers []*reader
	busy    []*writer
	peers   map[placement.Process]*peer
	ending  []*peer // whose end Poll must report
	sockets map[*net.UnixConn]bool
	armed   bool
	closed  bool
}

type peer struct {
	id     placement.Process
	writer *writer
	reader *reader
	cause  error // of its end
}

// New returns the transport of a process.
func New(id transport.Identity, values settings.Values) (transport.Transport, error) {
	own := newAddress()
	name, _ := own.split()
	listener, err := resource.Open(func() (*net.UnixListener, error) { return net.ListenUnix(name.Net, name) })
	if err != nil {
		return nil, resource.Explain(err)
	}
	sharers, oversubscribed := id.Map.ProcessesOn(id.Map.BlockOf(id.Self).Host), id.Map.Oversubscribed()
	if id.Contacts != nil { // both ends must agree, and have different maps
		sharers, oversubscribed = 64, false
	}
	return &Transport{
		id:             id,
		address:        own,
		listener:       listener,
		dataSize:       dataSizeFor(sharers, oversubscribed),
		oversubscribed: oversubscribed,
		singleCopy:     settings.SingleCopy.Get(values),
		peers:          map[placement.Process]*peer{},
		sockets:        map[*net.UnixConn]bool{},
	}, nil
}

// Address implements transport.Transport.
func (t *Transport) Address() []byte { return t.address }

func (t *Transport) peer(id placement.Process) *peer {
	if t.peers[id] == nil {
		t.peers[id] = &peer{id: id}
	}
	return t.peers[id]
}

// Open implements transport.Transport.
func (t *Transport) Open(id placement.Process, to []byte) transport.Link {
	p := t.peer(id)
	w := &writer{transport: t, maxBody: cellsSize(t.dataSize), failure: p.cause}
	p.writer = w
	if p.cause != nil {
		return w
	}
	s, g, err := createSegment(t.dataSize)
	if err != nil {
		t.end(p, err)
		return w
	}
	w.segment = s
	t.goroutines.Go(func() { t.dial(p, address(slices.Clone(to)), g) })
	return w
}

// end notes that a peer is gone.
func (t *Transport) end(p *peer, cause error) {
	if p.cause != nil || t.closed {
		return
	}
	p.cause = cause
	if p.writer != nil {
		p.writer.fail(cause)
	}
	t.ending = append(t.ending, p)
	t.host.Wake()
}

// wakeIfArmed is for work that appears while the host may be asleep.
func (t *Transport) wakeIfArmed() {
	if t.armed {
		t.host.Wake()
	}
}

// Poll implements transport.Transport.
func (t *Transport) Poll() (moved bool) {
	for _, r := range t.readers {
		if _, _, ready := r.next(); ready || r.copying {
			moved = r.poll() || moved
			if r.failure != nil {
				t.end(t.peers[r.peer], r.failure)
			}
		}
	}
	if len(t.busy) > 0 {
		moved = t.pump() || moved
	}
	for ; len(t.ending) > 0; moved = true {
		p := t.ending[0]
		t.ending = t.ending[1:]
		t.reportEnd(p)
	}
	return moved
}

func (t *Transport) pump() (moved bool) {
	for i := 0; i < len(t.busy); i++ {
		w := t.busy[i]
		moved = w.pump() || moved
		if w.idle() {
			last := len(t.busy) - 1
			w.busy, t.busy[i], t.busy = false, t.busy[last], t.busy[:last]
			i--
		}
	}
	return moved
}

// reportEnd delivers what a peer wrote before it ended, and then its loss.
func (t *Transport) reportEnd(p *peer) {
	if r := p.reader; r != nil {
		r.mayCopy, r.copying = false, false
		for r.poll() {
			continue
		}
		for !r.streams.Empty() {
			r.land(p.cause)
		}
		t.readers = slices.DeleteFunc(t.readers, func(other *reader) bool { return other == r })
	}
	t.host.Receiver(p.id).Lost(p.cause)
	if t.id.Contacts != nil {
		_ = p.unmap() // a failure only keeps the memory
	}
}

func (p *peer) unmap() (err error) {
	if p.writer != nil {
		err = p.writer.unmap()
	}
	if p.reader != nil {
		err = errors.Join(err, p.reader.unmap())
	}
	return err
}

// A writer does not fence between storing a stamp and reading the reader's
// flag, so for some nanoseconds each can miss the other's store. A reader that
// has just set its flag therefore looks once more, long after.
const secondLookDelay = time.Millisecond

// Arm implements transport.Transport. Each flag is stored before the state is
// read, and the other side does the reverse, so one of them notices.
func (t *Transport) Arm() bool {
	t.armed = true
	idle := len(t.ending) == 0
	for _, r := range t.readers {
		if r.control.readerAsleep.Swap(1) == 0 && !sharedmem.StoreIsFenced {
			t.secondLook.Reset(secondLookDelay)
		}
		idle = idle && r.stalled()
	}
	for _, w := range t.busy {
		if w.failure == nil {
			w.control.writerAsleep.Store(1)
		}
		idle = idle && w.stalled()
	}
	return idle
}

// Disarm implements transport.Transport.
func (t *Transport) Disarm() {
	t.armed = false
	for _, r := range t.readers {
		r.control.readerAsleep.Store(0)
	}
}

// Drained implements transport.Transport. Once the reader has mapped a segment,
// what is in it outlives the writer.
func (t *Transport) Drained() bool {
	for _, p := range t.peers {
		if w := p.writer; w != nil && w.failure == nil && (!w.idle() || w.control.attached.Load() == 0) {
			return false
		}
	}
	return true
}

// Close implements transport.Transport.
func (t *Transport) Close() error {
	t.host.Lock()
	t.closed, t.readers, t.busy, t.ending = true, nil, nil, nil
	for _, p := range t.peers {
		if p.writer != nil {
			p.writer.fail(net.ErrClosed)
		}
	}
	sockets := t.sockets
	t.sockets = nil
	t.host.Unlock()

	t.stop()
	t.secondLook.Stop()
	err := t.listener.Close()
	for socket := range sockets {
		err = errors.Join(err, socket.Close())
	}
	t.goroutines.Wait()
	for _, p := range t.peers {
		err = errors.Join(err, p.unmap())
	}
	return err
}
