// Package fabrictest has what tests put above or in place of a provider: a layer
// that checks every duty of the caller and injects faults, and a fabric in memory.
package fabrictest

import (
	"errors"
	"fmt"
	"math"
	"sync"

	"github.com/navette-mpi/navette/internal/transport/ofi/fabric"
)

// ErrInjected is the error of an operation that was made to fail.
var ErrInjected = errors.New("injected fault")

// A Fault is what befalls an operation.
type Fault int

// The faults.
const (
	None      Fault = iota
	Busy            // Post says ErrAgain
	Rejected        // Post fails
	Lost            // it fails and has no effect
	Misjudged       // it takes effect and fails
	Swallowed       // it succeeds and has no effect
)

// A Checker knows the regions of all endpoints of a job, and so sees a breach
// that hardware would punish and a software provider forgives.
type Checker struct {
	// Breach is called for each.
	Breach func(format string, args ...any)

	mu        sync.Mutex
	endpoints map[string]*Strict
}

// Strict is a fabric under a Checker's eye, in the modes that its Info states.
type Strict struct {
	fabric.Fabric

	// Fault, if set, decides about each post but those of receives.
	Fault func(*fabric.Op) Fault
	// Refuse, if set, says which registrations fail.
	Refuse func(memory []byte) bool

	checker  *Checker
	info     fabric.Info
	peers    map[fabric.Peer]*Strict
	regions  map[*region]bool
	flying   map[*fabric.Op]bool
	receives int
	faked    []fabric.Completion
	closed   bool
}

type region struct {
	owner   *Strict
	inner   fabric.Region
	memory  []byte
	access  fabric.Access
	key     uint64
	enabled bool
	users   int
}

// A flight is the operation that is posted below in place of the caller's.
type flight struct {
	fabric.Op
	outer *fabric.Op
	fault Fault
}

