package rma

import (
	"slices"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/engine"
)

// A lock is a word in its rank's control, which a direct origin takes and drops
// by itself while nobody waits. Remote origins, and all who must wait, ask the
// rank's server, which keeps the queue. So every wait is one of the engine's.

// lockName picks one of a control's locks.
type lockName uint8

const (
	memoryLock lockName = iota
	// wholeLock, of rank 0, lets LockAll on a shared window cover every rank's
	// loads and stores in one step. It keeps LockAll and exclusive locks apart.
	wholeLock
	lockNames
)

// lockMode says who may hold a lock together: those of one mode, unless it is exclusive.
type lockMode uint8

const (
	unlocked lockMode = iota
	sharedMode
	exclusiveMode
	writersMode // of wholeLock
	lockModes
)

// A lockRequest names a lock and a mode.
type lockRequest struct {
	name lockName
	mode lockMode
	// A lockRequest waits its turn, so that readers cannot starve a writer. An urgent one
	// does not: it belongs to an epoch that is open already, and others may wait for that.
	urgent bool
}

type lockWord struct{ state atomic.Uint64 }

const (
	holdersMask = 1<<32 - 1
	modeShift   = 32
	queuedBit   = 1 << 40
)

func (l *lockWord) try(mode lockMode, overtake bool) bool {
	for {
		s := l.state.Load()
		holders := s & holdersMask
		if s&queuedBit != 0 && !overtake || holders > 0 && (mode == exclusiveMode || lockMode(s>>modeShift) != mode) {
			return false
		}
		if l.state.CompareAndSwap(s, s&queuedBit|uint64(mode)<<modeShift|(holders+1)) {
			return true
		}
	}
}

// drop reports whether the server must look at its queue.
func (l *lockWord) drop() (wake bool) {
	return l.state.Add(^uint64(0))&(queuedBit|holdersMask) == queuedBit
}

// lockQueue is the requests that wait at a server. The word's queuedBit is set while there are any.
type lockQueue struct{ urgent, inTurn []waitingRequest }

type waitingRequest struct {
	mode   lockMode
	ticket engine.Token
	origin *originState // nil for a direct origin, which drops the lock itself
}

// request grants a lock now, or defers the answer.
func (q *lockQueue) request(l *lockWord, c lockRequest, g *originState, v *engine.Incoming, members *engine.Scope) error {
	l.state.Or(queuedBit) // first, so that whoever drops the lock from now on says so
	defer q.settle(l)
	if (c.urgent || len(q.urgent)+len(q.inTurn) == 0) && l.try(c.mode, true) {
		g.grant()
		return nil
	}
	ticket, err := v.Defer(members)
	switch waiting := (waitingRequest{c.mode, ticket, g}); {
	case err != nil:
	case c.urgent:
		q.urgent = append(q.urgent, waiting)
	default:
		q.inTurn = append(q.inTurn, waiting)
	}
	return err
}

// advance grants the waiting requests that the lock's state allows.
func (q *lockQueue) advance(l *lockWord) {
	granted := func(c waitingRequest) bool {
		if !l.try(c.mode, true) {
			return false
		}
		c.origin.grant()
		c.ticket.Reply(nil, nil)
		return true
	}
	q.urgent = slices.DeleteFunc(q.urgent, granted)
	for len(q.inTurn) > 0 && granted(q.inTurn[0]) {
		q.inTurn = q.inTurn[1:]
	}
	q.settle(l)
}

func (q *lockQueue) settle(l *lockWord) {
	if len(q.urgent)+len(q.inTurn) == 0 {
		l.state.And(^uint64(queuedBit))
	}
}
