package shm

import (
	"context"
	"errors"
	"net"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/transport"
)

// Available reports whether this system has the transport.
const Available = true

// Transport is a process's shared-memory transport.
type Transport struct {
	polled Polled
	check  pulseCheck
	doorbell
	pool     pool
	grants   grants
	crossing crossing
	arrivals []arrival // kept for its memory

	spareBacklogs transport.Queue[transport.Queue[byte]] // so that an idle link keeps no memory

	busy    []*writer
	copying []*reader
	ending  []*peer // whose end Poll must report

	peers    map[placement.Process]*peer
	numbered []*peer // those that were greeted

	id             transport.Identity
	prover         prover
	address        address
	singleCopy     bool
	oversubscribed bool
	host           transport.DoorbellHost
	mailboxGrant   sharedmem.Grant
	sockets
	running    context.Context
	stop       context.CancelFunc
	goroutines sync.WaitGroup
	closed     bool
}

type peer struct {
	writer  writer
	reader  reader
	mailbox mailbox

	held           [classes]uint16 // fragments of ours
	reminded       bool            // of those, since it last returned one
	lent, returned uint64          // of those that entered its queue
	urgency

	id                placement.Process
	name              name
	greeted           bool
	number, ourNumber uint32 // in our references, and in its own
	hasOurs           bool   // it has mapped our mailbox
	pid               int
	mayCopy           bool   // directly to or from its memory
	fromBack          bool   // the end from which this process takes the blocks of a direct copy
	pulse             uint32 // as last seen
	cause             error  // of its end
}

// New returns the transport of a process.
func New(id transport.Identity, values settings.Values) (transport.Transport, error) {
	t := &Transport{id: id, address: newAddress(), singleCopy: settings.SingleCopy.Get(values), peers: map[placement.Process]*peer{}}
	memory, g, err := sharedmem.Create("navette-mailbox", mailboxSize)
	if err != nil {
		return nil, err
	}
	own, _ := t.address.split()
	if t.sockets, err = openSockets(own); err != nil {
		g.Close()
		return nil, errors.Join(err, memory.Unmap())
	}
	t.pool.mailbox, t.mailboxGrant = mailboxIn(memory), g
	t.polled.Inbound = &t.pool.mailbox.inbound.Uint64
	t.grants.dataSize = dataSizeFor(id.Map.ProcessesOn(id.Map.HostOf(id.Self)))
	return t, nil
}

// Start implements transport.Transport.
func (t *Transport) Start(host transport.Host) error {
	t.host = host.(transport.DoorbellHost)
	t.oversubscribed = t.oversubscribed || t.id.Map.HostOversubscribed(t.id.Map.HostOf(t.id.Self))
	t.secondLook, t.check.timer = stoppedTimer(host.Wake), stoppedTimer(t.tick)
	t.crossing.run = t.crossing.cross
	t.running, t.stop = context.WithCancel(context.Background())
	t.goroutines.Go(t.acceptAll)
	t.goroutines.Go(t.listen)
	return nil
}

func stoppedTimer(f func()) *time.Timer {
	timer := time.AfterFunc(time.Hour, f)
	timer.Stop()
	return timer
}

// Address implements transport.Transport.
func (t *Transport) Address() []byte { return t.address }

func (t *Transport) peer(id placement.Process) *peer {
	if t.peers[id] == nil {
		p := &peer{id: id, mayCopy: t.singleCopy}
		p.writer.transport, p.writer.peer, p.reader.transport, p.reader.peer = t, p, t, p
		t.peers[id] = p
	}
	return t.peers[id]
}

// Open implements transport.Transport.
func (t *Transport) Open(id placement.Process, to []byte) transport.Link {
	p := t.peer(id)
	if t.closed {
		p.writer.fail(net.ErrClosed)
	} else if p.cause == nil && !p.greeted {
		n, _ := address(to).split()
		t.greet(p, n)
	}
	return &p.writer
}

// end notes that a peer is gone.
func (t *Transport) end(p *peer, cause error) {
	if p.cause != nil || t.closed {
		return
	}
	p.cause, p.mayCopy = cause, false
	p.writer.fail(cause)
	t.ending, t.polled.Chores = append(t.ending, p), 1
	t.host.Wake()
}

// addChore is for work that may appear while the host is asleep.
func (t *Transport) addChore() {
	if t.polled.Chores = 1; t.armed != 0 {
		t.host.Wake()
	}
}

