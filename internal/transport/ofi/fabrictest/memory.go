package fabrictest

import (
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"

	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
)

// A Network joins endpoints inside one process. Like hardware, it needs no call
// at the target of a read or write; and it keeps no order at all.
type Network struct {
	Modes fabric.Modes
	Seed  uint64

	// Silent endpoints are like those of psm3: they never end a sleep, and skip most calls of Reap.
	Silent bool
	// Caching endpoints are like those of cxi: they pin the memory of every region
	// and operation, unless it lies in what they have pinned before and not forgotten.
	Caching bool

	mu        sync.Mutex
	endpoints []*endpoint
}

type endpoint struct {
	network  *Network
	index    int
	random   *rand.Rand
	regions  map[uint64][]byte
	receives []*fabric.Op
	arrived  []fabric.Op // copies of sends
	ended    []fabric.Completion
	pinned   []fabric.Span
	pins     int
	reaps    int
	armed    bool
	doorbell chan struct{}
	closed   bool
}

type memoryRegion struct {
	owner *endpoint
	key   uint64
}

// Open returns a new endpoint.
func (n *Network) Open() fabric.Fabric {
	defer n.lock()()
	index := len(n.endpoints)
	e := &endpoint{
		network: n, index: index, random: rand.New(rand.NewPCG(n.Seed, uint64(index))),
		regions: map[uint64][]byte{}, doorbell: make(chan struct{}, 1),
	}
	n.endpoints = append(n.endpoints, e)
	return e
}

func (n *Network) lock() (unlock func()) {
	n.mu.Lock()
	return n.mu.Unlock
}

func (e *endpoint) Info() fabric.Info {
	return fabric.Info{
		Provider: "memory", Name: []byte(strconv.Itoa(e.index)), Modes: e.network.Modes,
		Wakes: !e.network.Silent, Caches: e.network.Caching, Receives: 256, MaxMessage: 1 << 30,
	}
}

func (e *endpoint) Insert(name []byte) (fabric.Peer, error) {
	index, err := strconv.Atoi(string(name))
	return fabric.Peer(index), err
}

func (e *endpoint) Register(memory []byte, _ fabric.Access, key uint64) (fabric.Region, error) {
	defer e.network.lock()()
	if e.network.Modes&fabric.ProviderKey != 0 {
		key = e.random.Uint64()
	}
	e.regions[key] = memory
	e.pin(memory)
	return memoryRegion{e, key}, nil
}

func (e *endpoint) pin(memory []byte) {
	span := fabric.SpanOf(memory)
	if e.network.Caching && !slices.ContainsFunc(e.pinned, func(s fabric.Span) bool { return s.Start <= span.Start && span.End <= s.End }) {
		e.pinned, e.pins = append(e.pinned, span), e.pins+1
	}
}

func (e *endpoint) Forget(memory []byte) {
	defer e.network.lock()()
	e.pinned = slices.DeleteFunc(e.pinned, fabric.SpanOf(memory).Overlaps)
}

// Pins returns how often memory has been pinned, and how much is still pinned
// that lies in no open region, and so might be unmapped unseen.
func (n *Network) Pins() (pins, unheld int) {
	defer n.lock()()
	for _, e := range n.endpoints {
		pins += e.pins
		for _, s := range e.pinned {
			held := func(memory []byte) bool { return fabric.SpanOf(memory) == s }
			if !slices.ContainsFunc(slices.Collect(maps.Values(e.regions)), held) {
				unheld += int(s.End - s.Start)
			}
		}
	}
	return pins, unheld
}

func (r memoryRegion) Enable() error { return nil }
func (r memoryRegion) Key() uint64   { return r.key }

func (r memoryRegion) Close() {
	defer r.owner.network.lock()()
	delete(r.owner.regions, r.key)
}

func (e *endpoint) Post(op *fabric.Op) error {
	defer e.network.lock()()
	if e.pin(op.Memory); op.Kind == fabric.Receive {
		e.receives = append(e.receives, op)
		e.match()
		return nil
	}
	e.end(fabric.Completion{Op: op, Err: e.network.endpoints[op.Peer].serve(op)})
	return nil
}

func (e *endpoint) serve(op *fabric.Op) error {
	if e.closed {
		return errors.New("connection refused")
	}
	if op.Kind == fabric.Send {
		e.arrived = append(e.arrived, fabric.Op{Tag: op.Tag, Memory: slices.Clone(op.Memory)})
		e.match()
		return nil
	}
	switch memory := part(e.regions[op.Remote.Key], e.network.Modes, op); {
	case memory == nil:
		return errors.New("access denied")
	case op.Kind == fabric.Read:
		copy(op.Memory, memory)
	default:
		copy(memory, op.Memory)
	}
	return nil
}

func (e *endpoint) match() {
	e.arrived = slices.DeleteFunc(e.arrived, func(message fabric.Op) bool {
		i := slices.IndexFunc(e.receives, func(r *fabric.Op) bool { return r.Tag == message.Tag })
		if i < 0 {
			return false
		}
		c := fabric.Completion{Op: e.receives[i], Size: copy(e.receives[i].Memory, message.Memory)}
		if c.Size < len(message.Memory) {
			c.Err = errors.New("message truncated")
		}
		e.receives = slices.Delete(e.receives, i, i+1)
		e.end(c)
		return true
	})
}

func (e *endpoint) end(c fabric.Completion) {
	e.ended = slices.Insert(e.ended, e.random.IntN(len(e.ended)+1), c)
	if e.armed && !e.closed && !e.network.Silent {
		e.armed = false
		select {
		case e.doorbell <- struct{}{}:
		default:
		}
	}
}

func (e *endpoint) Reap(ended []fabric.Completion) []fabric.Completion {
	defer e.network.lock()()
	if e.reaps++; e.network.Silent && e.reaps%21 != 0 {
		return ended
	}
	count := min(len(e.ended), 1+e.random.IntN(16))
	ended, e.ended = append(ended, e.ended[:count]...), e.ended[count:]
	return ended
}

func (e *endpoint) Watch(wake func()) {
	for range e.doorbell {
		wake()
	}
}

func (e *endpoint) Arm() bool {
	defer e.network.lock()()
	e.armed = true
	return len(e.ended) == 0 || e.network.Silent
}

func (e *endpoint) Disarm() {
	defer e.network.lock()()
	e.armed = false
}

func (e *endpoint) Close() error {
	defer e.network.lock()()
	e.closed = true
	close(e.doorbell)
	return nil
}
