// Package comm gives communicators the standard's semantics, on untyped
// buffers. The Go API and the C library both call it, and it checks their arguments.
package comm

import (
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/engine"
)

// A Comm is one rank's handle of a communicator. WithContext makes further handles.
type Comm struct {
	identity
	*state `c:"shared"`
	scope  engine.Scope `c:"opaque"`
}

// identity does not change once a constructor has returned.
type identity struct {
	engine            *engine.Rank
	context           engine.Context `c:"shared"`
	collectiveContext engine.Context
	group             *group.Group
	peers             *group.Group  `c:"shared"` // whom ranks in calls name: the remote group, if there is one
	rank              int           `c:"shared"`
	typed             bool          // its messages carry signatures, and expect them
	predefined        uint8         // worldWord, selfWord or 0
	neighborhood      *neighborhood // nil without a topology
}

// state is what the handles share.
type state struct {
	origin      *Comm       // the first of them
	maker       string      // the call that made it, if known
	freed       atomic.Bool `c:"shared"`
	interrupted atomic.Bool // a context has ended one of its collectives
	collectives collectives `c:"shared"`
	metadata    atomic.Pointer[metadata]
	creation
}

// Words from which the first contexts are derived.
const (
	worldWord = iota + 1
	selfWord
)

// World returns a rank's communicator of its whole job. Call it once per rank.
func World(r *engine.Rank) *Comm {
	p := r.Process()
	c := newComm(r, engine.WorldContext(p.Map().Job()), worldGroup(p), r.Endpoint().Rank())
	c.predefined, c.engine = worldWord, r.OnFirstVCI()
	return c
}

func worldGroup(p *engine.Process) *group.Group {
	type key struct{}
	return p.Shared(key{}, func() any { return group.World(p.Map().Job(), p.Map().Ranks()) }).(*group.Group)
}

// Self returns a rank's communicator of itself alone. Call it once per rank.
func Self(r *engine.Rank) *Comm {
	c := newComm(r, engine.Context(r.Endpoint()).Derive(selfWord), group.Single(r.Endpoint()), 0)
	c.predefined, c.engine = selfWord, r.OnFirstVCI()
	return c
}

func newComm(r *engine.Rank, id engine.Context, members *group.Group, rank int) *Comm {
	both := new(struct {
		handle Comm
		shared state
	})
	c := &both.handle
	c.identity = identity{engine: r, group: members, rank: rank, typed: source.Foreign == nil}
	c.state, both.shared.origin = &both.shared, c
	c.context, c.collectiveContext = id.Pair()
	c.scope.Context, c.scope.Local, c.scope.Owner = c.context, members, c
	c.setPeers(members)
	return c
}

// setPeers also chooses c's VCI, by what all its ranks agree on.
func (c *Comm) setPeers(peers *group.Group) {
	c.peers, c.scope.Peers = peers, peers
	if c.engine = c.engine.OnVCIOf(c.context); c.engine != c.engine.OnFirstVCI() && c.SpansJobs() {
		c.engine = c.engine.OnFirstVCI()
	}
}

// Rank returns the caller's rank.
func (c *Comm) Rank() int { return c.rank }

// Size returns the number of ranks in the local group.
func (c *Comm) Size() int { return c.group.Size() }

// Engine returns the rank that c belongs to, on c's VCI. Its process waits for c's requests.
func (c *Comm) Engine() *engine.Rank { return c.engine }

// signatureOf is signature.Any in a C program, where other libraries let any type match.
func (c *Comm) signatureOf(t *datatype.Type) signature.Signature {
	if !c.typed {
		return signature.Any
	}
	return signature.Of(t)
}

var errFreed = fault.New(fault.Comm, "the communicator has been freed")

// usable returns an error if c may no longer be used.
func (c *Comm) usable() error {
	if c.freed.Load() {
		return errFreed
	}
	return c.engine.Err()
}
