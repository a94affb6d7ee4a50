package comm

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/transport"
)

// hasOtherJob reports whether a group has a member of another job than c's rank.
func (c *Comm) hasOtherJob(g *group.Group) bool { return !g.AllOf(c.engine.Endpoint().Job()) }

// SpansJobs reports whether c's ranks belong to several jobs. All agree on it.
func (c *Comm) SpansJobs() bool { return c.hasOtherJob(c.group) || c.hasOtherJob(c.peers) }

// Disconnect is Free that first waits for all ranks of c, and for the messages
// under way. It frees c even if a peer has failed.
func (c *Comm) Disconnect() error {
	if c.predefined != 0 {
		return fault.New(fault.Comm, "%s cannot be disconnected", predefinedNames[c.predefined])
	}
	if err := c.usable(); err != nil {
		return err
	}
	c.noteDisconnection()
	err := cmp.Or(c.engine.Settle(c.context), c.Barrier(), c.engine.Settle(c.context))
	// A rank that has returned may die, and take its job with it. Only this barrier can suffer from that.
	if last := c.Barrier(); !errors.Is(last, fault.ProcAborted) {
		err = cmp.Or(err, last)
	}
	return cmp.Or(err, c.Free())
}

// Freed reports whether c has been freed or disconnected.
func (c *Comm) Freed() bool { return c.freed.Load() }

// JobComm returns a communicator of a rank's whole job that is apart from World. Call it once per rank.
func JobComm(r *engine.Rank) *Comm {
	world := World(r)
	return newComm(r, world.context.Derive(cardsWord), world.group, world.rank)
}

// Jobs number their hosts and sites apart, so across jobs these are known by name.
type hostNames struct{ site, machine string }

func (c *Comm) hostNamesOf(e placement.Endpoint) hostNames {
	if card := c.engine.Process().CardOf(e); card != nil {
		return hostNames{card.Host.Site, card.Machine}
	}
	return hostNames{}
}

func (c *Comm) hopsAcrossJobs(a, b placement.Endpoint) int {
	switch here, there := c.hostNamesOf(a), c.hostNamesOf(b); {
	case here.machine == there.machine:
		return 0
	case here.site == there.site:
		return 1
	}
	return 2
}

func (c *Comm) colorAcrossJobs(resource string) int {
	p := c.engine.Process()
	switch m := p.Map(); resource {
	case ResourceProcess:
		return c.colorInJob(int(p.Self().Index))
	case ResourceHost:
		return colorNamed(transport.Machine())
	case ResourceSite:
		return colorNamed(m.Hosts()[m.BlockOf(p.Self()).Host].Site)
	}
	return group.Undefined
}

func (c *Comm) colorInJob(color int) int {
	return colorNamed(fmt.Sprint(c.engine.Endpoint().Job(), color))
}

func colorNamed(name string) int {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	return int(uint(hash.Sum64()) >> 1)
}
