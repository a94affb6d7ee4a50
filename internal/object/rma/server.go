package rma

import (
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// A server is a window as a target: the engine.Service that carries out orders.
// It trusts none of them, and checks each before it touches memory.
type server struct {
	window *Window

	fenced  atomic.Bool
	posted  atomic.Pointer[group.Group]
	visited atomic.Bool // there are guests

	// The engine's lock guards the rest.
	guests map[int]*guest
	recent *guest
	queues *[lockNames]lockQueue
}

// A guest is a server's state for a remote origin. It is made on first use.
type guest struct {
	rank    int
	layout  *datatype.Type // of its last access
	grain   *datatype.Type // of that layout, or nil
	unknown error          // why there is no layout
	locked  bool
	refusal error // of an order that had no answer
}

func (g *guest) grant() {
	if g != nil {
		g.locked = true
	}
}

func (s *server) guest(rank int) *guest {
	if s.recent != nil && s.recent.rank == rank {
		return s.recent
	}
	if s.recent = s.guests[rank]; s.recent == nil {
		if s.guests == nil {
			s.guests = map[int]*guest{}
			s.visited.Store(true)
		}
		s.recent = &guest{rank: rank, unknown: errBadOrder}
		s.guests[rank] = s.recent
	}
	return s.recent
}

// Handle implements engine.Service.
func (s *server) Handle(v *engine.Incoming) error {
	w := s.window
	if err := w.checkRank(v.Source); err != nil {
		return err
	}
	var o order
	err := o.parse(v.Head)
	switch {
	case err != nil:
	case o.verb.isAccess():
		err = s.access(s.guest(v.Source), &o, v)
	case o.verb == describeVerb:
		d := description{bounds{int64(w.own.size), int64(w.own.unit)}, v.Expose(w.own.bytes())}
		v.Reply(d.encode())
	case o.verb == confirmVerb:
		return s.guest(v.Source).confirm()
	default:
		err = s.serveLock(&o, v)
	}
	if err != nil && !v.WantsReply() {
		if g := s.guest(v.Source); g.refusal == nil {
			g.refusal = err
		}
	}
	return err
}

func (g *guest) confirm() (refusal error) {
	refusal, g.refusal = g.refusal, nil
	return refusal
}

func (s *server) serveLock(o *order, v *engine.Incoming) error {
	if s.queues == nil {
		s.queues = new([lockNames]lockQueue)
	}
	word, queue := &s.window.own.control.locks[o.claim.name], &s.queues[o.claim.name]
	switch {
	case o.verb == wakeVerb:
		queue.advance(word)
		return nil
	case o.verb == queueVerb && o.claim.mode != unlocked:
		return queue.claim(word, o.claim, nil, v, s.window.comm.Scope())
	}
	switch g := s.guest(v.Source); {
	case o.claim.name != memoryLock:
	case o.verb == lockVerb && o.claim.mode != unlocked && !g.locked:
		return queue.claim(word, o.claim, g, v, s.window.comm.Scope())
	case o.verb == unlockVerb && g.locked:
		if g.locked = false; word.drop() {
			queue.advance(word)
		}
		return g.confirm()
	}
	return fault.New(fault.RMASync, "rank %d locks twice, or unlocks what it has not locked", v.Source)
}

// allows reports whether this side of the epoch that an order counts on is open.
func (s *server) allows(g *guest, claimed ground) bool {
	switch claimed {
	case byFence:
		return s.fenced.Load()
	case byPost:
		origins := s.posted.Load()
		if origins == nil {
			return false
		}
		_, named := origins.RankOf(s.window.comm.Group().Endpoint(g.rank))
		return named
	case byLock:
		return g.locked
	}
	return claimed == byPromise
}

func (s *server) access(g *guest, o *order, v *engine.Incoming) error {
	w := s.window
	if len(o.layout) > 0 {
		if g.layout, g.unknown = datatype.ParsePortable(o.layout, w.element); g.unknown == nil {
			g.grain = grainOf(g.layout, w.element)
		}
	}
	switch {
	case g.unknown != nil:
		return g.unknown
	case !s.allows(g, o.ground):
		return fault.New(fault.RMASync, "rank %d has not opened its window to rank %d: the two disagree on the epoch", w.comm.Rank(), g.rank)
	case o.count <= 0 || g.layout.Size() == 0:
		return errBadOrder
	}
	at, err := w.own.locate(&Place{w.comm.Rank(), o.disp, o.count, g.layout})
	switch {
	case err != nil:
		return err
	case o.verb == getVerb:
		v.ReplyFrom(at)
		return nil
	case o.verb == accumulateVerb:
		return s.accumulate(at, g.grain, o, v)
	case v.Size > at.Size():
		return errBadOrder
	}
	return v.Receive(at)
}

func (s *server) accumulate(at datatype.Buffer, grain *datatype.Type, o *order, v *engine.Incoming) error {
	u, err := newUpdate(o.operator, grain)
	if err != nil {
		return err
	}
	step := grain.Size()
	if o.offset < 0 || o.size <= 0 || o.size > u.pieceSize() || o.size > at.Size()-o.offset || o.offset%step != 0 || o.size%step != 0 ||
		len(v.Data) != o.operator.operands()*o.size {
		return errBadOrder
	}
	var old []byte
	if v.WantsReply() {
		stage := borrowStage(o.size)
		defer stage.giveBack()
		old = stage.bytes
	}
	if err := s.window.own.apply(&u, piece{at, o.offset, o.size}, v.Data, old); err != nil {
		return err
	}
	v.Reply(old)
	return nil
}
