package rma

import (
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// A server is a window as a target: the engine.Service that carries out commands.
// It trusts none of them, and checks each before it touches memory.
type server struct {
	window *Window

	fenced     atomic.Bool
	posted     atomic.Pointer[group.Group]
	hasOrigins atomic.Bool `c:"shared"` // there are origins

	// The engine's lock guards the rest.
	origins map[int]*originState
	recent  *originState
	queues  *[lockNames]lockQueue
}

// An originState is a server's state for a remote origin. It is made on first use.
type originState struct {
	rank      int
	layout    *datatype.Type // of its last access
	basicType *datatype.Type // of that layout, or nil
	unknown   error          // why there is no layout
	locked    bool
	refusal   error // of a command that had no answer
}

func (g *originState) grant() {
	if g != nil {
		g.locked = true
	}
}

func (s *server) originState(rank int) *originState {
	if s.recent != nil && s.recent.rank == rank {
		return s.recent
	}
	if s.recent = s.origins[rank]; s.recent == nil {
		if s.origins == nil {
			s.origins = map[int]*originState{}
			s.hasOrigins.Store(true)
		}
		s.recent = &originState{rank: rank, unknown: errBadCommand}
		s.origins[rank] = s.recent
	}
	return s.recent
}

// Handle implements engine.Service.
func (s *server) Handle(v *engine.Incoming) error {
	w := s.window
	if err := w.checkRank(v.Source); err != nil {
		return err
	}
	var o command
	err := o.parse(v.Head)
	switch {
	case err != nil:
	case o.opcode.isAccess():
		err = s.access(s.originState(v.Source), &o, v)
	case o.opcode == opDescribe:
		d := description{bounds{int64(w.own.size), int64(w.own.unit)}, v.Expose(w.own.bytes())}
		v.Reply(d.encode())
	case o.opcode == opConfirm:
		return s.originState(v.Source).confirm()
	default:
		err = s.serveLock(&o, v)
	}
	if err != nil && !v.WantsReply() {
		if g := s.originState(v.Source); g.refusal == nil {
			g.refusal = err
		}
	}
	return err
}

func (g *originState) confirm() (refusal error) {
	refusal, g.refusal = g.refusal, nil
	return refusal
}

func (s *server) serveLock(o *command, v *engine.Incoming) error {
	if s.queues == nil {
		s.queues = new([lockNames]lockQueue)
	}
	word, queue := &s.window.own.control.locks[o.lockRequest.name], &s.queues[o.lockRequest.name]
	switch {
	case o.opcode == opWake:
		queue.advance(word)
		return nil
	case o.opcode == opQueue && o.lockRequest.mode != unlocked:
		return queue.request(word, o.lockRequest, nil, v, s.window.comm.Scope())
	}
	switch g := s.originState(v.Source); {
	case o.lockRequest.name != memoryLock:
	case o.opcode == opLock && o.lockRequest.mode != unlocked && !g.locked:
		return queue.request(word, o.lockRequest, g, v, s.window.comm.Scope())
	case o.opcode == opUnlock && g.locked:
		if g.locked = false; word.drop() {
			queue.advance(word)
		}
		return g.confirm()
	}
	return fault.New(fault.RMASync, "rank %d locks twice, or unlocks what it has not locked", v.Source)
}

// allows reports whether this side of the epoch that a command counts on is open.
func (s *server) allows(g *originState, requested accessRight) bool {
	switch requested {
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
	return requested == byPromise
}

func (s *server) access(g *originState, o *command, v *engine.Incoming) error {
	w := s.window
	if len(o.layout) > 0 {
		if g.layout, g.unknown = datatype.ParsePortable(o.layout, w.element); g.unknown == nil {
			g.basicType = basicTypeOf(g.layout, w.element)
		}
	}
	switch {
	case g.unknown != nil:
		return g.unknown
	case !s.allows(g, o.accessRight):
		return fault.New(fault.RMASync, "rank %d has not opened its window to rank %d: the two disagree on the epoch", w.comm.Rank(), g.rank)
	case o.count <= 0 || g.layout.Size() == 0:
		return errBadCommand
	}
	at, err := w.own.locate(&Place{w.comm.Rank(), o.disp, o.count, g.layout})
	switch {
	case err != nil:
		return err
	case o.opcode == opGet:
		v.ReplyFrom(at)
		return nil
	case o.opcode == opAccumulate:
		return s.accumulate(at, g.basicType, o, v)
	case v.Size > at.Size():
		return errBadCommand
	}
	return v.Receive(at)
}

func (s *server) accumulate(at datatype.Buffer, basicType *datatype.Type, o *command, v *engine.Incoming) error {
	u, err := newUpdate(o.operator, basicType)
	if err != nil {
		return err
	}
	step := basicType.Size()
	if o.offset < 0 || o.size <= 0 || o.size > u.pieceSize() || o.size > at.Size()-o.offset || o.offset%step != 0 || o.size%step != 0 ||
		len(v.Data) != o.operator.operands()*o.size {
		return errBadCommand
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
