package engine

import (
	"cmp"
	"errors"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/engine/wire"
	"github.com/navette-mpi/navette/internal/transport"
)

// closing is a barrier over a tree of the job's processes. A process serves its
// peers until all are closing, so no message is cut off and no exit is taken
// for a failure.
type closing struct {
	arrived  map[*peer]bool
	released bool
	met      bool // all have arrived, or never will
	closer   *waiter
}

const drainInterval = 200 * time.Microsecond

// Finalize ends r's part in the job, after what ReportUnwaited has it finish.
// Its sends in flight go on until the process closes.
func (r *Rank) Finalize() error {
	return r.process.endVCIs(func(vci *Process) error { return r.on(vci).finalize() })
}

// endVCIs takes the first one last, as that carries the monitor's questions to the end.
func (p *Process) endVCIs(end func(*Process) error) (err error) {
	for _, vci := range p.vcis[1:] {
		err = cmp.Or(err, end(vci))
	}
	return cmp.Or(err, end(p.FirstVCI()))
}

func (r *Rank) finalize() error {
	p := r.process
	p.lock()
	defer p.unlock()
	if p.reporting && !r.finalized.Load() {
		r.finishRequests()
	}
	if r.finalized.Load() {
		return r.gone()
	}
	if p.audit != nil {
		p.audit.auditor.Finalizing(r)
	}
	r.finalized.Store(true)
	r.slowPath = true
	p.turns.end(r)
	rank := int32(r.endpoint.Rank())
	p.finalized = append(p.finalized, rank)
	p.announceWaiting()
	for _, to := range p.peers {
		to.sendFinalized(rank)
	}
	return nil
}

// sendsLate reports whether a rank that has finalized may start t all the same. In Go it may until all
// processes are closing, since its goroutines and timers outlive its function and may owe a peer a message.
func (p *Process) sendsLate(t *Transfer) bool {
	return p.reporting && !p.closing.met && t.Context&collectiveBit == 0 && p.failure == nil && p.lost == nil && !p.troubled.Load()
}

// Close waits until every process of the job is closing, and then stops p. Call
// it once, when all of p's ranks have finalized or p has failed.
func (p *Process) Close() error { return p.endVCIs((*Process).close) }

func (p *Process) close() error {
	p.lock()
	err := p.closeBarrier()
	p.closing.met = true
	if err == nil && p.audit != nil && !p.troubled.Load() {
		p.auditLeftovers()
	}
	if err == nil {
		p.drain()
		err = p.orphans()
	}
	if p.failure == nil {
		p.failure = errFinalized
		p.updateSlowPath()
	}
	p.endAllWaits()
	p.endLife()
	for _, timer := range [...]interface{ Stop() bool }{p.standIn, p.watchdog} {
		if timer != nil {
			timer.Stop()
		}
	}
	transports := p.config.Transports
	p.config.Transports, p.memories, p.networks = nil, nil, nil
	p.unlock()
	p.doorbell.Wake()
	<-p.stopped
	return errors.Join(err, closeAll(transports))
}

func closeAll(transports []transport.Transport) (err error) {
	for _, t := range transports {
		err = errors.Join(err, t.Close())
	}
	return err
}

func (p *Process) closeBarrier() error {
	if p.failure != nil {
		return p.failure
	}
	if len(p.finalized) < len(p.ranks) {
		return fault.New(fault.Other, "the process closes before all its ranks have finalized")
	}
	if p.config.FailureDetector != nil {
		return p.barrierAtDetector()
	}
	for p.failure == nil && (p.seeksOrphans() || p.exemptions != nil && p.lost == nil && !p.troubled.Load()) && !p.delivered() { // so that no orphan or exemption arrives too late to be seen
		p.pause()
	}
	m, self := p.config.Map, int(p.config.Self.Index)
	var children []*peer
	for i, end := placement.TreeChildren(self, m.Processes()); i < end; i++ {
		child := p.peer(m.Process(i))
		if err := p.awaitFrom(child, func() bool { return p.closing.arrived[child] }); err != nil {
			return err
		}
		children = append(children, child)
	}
	if self > 0 {
		parent := p.peer(m.Process(placement.TreeParent(self)))
		parent.send(&wire.Header{Kind: wire.BarrierIn})
		if err := p.awaitFrom(parent, func() bool { return p.closing.released }); err != nil {
			return err
		}
	}
	for _, child := range children {
		child.send(&wire.Header{Kind: wire.BarrierOut})
	}
	return nil
}

func (p *Process) awaitFrom(other *peer, heard func() bool) error {
	for !heard() {
		if err := errors.Join(p.failure, other.lost); err != nil {
			if p.pollAll() {
				continue
			}
			return err
		}
		p.closing.closer = &waiter{pending: 1}
		p.await(p.closing.closer)
	}
	return nil
}

func (p *Process) handleBarrier(from *peer, kind wire.Kind) {
	if kind == wire.BarrierOut {
		p.closing.released = true
	} else {
		p.closing.arrived[from] = true
	}
	p.wakeCloser()
}

func (p *Process) wakeCloser() {
	if w := p.closing.closer; w != nil {
		p.closing.closer = nil
		p.advance(w)
	}
}

// drain waits until the last frames are safe. Transports do not announce that, so it looks.
func (p *Process) drain() {
	for p.failure == nil && !p.drained() {
		p.pause()
	}
}

// pause makes progress for a moment.
func (p *Process) pause() {
	w := &waiter{pending: 1}
	p.config.Clock.AfterFunc(drainInterval, func() { p.advanceLocking(w) })
	p.await(w)
}

func (p *Process) drained() bool { return p.delivered() && !p.sendsToOtherJobs() }

func (p *Process) delivered() bool {
	for _, t := range p.config.Transports {
		if !t.Drained() {
			return false
		}
	}
	return p.routing == 0
}