// Poll implements transport.Transport.
func (t *Transport) Poll() (moved bool) { return t.poll(cellsPerPoll) }

// PollFirst implements transport.Doorbell.
func (t *Transport) PollFirst() (moved bool) { return t.poll(1) }

func (t *Transport) poll(cells int) (moved bool) {
	for _, r := range t.polled.Readers[:t.polled.Count] {
		if _, _, ready := r.next(); ready {
			moved = r.peer.reader.pollRing(cells) || moved
		}
	}
	if t.polled.Inbound.Load() != 0 {
		t.pollQueue()
		moved = true
	}
	if t.check.polls++; t.check.polls%pollsPerClock == 0 {
		t.checkIfDue()
	}
	if t.polled.Chores != 0 {
		return t.doChores() || moved
	}
	return moved
}

func (t *Transport) doChores() (moved bool) {
	for i := 0; i < len(t.busy); i++ {
		moved = t.busy[i].pump() || moved
	}
	t.busy = slices.DeleteFunc(t.busy, func(w *writer) bool { w.busy = !w.idle(); return !w.busy })
	if len(t.busy) == 0 {
		t.endShortage()
	}
	for i := 0; i < len(t.copying); i++ {
		moved = t.copying[i].hasCopy() && t.copying[i].pollDirect() || moved
	}
	t.copying = slices.DeleteFunc(t.copying, func(r *reader) bool { r.copying = r.hasCopy(); return !r.copying })
	for ; len(t.ending) > 0 && !t.crossing.underway; moved = true {
		p := t.ending[0]
		t.ending = t.ending[1:]
		t.reportEnd(p)
	}
	t.polled.Chores = uint32(len(t.busy) + len(t.copying) + len(t.ending))
	return t.copyNext() || moved
}

// stalled reports whether Poll can do nothing until a peer acts.
func (t *Transport) stalled() bool {
	for _, r := range t.polled.Readers[:t.polled.Count] {
		if _, _, ready := r.next(); ready {
			return false
		}
	}
	return t.polled.Inbound.Load() == 0 && len(t.ending) == 0 &&
		!slices.ContainsFunc(t.busy, func(w *writer) bool { return !w.stalled() }) &&
		!slices.ContainsFunc(t.copying, func(r *reader) bool { return !r.directStalled() })
}

// reportEnd delivers what a peer wrote before it ended, and then its loss.
func (t *Transport) reportEnd(p *peer) {
	t.pollQueue()
	r := &p.reader
	if r.Cells != nil {
		r.switchRing(false)
	}
	for r.deaf = true; !r.streams.Empty(); {
		r.land(p.cause)
	}
	t.host.Receiver(p.id).Lost(p.cause)
	p.writer.dropRing()
	// A peer that is lost for another cause may live, and still use both mailboxes.
	if errors.Is(p.cause, errEnded) {
		t.pool.recover(p)
		_ = p.mailbox.memory.Unmap() // a failure only keeps the memory
		p.mailbox = mailbox{}
	}
}

// Drained implements transport.Transport. What is in a queue or a ring outlives its writer.
func (t *Transport) Drained() bool {
	return !slices.ContainsFunc(t.busy, func(w *writer) bool { return w.failure == nil && !w.drained() && t.probe(w.peer) })
}

// Close implements transport.Transport.
func (t *Transport) Close() error {
	t.host.Lock()
	t.closed, t.busy, t.copying, t.ending, t.awaited, t.check.watched = true, nil, nil, nil, nil, nil
	own := t.pool.mailbox.memory
	t.pool.mailbox = mailbox{mailboxControl: new(mailboxControl)} // for a host that still polls or arms
	t.polled = Polled{Inbound: &t.pool.mailbox.inbound.Uint64}
	for _, p := range t.peers {
		p.writer.fail(net.ErrClosed)
	}
	t.host.Unlock()

	t.stop()
	t.secondLook.Stop()
	t.check.timer.Stop()
	err := errors.Join(t.listener.Close(), t.bell.Close(), unix.Close(t.ringer))
	t.goroutines.Wait()
	t.mailboxGrant.Close()
	for _, p := range t.peers {
		err = errors.Join(err, p.writer.memory.Unmap(), p.reader.grant.memory.Unmap(), p.mailbox.memory.Unmap())
	}
	return errors.Join(err, own.Unmap())
}