// Wrap puts an endpoint under the checker.
func (c *Checker) Wrap(inner fabric.Fabric) *Strict {
	s := &Strict{
		Fabric: inner, checker: c, info: inner.Info(),
		peers: map[fabric.Peer]*Strict{}, regions: map[*region]bool{}, flying: map[*fabric.Op]bool{},
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.endpoints == nil {
		c.endpoints = map[string]*Strict{}
	}
	c.endpoints[string(s.info.Name)] = s
	return s
}

func (s *Strict) demands(mode fabric.Modes) bool { return s.info.Modes&mode != 0 }

func (s *Strict) expect(holds bool, breach string) {
	if !holds {
		s.checker.Breach("%s: %s", s.info.Provider, breach)
	}
}

func (s *Strict) lock() (unlock func()) {
	s.checker.mu.Lock()
	return s.checker.mu.Unlock
}

// Registered returns the bytes in open regions.
func (s *Strict) Registered() (total int) {
	defer s.lock()()
	for r := range s.regions {
		total += len(r.memory)
	}
	return total
}

// Insert implements fabric.Fabric.
func (s *Strict) Insert(name []byte) (fabric.Peer, error) {
	defer s.lock()()
	peer, err := s.Fabric.Insert(name)
	if err == nil {
		s.peers[peer] = s.checker.endpoints[string(name)]
	}
	return peer, err
}

// Register implements fabric.Fabric.
func (s *Strict) Register(memory []byte, access fabric.Access, key uint64) (fabric.Region, error) {
	defer s.lock()()
	if s.Refuse != nil && s.Refuse(memory) {
		return nil, ErrInjected
	}
	s.expect(!s.demands(fabric.Allocated) || isMapped(memory), "memory that is not mapped was registered")
	if !s.demands(fabric.ProviderKey) {
		s.expect(key <= math.MaxUint32, "a key has over 32 bits")
		s.expect(s.regionOf(key) == nil, "a key is in use twice")
	}
	inner, err := s.Fabric.Register(memory, access, key)
	if err != nil {
		return nil, err
	}
	if s.demands(fabric.ProviderKey) && !s.demands(fabric.Endpoint) {
		key = inner.Key()
	}
	r := &region{owner: s, inner: inner, memory: memory, access: access, key: key, enabled: !s.demands(fabric.Endpoint)}
	s.regions[r] = true
	return r, nil
}

func (s *Strict) regionOf(key uint64) *region {
	for r := range s.regions {
		if r.key == key {
			return r
		}
	}
	return nil
}

func (r *region) Enable() error {
	defer r.owner.lock()()
	r.owner.expect(!r.enabled, "a region was enabled twice, or without need")
	err := r.inner.Enable()
	if r.enabled = true; r.owner.demands(fabric.ProviderKey) {
		r.key = r.inner.Key()
	}
	return err
}

func (r *region) Key() uint64 {
	r.owner.expect(r.enabled, "the key of a region was read before it was enabled")
	return r.key
}

func (r *region) Close() {
	s := r.owner
	defer s.lock()()
	s.expect(s.regions[r], "a region was closed twice")
	s.expect(r.users == 0 || s.closed, "a region was closed under an operation")
	delete(s.regions, r)
	r.inner.Close()
}

// Post implements fabric.Fabric.
func (s *Strict) Post(op *fabric.Op) error {
	defer s.lock()()
	s.check(op)
	f := &flight{Op: *op, outer: op}
	f.Owner = f
	if op.Kind != fabric.Receive && s.Fault != nil {
		f.fault = s.Fault(op)
	}
	if op.Region != nil {
		f.Region = op.Region.(*region).inner
	}
	switch f.fault {
	case Busy:
		return fabric.ErrAgain
	case Rejected:
		return ErrInjected
	case Lost, Swallowed:
		s.faked = append(s.faked, fabric.Completion{Op: &f.Op})
	default:
		if err := s.Fabric.Post(&f.Op); err != nil {
			return err
		}
	}
	s.flying[op] = true
	s.count(op, 1)
	return nil
}

func (s *Strict) count(op *fabric.Op, change int) {
	if op.Region != nil {
		op.Region.(*region).users += change
	}
	if op.Kind == fabric.Receive {
		s.receives += change
	}
}

func (s *Strict) check(op *fabric.Op) {
	s.expect(!s.closed && !s.flying[op], "an operation was posted twice, or after Close")
	s.expect(len(op.Memory) > 0 && len(op.Memory) <= s.info.MaxMessage, "an operation is empty or too large")
	s.expect(op.Kind != fabric.Receive || s.receives < s.info.Receives, "too many receives are posted")
	s.expect(op.Tag < 1<<48, "a tag has over 48 bits")
	if r, _ := op.Region.(*region); r != nil || s.demands(fabric.Local) {
		need := [...]fabric.Access{fabric.Outgoing, fabric.Incoming, fabric.Incoming, fabric.Outgoing}[op.Kind]
		s.expect(s.regions[r] && r.enabled && r.access&need != 0 && fabric.Holds(r.memory, op.Memory),
			fmt.Sprintf("the memory of a %v is not registered for it", op.Kind))
	}
	if op.Kind == fabric.Receive {
		return
	}
	peer, inserted := s.peers[op.Peer]
	s.expect(inserted, "a destination was never inserted")
	if op.Kind != fabric.Send && peer != nil && !peer.closed {
		s.expect(peer.allows(op), fmt.Sprintf("the peer has not registered the target of a %v for it", op.Kind))
	}
}

func (s *Strict) allows(op *fabric.Op) bool {
	r, need := s.regionOf(op.Remote.Key), fabric.RemoteRead
	if op.Kind == fabric.Write {
		need = fabric.RemoteWrite
	}
	return r != nil && r.enabled && r.access&need != 0 && part(r.memory, s.info.Modes, op) != nil
}

// part returns the part of a region that a read or write names, or nil.
func part(memory []byte, modes fabric.Modes, op *fabric.Op) []byte {
	offset := op.Remote.Address
	if modes&fabric.VirtualAddress != 0 {
		offset -= uint64(fabric.AddressOf(memory))
	}
	if offset > uint64(len(memory)) || len(op.Memory) > len(memory[offset:]) {
		return nil
	}
	return memory[offset:][:len(op.Memory)]
}

// Reap implements fabric.Fabric.
func (s *Strict) Reap(ended []fabric.Completion) []fabric.Completion {
	defer s.lock()()
	first := len(ended)
	ended, s.faked = append(s.Fabric.Reap(ended), s.faked...), nil
	for i := range ended[first:] {
		c := &ended[first+i]
		f := c.Op.Owner.(*flight)
		if c.Op = f.outer; f.fault == Lost || f.fault == Misjudged {
			c.Err = ErrInjected
		}
		s.expect(fabric.SpanOf(f.Memory) == fabric.SpanOf(c.Op.Memory), "an operation was changed in flight")
		delete(s.flying, c.Op)
		s.count(c.Op, -1)
	}
	return ended
}

// Arm implements fabric.Fabric.
func (s *Strict) Arm() bool { return len(s.faked) == 0 && s.Fabric.Arm() }

// Close implements fabric.Fabric.
func (s *Strict) Close() error {
	defer s.lock()()
	s.closed = true
	return s.Fabric.Close()
}
