package comm

import (
	"cmp"
	"errors"
	"hash/fnv"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/info"
)

// creation is what a communicator needs to make others. Their contexts are
// hashes of its own and of a count, so there is no pool to run out or agree on.
// Constructors return a nil *Comm to a rank that is not a member.
type creation struct {
	children  atomic.Uint64 // constructors called by all ranks, which agree on it
	uniqueIDs atomic.Uint64 // contexts that this rank has chosen by itself

	// creating is held by a constructor that runs a collective, so that concurrent
	// ones take their contexts and their sequence numbers in the same order.
	creating  sync.Mutex
	colorKeys *[]colorKey // kept between small splits, which then reuse one plan
}

// Words that keep apart the contexts derived for different ends.
const (
	childWord uint64 = 0xc033<<32 + iota
	uniqueWord
	creationWord
	groupWord
	bridgeWord
	unionWord
	partitionedWord
	cardsWord
)

// nextID takes the next place in the order of c's constructors. A call that goes
// on to refuse its arguments has taken it too, so the ranks stay in step.
func (c *Comm) nextID() (engine.Context, error) {
	if err := c.usable(); err != nil {
		return 0, err
	}
	return c.context.Derive(childWord).Sibling(c.children.Add(1)), cmp.Or(c.engine.Err(), c.engine.Process().Revoked(&c.scope))
}

// nextIntraID is nextID for constructors that refuse an intercommunicator.
func (c *Comm) nextIntraID() (engine.Context, error) {
	if err := c.usableAsIntra(); err != nil {
		return 0, err
	}
	return c.nextID()
}

// uniqueID returns a context that no other call on any rank returns.
func (c *Comm) uniqueID() engine.Context {
	return c.context.Derive(uniqueWord, uint64(c.engine.Endpoint())).Sibling(c.uniqueIDs.Add(1))
}

// over returns the communicator of some members, or nil if c's rank is not one.
// One id serves any number of different groups.
func (c *Comm) over(members *group.Group, id engine.Context) *Comm {
	rank, ok := members.RankOf(c.engine.Endpoint())
	if !ok {
		return nil
	}
	return newComm(c.engine, id.Variant(members.Digest()), members, rank)
}

// Dup returns a communicator with c's groups and topology, and the attributes
// that their keys pass on. It sends nothing and never waits, so it serves Idup too.
func (c *Comm) Dup() (*Comm, error) { return c.DupWithInfo(nil) }

// DupWithInfo is Dup with hints. Those of c are never inherited.
func (c *Comm) DupWithInfo(hints *info.Info) (*Comm, error) {
	id, err := c.nextID()
	if err != nil {
		return nil, err
	}
	twin := newComm(c.engine, id, c.group, c.rank)
	twin.setPeers(c.peers)
	twin.neighborhood = c.neighborhood
	if n := c.metadata.Load(); n != nil {
		if err := n.attributes.CopyTo(&twin.ownMetadata().attributes, c); err != nil {
			return nil, errors.Join(err, twin.Free())
		}
	}
	for _, f := range c.followers() {
		f.Duplicated(twin)
	}
	return twin.withHints(hints), nil
}

// Create returns the communicator of a subgroup. All ranks of c call it, each
// with its own group or with one that lacks it. Unless c is an
// intercommunicator, it sends nothing.
func (c *Comm) Create(members *group.Group) (*Comm, error) {
	if c.IsInter() {
		return c.createInter(members)
	}
	id, err := c.nextID()
	if err == nil {
		err = c.checkSubgroup(members)
	}
	if err != nil {
		return nil, err
	}
	return c.over(members, id), nil
}

var errNullGroup = fault.New(fault.Group, "the group is null")

func (c *Comm) checkSubgroup(members *group.Group) error {
	if members == nil {
		return errNullGroup
	}
	if !members.Within(c.group) {
		return fault.New(fault.Group, "%d of the group's %d members are not in the communicator",
			members.Size()-members.Common(c.group), members.Size())
	}
	return nil
}

func checkTag(tag int) error {
	if uint(tag) > engine.MaxTag {
		return fault.New(fault.Tag, "tag %d is out of range: use 0 to %d", tag, engine.MaxTag)
	}
	return nil
}

// CreateGroup is Create called by the members alone. The tag tells apart calls
// that run at the same time.
func (c *Comm) CreateGroup(members *group.Group, tag int) (*Comm, error) {
	if err := cmp.Or(c.usableAsIntra(), c.checkSubgroup(members), checkTag(tag), c.engine.Process().Revoked(&c.scope)); err != nil {
		return nil, err
	}
	return c.createAmong(members, c.context.Derive(groupWord, uint64(tag)))
}

// Alone returns a new communicator of the caller alone.
func (c *Comm) Alone() (*Comm, error) {
	if err := cmp.Or(c.usable(), c.engine.Err()); err != nil {
		return nil, err
	}
	return c.over(group.Single(c.engine.Endpoint()), c.uniqueID()), nil
}

// Numbered returns the communicator of a group that has the caller, without any message. Members
// that give the same number get the same one. It is for a replay, which knows all groups beforehand.
func (c *Comm) Numbered(members *group.Group, number uint64) *Comm {
	return c.over(members, c.context.Derive(groupWord, number, 0))
}

// MaxStringTag is the longest tag of CreateFromGroup, in bytes.
const MaxStringTag = 1023

// CreateFromGroup is CreateGroup without a parent: c only says which rank calls.
func (c *Comm) CreateFromGroup(members *group.Group, tag string, hints *info.Info) (*Comm, error) {
	if members == nil {
		return nil, errNullGroup
	}
	if len(tag) > MaxStringTag {
		return nil, fault.New(fault.Arg, "the tag has %d bytes, and may have %d", len(tag), MaxStringTag)
	}
	made, err := c.createAmong(members, contextNamed(tag).Derive(groupWord))
	return made.withHints(hints), err
}

func contextNamed(tag string) engine.Context {
	hash := fnv.New64a()
	hash.Write([]byte(tag))
	return engine.Context(hash.Sum64())
}

// createAmong makes a communicator among ranks that share no count of calls. The
// first member chooses the context and tells the others in the context place.
func (c *Comm) createAmong(members *group.Group, place engine.Context) (*Comm, error) {
	rank, ok := members.RankOf(c.engine.Endpoint())
	if err := c.engine.Err(); err != nil || !ok {
		return nil, err
	}
	n, err := c.creationChannel(place.Derive(members.Digest())).among(members).toStrangers().broadcast(members, rank, 0, func() *creationMessage {
		return &creationMessage{id: c.uniqueID()}
	})
	if err != nil {
		return nil, err
	}
	return c.over(members, n.id), nil
}
