package comm

import (
	"cmp"
	"errors"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/engine"
)

// These calls are those of User Level Failure Mitigation.

const shrinkWord uint64 = 0x5441 << 32

// Scope is for transfers that must end when c is revoked or loses a rank.
func (c *Comm) Scope() *engine.Scope { return &c.scope }

// Serving makes a new communicator, which may be nil, a private part of an object
// or a call of parent. All its operations then fail once any rank of parent has
// died, or parent is revoked, so no step waits for a rank that has given up.
// The context of parent interrupts them, and they take its VCI. c must not have been used.
func (c *Comm) Serving(parent *Comm) *Comm {
	if c != nil {
		c.scope = engine.Scope{Context: parent.scope.Context, Local: parent.scope.Local, Peers: parent.scope.Peers, Whole: true, Until: parent.scope.Until, Owner: parent}
		c.maker, c.engine = parent.maker, parent.engine
	}
	return c
}

// Broken returns why no collective can work on c any more, or nil. It is quick while nothing has failed.
func (c *Comm) Broken() error { return c.engine.Process().Broken(&c.scope) }

// Revoke ends the unmatched operations of c on all its ranks, and bars new ones. It does not wait.
func (c *Comm) Revoke() error {
	if err := c.usable(); err != nil {
		return err
	}
	return c.engine.Revoke(&c.scope)
}

// IsRevoked reports whether this rank has heard of a revocation.
func (c *Comm) IsRevoked() (bool, error) {
	if err := cmp.Or(c.usable(), c.engine.Pause()); err != nil {
		return false, err
	}
	return c.engine.Process().Revoked(&c.scope) != nil, nil
}

// Failures acknowledges the first so many failed ranks, of either group. It returns
// all that this rank knows of, oldest first, and how many are now acknowledged.
func (c *Comm) Failures(acknowledge int) (failed *group.Group, acknowledged int, err error) {
	if err := c.usable(); err != nil {
		return group.Empty, 0, err
	}
	failed, acknowledged = c.engine.Process().Failures(&c.scope, acknowledge)
	return failed, acknowledged, nil
}

// FailedRank returns the peer whose death has caused err, if there is one.
func (c *Comm) FailedRank(err error) (rank int, ok bool) {
	if death, found := errors.AsType[*engine.Death](err); found {
		return c.peers.RankOf(death.Endpoint)
	}
	return 0, false
}

// StartAgree starts an agreement, and stores the AND of the peers' flags before the
// request completes. It stores it even if a failure that some rank has not
// acknowledged gives the request an error, which is then so on all.
func (c *Comm) StartAgree(request *engine.Request, flags uint32, store func(uint32)) error {
	if err := c.usable(); err != nil {
		return err
	}
	c.engine.Agree(request, &c.scope, flags, func(d engine.Decision) error {
		store(d.Flags)
		return d.Err
	})
	return nil
}

// StartShrink starts to make the communicator of the survivors, and stores it before
// the request completes. It is nil if a whole group of an intercommunicator has died.
// The request gets the error of store.
func (c *Comm) StartShrink(request *engine.Request, store func(*Comm) error) error {
	if err := c.usable(); err != nil {
		return err
	}
	c.engine.Agree(request, &c.scope, 0, func(d engine.Decision) error {
		id, local, remote := c.context.Derive(shrinkWord, d.Number), c.group.Difference(d.Failed), c.peers.Difference(d.Failed)
		switch {
		case !c.IsInter():
			return store(c.over(local, id))
		case remote.Size() == 0:
			return store(nil)
		}
		return store(c.between(local, remote, id))
	})
	return nil
}
