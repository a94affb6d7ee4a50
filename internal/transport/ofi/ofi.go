// Package ofi moves frames over RDMA networks, through libfabric.
//
// All that is small travels as records in numbered packets, which are sent under
// credits into receive buffers that the peer has posted. A body takes one of
// four paths by its size:
//
//	mailbox  in a small packet, with other records
//	pool     in a large packet, from and to a pool of registered buffers
//	get      the sender announces a key, the receiver reads, and says done
//	put      the receiver grants chunk after chunk, and the sender writes each
//
// The protocol is plain Go above package fabric. Only package libfabric has C.
package ofi

import (
	"cmp"
	"context"
	"errors"
	"net/netip"
	"sync"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport"
	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
	"github.com/navette-mpi/navette/internal/transport/ofi/libfabric"
	"github.com/navette-mpi/navette/internal/transport/ofi/registry"
	"github.com/navette-mpi/navette/internal/transport/peernet"
)

// Available says whether this build can load libfabric.
const Available = libfabric.Available

// ErrAbsent is the kind of error that says that the library or the provider is missing.
var ErrAbsent = libfabric.ErrAbsent

var errClosed = errors.New("the libfabric transport is closed")

// Transport implements transport.Transport, transport.Exposer and transport.Fallible.
type Transport struct {
	identity transport.Identity
	host     transport.Host
	fabric   fabric.Fabric
	info     fabric.Info
	registry *registry.Registry
	own      address
	path     transport.Path
	getLimit int
	chunk    int
	counts   counts

	running context.Context
	stop    context.CancelFunc
	workers sync.WaitGroup

	links   map[int32]*link // by process index
	pending []*link         // that have work, or wait to do it
	spare   []*link
	due     bool     // Poll has new work
	later   []func() // that must run inside Poll
	polling bool
	closed  bool
	armed   atomic.Bool

	buffers
	operations
	timers
	watchdog
}

// Options are the choices that settings do not make.
type Options struct {
	// HardwareOnly refuses software providers, unless the settings name one.
	HardwareOnly bool

	// Peers is how many processes this one may talk to, if not all of its job.
	Peers int

	// Open stands in for libfabric.Open.
	Open func(libfabric.Config) (fabric.Fabric, error)
}

// New returns a transport on the best provider that the settings allow.
func New(identity transport.Identity, values settings.Values) (transport.Transport, error) {
	return Options{}.New(identity, values)
}

// New is the function New with options.
func (o Options) New(identity transport.Identity, values settings.Values) (transport.Transport, error) {
	if settings.Encrypt.Get(values) {
		return nil, fault.New(fault.Arg, "libfabric does not encrypt; use the transport tcp, or leave the setting encrypt off")
	}
	if o.Open == nil {
		o.Open = libfabric.Open
	}
	if o.Peers == 0 {
		o.Peers = identity.Map.Processes()
	}
	t := &Transport{identity: identity, links: map[int32]*link{}}
	if err := t.bind(values); err != nil {
		return nil, fault.New(fault.Other, "%w", err)
	}
	var err error
	if t.fabric, err = o.Open(o.config(identity, values, t.listener.Address())); err != nil {
		t.listener.Close()
		return nil, fault.New(fault.Other, "%w", err)
	}
	t.running, t.stop = context.WithCancel(context.Background())
	t.configure(values, o.Peers)
	if err := t.makeBuffers(); err != nil {
		return nil, errors.Join(fault.New(fault.Other, "%w", err), t.Close())
	}
	return t, nil
}

func (o Options) config(identity transport.Identity, values settings.Values, listening peernet.Address) libfabric.Config {
	var ips []netip.Addr
	for _, ip := range listening.IPs {
		ips = append(ips, ip.Addr)
	}
	return libfabric.Config{
		Library: settings.OFILibrary.Get(values), Provider: settings.OFIProvider.Get(values), Domain: settings.OFIDomain.Get(values),
		HardwareOnly: o.HardwareOnly, Force: fabric.Modes(settings.OFIForce.Get(values)), IPs: ips,
		Place: identity.Map.PlaceOnHost(identity.Self),
	}
}

func (t *Transport) configure(values settings.Values, peers int) {
	t.info = t.fabric.Info()
	t.registry = registry.New(t.fabric, settings.OFICache.Get(values), libfabric.NewWatcher())
	t.chunk = min(settings.OFIChunk.Get(values), t.info.MaxMessage) &^ (transport.Granule - 1)
	t.path = transport.Path{Name: "ofi", Latency: 2 * time.Microsecond, Bandwidth: 12e9, MaxBody: 16 << 10, Aggregates: true}
	getLimit := 4 << 20
	if t.info.Sockets {
		// Software serves a read only while the sender polls, and shows it no progress: in a long one it would go to sleep.
		getLimit = 1 << 20
		t.path.Latency, t.path.Bandwidth, t.path.MaxBody = 8*time.Microsecond, 4e9, 64<<10
	}
	t.getLimit = min(cmp.Or(settings.OFIGetLimit.Get(values), getLimit), t.info.MaxMessage)
	pool := cmp.Or(settings.OFIPoolLimit.Get(values), t.path.MaxBody)
	t.own = address{
		Version: version, Provider: t.info.Provider, Name: t.info.Name, Listener: t.listener.Address().String(),
		Mailbox: cmp.Or(settings.OFIMailbox.Get(values), mailboxFor(peers)),
		Pool:    min(max(pool, transport.MinBody), t.info.MaxMessage-packetOverhead),
		Credits: settings.OFICredits.Get(values),
	}
	t.own.Mailbox = min(max(t.own.Mailbox, descriptorSize), t.own.Pool)
}

