package engine

import (
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

const (
	// watchdogInterval is how often long waits are checked for a peer that has finalized.
	watchdogInterval = 400 * time.Millisecond
	// watchdogRest keeps that to a small share of the time when there are very many.
	watchdogRest = 100
)

func (p *Process) setWatchdog() {
	if p.watchdogSet {
		return
	}
	p.watchdogSet = true
	if p.watchdog == nil {
		p.watchdog = p.config.Clock.AfterFunc(watchdogInterval, p.checkWaits)
	} else {
		p.watchdog.Reset(watchdogInterval)
	}
}

// checkWaits fails the waits that can never end. A request that nobody waits for is
// left alone, since the program may yet cancel it.
func (p *Process) checkWaits() {
	p.lock()
	defer p.unlock()
	p.watchdogSet = false
	if p.lifetime.Err() != nil {
		return
	}
	var stuck []*Request
	began := p.Now()
	for _, list := range [...]*waiterList{&p.sleepers, &p.background} {
		for w := list.first; w != nil; w = w.links.next {
			stuck = p.appendUnmatchable(stuck, w)
		}
	}
	if p.watchdogSet = p.sleepers.first != nil || p.background.first != nil; p.watchdogSet {
		p.watchdog.Reset(max(watchdogInterval, watchdogRest*(p.Now()-began)))
	}
	p.failUnmatchable(stuck)
}

func (p *Process) failUnmatchable(stuck []*Request) {
	for _, request := range stuck {
		switch op := request.op; {
		case op == nil:
		case p.isHeld(op): // its receiver reports it
			p.releaseHeld(op)
		default:
			err := p.unmatchable(op)
			p.dequeue(op)
			p.fail(op, err)
		}
	}
}

// appendUnmatchable appends w's unmatchable requests, if it has been stuck on them since the last check.
func (p *Process) appendUnmatchable(stuck []*Request, w *waiter) []*Request {
	for _, request := range w.requests {
		p.watchPeerOf(request.op)
	}
	if w.bounded {
		return stuck
	}
	if !w.stuck {
		w.stuck, w.suspect = true, false
		return stuck
	}
	before := len(stuck)
	for _, request := range w.requests {
		switch {
		case request.op == nil:
		case p.unmatchable(request.op) != nil:
			stuck = append(stuck, request)
		case w.anyOne:
			return stuck[:before]
		}
	}
	if len(stuck) > before && !w.suspect { // a rank that has just finalized may yet send
		w.suspect = true
		return stuck[:before]
	}
	if whole, is := w.next.(proxy); is && len(stuck) > before && !whole.giveUp(p) {
		return stuck[:before]
	}
	return stuck
}

// watchPeerOf makes sure that an idle link does not hide the death of an awaited peer.
func (p *Process) watchPeerOf(op *operation) {
	if op == nil || op.id == 0 && (op.stage != queued || op.Source == AnySource) {
		return
	}
	other := op.peer
	if op.id == 0 {
		other = p.peers[p.processOf(op.Peer)]
	}
	if other == nil {
		return
	}
	if link, ok := other.link.(transport.Watchable); ok {
		link.Watch()
	}
}

// unmatchable returns why an operation can never match, or nil. It makes sure that
// this process will hear when the operation's peer finalizes.
func (p *Process) unmatchable(op *operation) error {
	if op.stage == unreceivable {
		return p.neverReceived(op)
	}
	if op.stage != queued && op.stage != rtsSent && op.stage != backlogged {
		return nil
	}
	if err := p.lossOf(op); err != nil {
		return err
	}
	if op.role != sending && op.Source == AnySource {
		return p.remoteGroupFinalized(op)
	}
	var last finalizeNotice
	finalized := false
	if other := p.local(op.Peer); other != nil {
		if finalized = other.finalized.Load(); finalized {
			last = p.finalizeNoticeOf(op.Peer.Rank())
		}
	} else {
		other := p.peerAt(op.Peer)
		if _, unrouted := other.link.(*unroutedLink); unrouted {
			other.send(&wire.Header{Kind: wire.Hello})
		}
		last, finalized = other.finalized.of(op.Peer.Rank())
		finalized = finalized && (op.role == sending || other.hasSentAll())
	}
	if !finalized {
		return nil
	}
	return fault.New(fault.Other, "%s has finalized while this call waits for it%s", p.nameOf(op.Peer), last.explain(op))
}
