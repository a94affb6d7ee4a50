package engine

import (
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine/wire"
)

const (
	// sweepInterval is how often long waits are checked for a peer that has finalized.
	sweepInterval = 400 * time.Millisecond
	// sweepRest keeps that to a small share of the time when there are very many.
	sweepRest = 100
)

func (p *Process) scheduleSweep() {
	if p.sweeping {
		return
	}
	p.sweeping = true
	if p.sweeper == nil {
		p.sweeper = p.config.Clock.AfterFunc(sweepInterval, p.sweep)
	} else {
		p.sweeper.Reset(sweepInterval)
	}
}

// sweep fails the waits that can never end. A request that nobody waits for is
// left alone, since the program may yet cancel it.
func (p *Process) sweep() {
	p.lock()
	defer p.unlock()
	p.sweeping = false
	if p.lifetime.Err() != nil {
		return
	}
	var doomed []*Request
	began := p.Now()
	for _, list := range [...]*waiterList{&p.sleepers, &p.background} {
		for w := list.first; w != nil; w = w.links.next {
			doomed = p.appendDoomed(doomed, w)
		}
	}
	if p.sweeping = p.sleepers.first != nil || p.background.first != nil; p.sweeping {
		p.sweeper.Reset(max(sweepInterval, sweepRest*(p.Now()-began)))
	}
	p.endDoomed(doomed)
}

func (p *Process) endDoomed(doomed []*Request) {
	for _, request := range doomed {
		switch op := request.op; {
		case op == nil:
		case p.isHeld(op): // its receiver reports it
			p.releaseHeld(op)
		default:
			err := p.hopeless(op)
			p.dequeue(op)
			p.fail(op, err)
		}
	}
}

// appendDoomed appends w's hopeless requests, if it has been stuck on them since the last sweep.
func (p *Process) appendDoomed(doomed []*Request, w *waiter) []*Request {
	if w.bounded {
		return doomed
	}
	if !w.stuck {
		w.stuck, w.doubted = true, false
		return doomed
	}
	before := len(doomed)
	for _, request := range w.requests {
		switch {
		case request.op == nil:
		case p.hopeless(request.op) != nil:
			doomed = append(doomed, request)
		case w.anyOne:
			return doomed[:before]
		}
	}
	if len(doomed) > before && !w.doubted && p.loopback == nil { // a rank that has just finalized may yet send
		w.doubted = true
		return doomed[:before]
	}
	return doomed
}

// hopeless returns why an operation can never match, or nil. It makes sure that
// this process will hear when the operation's peer finalizes.
func (p *Process) hopeless(op *operation) error {
	if op.stage == unreceivable {
		return p.neverReceived(op)
	}
	if op.stage != queued && op.stage != offered && op.stage != delayed {
		return nil
	}
	if err := p.lossOf(op); err != nil {
		return err
	}
	if op.role != sending && op.Source == AnySource {
		return p.deserted(op)
	}
	var last farewell
	finalized := false
	if other := p.local(op.Peer); other != nil {
		if finalized = other.finalized.Load(); finalized {
			last = p.farewellOf(op.Peer.Rank())
		}
	} else {
		other := p.peerAt(op.Peer)
		if _, unrouted := other.link.(*unroutedLink); unrouted {
			other.send(&wire.Header{Kind: wire.Hello})
		}
		last, finalized = other.finished.of(op.Peer.Rank())
		finalized = finalized && (op.role == sending || other.hasSentAll())
	}
	if !finalized {
		return nil
	}
	return fault.New(fault.Other, "%s has finalized while this call waits for it%s", p.nameOf(op.Peer), last.explain(op))
}
