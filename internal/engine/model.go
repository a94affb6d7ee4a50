package engine

import (
	"errors"
	"math"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/internal/transport"
)

// Under a model one process hosts all ranks, but they do not deliver to one
// another directly. They speak the protocols of separate processes with a
// single peer, the loopback, whose frames cross the modelled network.

// A Model carries frames between world ranks in virtual time, and runs one rank
// at a time. Its methods are those of a simulation in package sim/model.
type Model interface {
	Machine() *machine.Machine
	Path() transport.Path
	Send(from, to int, header, body []byte)
	Stream(from, to int, header []byte, body transport.Source)
	Charge(rank int, d time.Duration)
	Ahead(rank int) bool
	Claim(rank int)
	Refuse(error)
}

var errDoneInModel = errors.New("a modelled run cannot follow a wait on Request.Done, which is outside MPI; use Wait or Waitany")

// creditPerRank sizes the one pool that the modelled ranks share.
const creditPerRank = 64 << 10

func (p *Process) initModel() {
	if p.config.Model == nil {
		return
	}
	room := p.pool.size + min(len(p.ranks), (math.MaxInt/4-p.pool.size/4)/creditPerRank)*creditPerRank
	p.pool.size, p.pool.free, p.pool.window = room, room, math.MaxInt
	p.loopback = &peer{process: p, id: p.config.Self, credit: room, allowance: room}
	p.loopback.Conn = p.newConn(&modelledLink{Process: p})
	p.loopback.path.Latency = 0 // of credit, so that no send is backlogged for it
	p.am.pairs = map[pairOfRanks]*peer{}
	p.watchdogSet = true // for good: Stalled does that work, at a point that does not depend on real time
}

// Model returns nil on a real machine.
func (p *Process) Model() Model { return p.config.Model }

// Places returns where the ranks of p's job seem to run. It is Map, unless the machine is modelled.
func (p *Process) Places() *placement.Map {
	if p.config.Places != nil {
		return p.config.Places
	}
	return p.config.Map
}

// Charge lets r's modelled time pass. On a real machine it does nothing.
func (r *Rank) Charge(d time.Duration) {
	if p := r.process; p.loopback != nil {
		p.lock()
		p.config.Model.Charge(r.endpoint.Rank(), d)
		p.unlock()
	}
}

// claimTurn ends the job if the caller cannot be r's own goroutine.
func (r *Rank) claimTurn() {
	if p := r.process; !p.continuing {
		p.config.Model.Claim(r.endpoint.Rank())
	}
}

// awaitTurn precedes each send of r. It keeps a rank that only sends from taking all
// the credit before anybody can receive, and may release the lock meanwhile.
func (r *Rank) awaitTurn() {
	p, rank := r.process, r.endpoint.Rank()
	if r.claimTurn(); !p.continuing && p.config.Model.Ahead(rank) {
		p.config.Model.Charge(rank, 0)
	}
	p.loopback.link.(*modelledLink).sender = rank
}

// modelledLink is the loopback's link. It finds the two ranks of a frame from
// the send that the frame is about.
type modelledLink struct {
	*Process
	sender int // of the next eager frame
}

func (l *modelledLink) Path() transport.Path { return l.config.Model.Path() }

func (l *modelledLink) Send(header, body []byte, _ bool) {
	if len(header) == wire.EagerSize {
		_, to, _, _, _, _ := wire.ParseEager((*[wire.EagerSize]byte)(header))
		l.config.Model.Send(l.sender, int(to), header, body)
		return
	}
	var h wire.Header
	if err := h.Parse(header); err != nil {
		panic(err)
	}
	if h.Kind == wire.Credit { // which the model does not charge for
		l.loopback.credit += int(h.Size)
		return
	}
	send := l.transfers.find(h.SendID, l.loopback)
	if send == nil { // it has failed
		return
	}
	from, to := send.rank.endpoint.Rank(), send.Peer.Rank()
	if h.Kind == wire.CTS || h.Kind == wire.CancelAck {
		from, to = to, from
	}
	l.config.Model.Send(from, to, header, body)
}

func (l *modelledLink) Stream(header []byte, body transport.Source) {
	send := body.(*operation)
	l.config.Model.Stream(send.rank.endpoint.Rank(), send.Peer.Rank(), header, body)
}

// The frames of active messages do not say which rank they come from, so for those each
// pair of ranks has a peer of its own.

type pairOfRanks struct{ from, to int }

// pairPeer returns what one world rank is to another.
func (p *Process) pairPeer(from, to int) *peer {
	pair := pairOfRanks{from, to}
	if p.am.pairs[pair] == nil {
		link := &pairLink{p.config.Model, pair}
		p.am.pairs[pair] = &peer{process: p, id: p.config.Self, Conn: Conn{link: link, path: link.Path(), eagerLimit: p.loopback.eagerLimit, roomLimit: p.loopback.roomLimit}}
	}
	return p.am.pairs[pair]
}

type pairLink struct {
	model Model
	pairOfRanks
}

func (l *pairLink) Path() transport.Path {
	path := l.model.Path()
	path.MaxBody = max(path.MaxBody, transport.MinBody)
	return path
}

func (l *pairLink) Send(header, body []byte, _ bool) { l.model.Send(l.from, l.to, header, body) }

func (l *pairLink) Stream(header []byte, body transport.Source) {
	l.model.Stream(l.from, l.to, header, body)
}

// A ModelHost is a Process as its simulation sees it.
type ModelHost struct {
	process    *Process
	deliveries []delivery // room for PrefetchDeliveries
}

// ModelHost is for a process that has a model.
func (p *Process) ModelHost() *ModelHost { return &ModelHost{process: p} }

// Receiver returns what takes a frame from one world rank to another.
func (h *ModelHost) Receiver(from, to int, header []byte) transport.Receiver {
	if wire.IsAM(header) {
		return h.process.pairPeer(to, from)
	}
	return h.process.loopback
}

// Lock takes the engine's lock, which the other methods need.
func (h *ModelHost) Lock() { h.process.lock() }

// Unlock releases it.
func (h *ModelHost) Unlock() { h.process.mu.Unlock() }

// Settle does at once what a real process does as soon as it is idle.
func (h *ModelHost) Settle() {
	p := h.process
	if p.prefetch(); p.due.first != nil {
		p.runContinuations()
	}
}

// Stalled follows when all ranks wait and nothing moves. It fails the waits for
// ranks that have finalized. If there are none, and no context can end a wait,
// it returns the report of the deadlock.
func (h *ModelHost) Stalled() (external bool, err error) {
	p := h.process
	var stuck []*Request
	bounded := false
	for _, list := range [...]*waiterList{&p.sleepers, &p.background} {
		for w := list.first; w != nil; w = w.links.next {
			w.stuck, w.suspect, bounded = true, true, bounded || w.interruptible()
			stuck = p.appendUnmatchable(stuck, w)
		}
	}
	p.failUnmatchable(stuck)
	if h.Settle(); len(stuck) > 0 || bounded {
		return len(stuck) == 0, nil
	}
	h.Unlock()
	defer h.Lock()
	if !p.inquiry.open {
		p.Inquire()
		return false, nil // the ranks wake to say where they are, and stall again
	}
	return false, errors.New("deadlock: every rank waits, and no message is on its way\n" + p.Survey().Deadlock())
}