// mailboxFor returns the size of mailboxes in a job, which halves as the job doubles.
func mailboxFor(processes int) int {
	size := 8 << 10
	for fits := 512; processes > fits && size > 256; fits *= 2 {
		size /= 2
	}
	return size
}

// Start implements transport.Transport.
func (t *Transport) Start(host transport.Host) error {
	t.host = host
	t.startTimers()
	t.listener.Serve()
	t.workers.Go(t.answerLivenessChecks)
	t.workers.Go(func() { t.fabric.Watch(host.Wake) })
	return nil
}

// Address implements transport.Transport.
func (t *Transport) Address() []byte { return t.own.encode() }

// Open implements transport.Transport. A peer that has sent a frame needs no address.
func (t *Transport) Open(peer placement.Process, address []byte) transport.Link {
	l := t.link(peer)
	if l.ended && l.probing() { // which the host has yet to hear
		l.ended = false
		l.markPending()
	}
	l.used = true
	l.learn(address)
	if l.known && l.sent == 0 {
		l.leave(false)
	}
	return l
}

// Poll implements transport.Transport.
func (t *Transport) Poll() bool {
	if t.closed {
		return false
	}
	t.polling = true
	t.endHolding()
	moved := t.progress()
	t.postReceives()
	moved = t.reap() || moved
	moved = t.deliver() || moved
	if t.tickDue.Load() {
		t.inspect()
	}
	if t.due {
		moved = t.progress() || moved
	}
	if t.polling = false; moved {
		t.endIdleness()
	}
	return moved
}

// progress does what each pending link can, and what was left for Poll.
func (t *Transport) progress() (moved bool) {
	t.due = false
	if len(t.later) > 0 {
		jobs := t.later
		t.later, moved = nil, true
		for _, job := range jobs {
			job()
		}
	}
	if len(t.pending) == 0 {
		return moved
	}
	links, posts := t.pending, t.posts
	t.pending, t.spare = t.spare[:0], links
	for _, l := range links {
		moved = l.progress() || moved
		if l.pending = l.busy(); l.pending {
			t.pending = append(t.pending, l)
		}
	}
	return moved || t.posts != posts
}

// inPoll has a job done by Poll, from where alone the host may be called.
func (t *Transport) inPoll(job func()) {
	if t.closed {
		job()
		return
	}
	t.later = append(t.later, job)
	t.announceWork()
}

func (t *Transport) announceWork() {
	if t.due = true; !t.polling {
		t.wake()
	}
}

// wake needs no lock.
func (t *Transport) wake() {
	if t.armed.Load() {
		t.host.Wake()
	}
}

// Arm implements transport.Transport.
func (t *Transport) Arm() bool {
	if t.closed {
		return true
	}
	t.armed.Store(true)
	t.postReceives()
	if t.due || len(t.ended)+len(t.holding) > 0 || t.tickDue.Load() || !t.fabric.Arm() || !t.info.Wakes && t.reapRepeatedly() {
		return false
	}
	if !t.info.Wakes || t.refused() {
		t.retrySoon()
	}
	return true
}

// Disarm implements transport.Transport.
func (t *Transport) Disarm() {
	if t.armed.Store(false); !t.closed {
		t.fabric.Disarm()
	}
}

// Drained implements transport.Transport.
func (t *Transport) Drained() bool {
	drained := len(t.later) == 0
	for _, l := range t.links {
		if l.cause == nil && !l.probing() && (!l.settled() || len(l.outgoing) > 0 || l.transferring()) {
			drained = false
			l.askOnce()
		}
	}
	return drained
}

// Close implements transport.Transport.
func (t *Transport) Close() error {
	t.stop()
	t.listener.Close()
	if t.host == nil {
		return t.fabric.Close()
	}
	t.host.Lock()
	t.stopTimers()
	t.sayGoodbye()
	t.registry.Flush()
	err := t.fabric.Close()
	t.closed = true
	for _, job := range t.later {
		job()
	}
	for _, l := range t.links {
		l.markLost(errClosed)
		l.end()
	}
	t.later, t.pending, t.ended = nil, nil, nil
	t.host.Unlock()
	t.workers.Wait()
	return err
}
