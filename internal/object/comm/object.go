package comm

import (
	"strings"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/object/attribute"
	"github.com/navette-mpi/navette/internal/object/info"
)

// MaxName is the longest name in bytes. With a terminator it fits a C program's buffer.
const MaxName = 127

// metadata is what a program attaches to a communicator. Most have none.
type metadata struct {
	attributes attribute.Set
	receives   atomic.Int64 // persistent ones that are reachable

	mu    sync.Mutex
	name  string
	named bool
	hints *info.Info

	pairings map[pairing]uint64 // how many partitioned operations have been prepared

	followers []Follower
}

func (c *Comm) ownMetadata() *metadata {
	if c.metadata.Load() == nil {
		c.metadata.CompareAndSwap(nil, new(metadata))
	}
	return c.metadata.Load()
}

// Group returns the local group.
func (c *Comm) Group() *group.Group { return c.group }

// IsInter reports whether c joins two groups.
func (c *Comm) IsInter() bool { return c.peers != c.group }

// RemoteGroup returns the other group of an intercommunicator.
func (c *Comm) RemoteGroup() (*group.Group, error) {
	if err := c.usableAsInter(); err != nil {
		return nil, err
	}
	return c.peers, nil
}

func (c *Comm) usableAsInter() error {
	if !c.IsInter() {
		return fault.New(fault.Comm, "this call needs an intercommunicator")
	}
	return c.usable()
}

func (c *Comm) usableAsIntra() error {
	if c.IsInter() {
		return fault.New(fault.Comm, "this call does not work on an intercommunicator: merge it first")
	}
	return c.usable()
}

// Compare returns how two communicators of the same rank are related.
func (c *Comm) Compare(other *Comm) (group.Relation, error) {
	switch {
	case other == nil:
		return group.Unequal, fault.New(fault.Comm, "the other communicator is null")
	case c.freed.Load() || other.freed.Load():
		return group.Unequal, errFreed
	case c.state == other.state:
		return group.Identical, nil
	case c.IsInter() != other.IsInter():
		return group.Unequal, nil
	}
	return max(group.Congruent, c.group.Compare(other.group), c.peers.Compare(other.peers)), nil
}

// Free deletes the attributes and refuses all later calls. Operations in flight
// go on, and messages that none of them takes are dropped. It waits for no other
// rank, and the memory goes with the last reference.
func (c *Comm) Free() error {
	if c.predefined != 0 {
		return fault.New(fault.Comm, "%s cannot be freed", predefinedNames[c.predefined])
	}
	if err := c.ClearAttrs(); err != nil {
		return err
	}
	if c.freed.Swap(true) {
		return errFreed
	}
	for _, f := range c.followers() {
		f.Freed()
	}
	if m := c.collectives.member.Load(); m != nil {
		m.Free()
	}
	if cell := c.collectives.cell.Swap(nil); cell != nil {
		freedCells.Put(cell)
	}
	c.retireIfUnused()
	return nil
}

// retireIfUnused has the engine drop c's messages, once nothing can post a receive for them.
func (c *Comm) retireIfUnused() {
	if n := c.metadata.Load(); c.freed.Load() && (n == nil || n.receives.Load() == 0) {
		c.engine.Retire(c.context)
	}
}

var predefinedNames = [...]string{worldWord: "MPI_COMM_WORLD", selfWord: "MPI_COMM_SELF"}

// Name returns the name that this rank has given c.
func (c *Comm) Name() string {
	if n := c.metadata.Load(); n != nil {
		n.mu.Lock()
		defer n.mu.Unlock()
		if n.named {
			return n.name
		}
	}
	return predefinedNames[c.predefined]
}

// SetName names c on this rank. As the standard says, a name is cut to MaxName
// and loses its trailing spaces.
func (c *Comm) SetName(name string) error {
	if err := c.usable(); err != nil {
		return err
	}
	if len(name) > MaxName {
		name = strings.ToValidUTF8(name[:MaxName], "")
	}
	n := c.ownMetadata()
	n.mu.Lock()
	defer n.mu.Unlock()
	n.name, n.named = strings.TrimRight(name, " "), true
	return nil
}

// Info returns a copy of the hints.
func (c *Comm) Info() *info.Info {
	n := c.ownMetadata()
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.hints.Clone()
}

// SetInfo adds the standard's hints, or replaces their values. It ignores any other key.
func (c *Comm) SetInfo(hints *info.Info) error {
	if err := c.usable(); err != nil {
		return err
	}
	c.withHints(hints)
	return nil
}

// withHints returns c, which may be nil.
func (c *Comm) withHints(hints *info.Info) *Comm {
	if c != nil && hints.Len() > 0 {
		n := c.ownMetadata()
		n.mu.Lock()
		defer n.mu.Unlock()
		n.hints = n.hints.With(hints.Standard())
	}
	return c
}

func (c *Comm) attributesFor(key *attribute.Key) (*attribute.Set, error) {
	if err := c.usable(); err != nil {
		return nil, err
	}
	return &c.ownMetadata().attributes, key.Check(attribute.Comm)
}

// Attr returns the value cached under a key, if there is one.
func (c *Comm) Attr(key *attribute.Key) (value any, found bool, err error) {
	set, err := c.attributesFor(key)
	if err == nil {
		value, found = set.Get(key)
	}
	return value, found, err
}

// SetAttr caches a value. The key's callbacks get the *Comm as the owner.
func (c *Comm) SetAttr(key *attribute.Key, value any) error {
	set, err := c.attributesFor(key)
	if err != nil {
		return err
	}
	return set.Put(c, key, value)
}

// DeleteAttr removes the value cached under a key, if there is one.
func (c *Comm) DeleteAttr(key *attribute.Key) error {
	set, err := c.attributesFor(key)
	if err != nil {
		return err
	}
	return set.Delete(c, key)
}

// ClearAttrs deletes all attributes, newest first.
func (c *Comm) ClearAttrs() error {
	if n := c.metadata.Load(); n != nil {
		return n.attributes.Clear(c)
	}
	return nil
}
