package engine

import (
	"errors"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine/ulfm"
)

// A FailureDetector decides who is dead, in a job that outlives its ranks. It tells every
// process of each death by ReportDeath, and never of one that it has not made true.
// Its methods run without the engine's lock.
type FailureDetector interface {
	// Suspect says that a peer cannot be reached. Its death follows, or the caller's.
	Suspect(peer placement.Process, cause error)

	// Closing says that all ranks of the process are finalized or dead. Release
	// follows once that is so of every process that lives. Noticed are the dead
	// world ranks that a call of the program has named or failed for.
	Closing(noticed []int)
}

// A Death is the error of an operation that a rank's failure has ended.
type Death struct {
	Endpoint placement.Endpoint
	cause    error // of class ProcAborted
	certain  bool  // and not only suspected, because of a broken link
	spread   bool  // to other jobs
	reported bool  // by the program
}

func (d *Death) Error() string { return d.cause.Error() }
func (d *Death) Unwrap() error { return d.cause }

// recovery is what a process knows of failures, and its part in getting over them.
type recovery struct {
	troubled  atomic.Bool // there is a death or a revocation
	deaths    []*Death    // in the order they became known
	dead      map[placement.Endpoint]*Death
	suspected int                // deaths that are not certain yet
	claims    map[*message]*Rank `c:"shared"` // what matched probes hold; nil without a failure detector

	wildcardsPend bool
	waitAlls      []*waiter // in waitAmong, which any stalled receive ends

	ulfm *ulfm.Node
}

var errDead = fault.New(fault.Other, "this rank has been declared dead, and can make no more calls")

// Survives reports whether the job goes on when a rank dies.
func (p *Process) Survives() bool { return p.config.FailureDetector != nil }

// Outlived reports whether the job goes on without another of its processes.
func (p *Process) Outlived(other placement.Process) bool {
	if !p.troubled.Load() || !p.Survives() {
		return false
	}
	p.lock()
	defer p.unlock()
	return p.peers[other] != nil && p.peers[other].lost != nil
}

// Dead reports whether r has been declared dead.
func (r *Rank) Dead() bool { return r.dead.Load() }

// lastPolls bounds the search for what a process sent before it died.
const lastPolls = 64

// ReportDeath takes the failure detector's word that consecutive ranks of one process have died.
// With ended, that process is gone too.
func (p *Process) ReportDeath(first placement.Endpoint, count int, ended bool, reason string) {
	p.lock()
	defer p.unlock()
	if p.lifetime.Err() != nil {
		return
	}
	for polls := 0; polls < lastPolls && p.pollAll(); polls++ {
		continue
	}
	cause := fault.New(fault.ProcAborted, "%s", reason)
	for i := range count {
		p.noteDeath(first+placement.Endpoint(i), cause, true)
	}
	if ended && p.local(first) == nil {
		p.peerAt(first).Lost(cause)
	}
	p.handleFailures()
}

// noteDeath reports whether it has learnt anything. If so, handleFailures must follow.
func (p *Process) noteDeath(e placement.Endpoint, cause error, certain bool) (news bool) {
	if d := p.dead[e]; d != nil {
		if news = certain && !d.certain; news {
			d.certain = true
			p.suspected--
		}
		return news
	}
	d := &Death{Endpoint: e, cause: cause, certain: certain}
	p.dead[e], p.deaths = d, append(p.deaths, d)
	if !certain {
		p.suspected++
	}
	if p.lost == nil {
		p.lost = d
		p.troubled.Store(true)
		p.updateSlowPath()
	}
	if r := p.local(e); r != nil {
		r.die()
	}
	return true
}

func (p *Process) certainlyDead(e placement.Endpoint) bool {
	d := p.dead[e]
	return d != nil && d.certain
}

// noteLoss makes the ranks of a lost peer dead, for certain unless the failure detector has the last word.
func (p *Process) noteLoss(from *peer) {
	if p.foreign(from.id.Job) {
		from.noteForeignLoss()
		return
	}
	first, count := p.ranksOf(from.id)
	certain, news := p.config.FailureDetector == nil, false
	for i := range count {
		news = p.noteDeath(first+placement.Endpoint(i), from.lost, certain) || news
	}
	if news && p.config.FailureDetector != nil {
		go p.config.FailureDetector.Suspect(from.id, from.lost)
	}
}

func (p *Process) ranksOf(id placement.Process) (first placement.Endpoint, count int) {
	rank, count := p.config.Map.RanksOf(id)
	return id.Job.Endpoint(rank), count
}

// handleFailures ends the operations that the deaths so far have made unmatchable, and mends the trees.
func (p *Process) handleFailures() {
	p.failWaiting(p.lossOf)
	p.spreadDeaths()
	p.ulfm.Repair()
	p.doorbell.Wake()
}

// die ends r's part while its process lives on.
func (r *Rank) die() {
	p := r.process
	if !r.finalized.Swap(true) {
		p.finalized = append(p.finalized, int32(r.endpoint.Rank()))
		p.announceWaiting()
	}
	r.dead.Store(true)
	p.ulfm.Abort(func(e placement.Endpoint) bool { return e == r.endpoint }, errDead)
	for m, claimer := range p.claims {
		if claimer == r { // take nothing of it, which releases its sender
			p.unclaim(m)
			p.matched(r.begin(new(Request), receiving, &Transfer{Buffer: datatype.BytesOf(nil)}), m)
		}
	}
}

// lostUnderway is for a transport that fails a transfer before it reports the peer's
// loss. In a job that goes on, the transfer's error must already name the death.
func (from *peer) lostUnderway(cause error) error {
	if from.process.config.FailureDetector != nil {
		from.Lost(cause)
	}
	return from.lossError(cause)
}

// attribute names the rank behind the error of a transport, which knows only processes.
func (op *operation) attribute(err error) error {
	p := op.rank.process
	if _, named := errors.AsType[*Death](err); named {
		return err
	}
	e := op.Peer
	if op.role == receiving && op.Source == AnySource && op.Scope != nil && uint(op.status.Source) < uint(op.Scope.Peers.Size()) {
		e = op.Scope.Peers.Endpoint(op.status.Source)
	}
	if d := p.dead[e]; d != nil {
		return p.markReported(d)
	}
	return err
}

// markReported records that the program is told of some deaths, and returns the first.
// What the library's own tools meet after the last rank has finalized does not count.
func (p *Process) markReported(deaths ...*Death) *Death {
	for _, d := range deaths {
		d.reported = d.reported || len(p.finalized) < len(p.ranks)
	}
	return deaths[0]
}

// Release ends the wait in Close, on the failure detector's word.
func (p *Process) Release() {
	p.lock()
	defer p.unlock()
	p.closing.released = true
	p.wakeCloser()
}

// barrierAtDetector stands in for the tree of processes, which a death would cut.
func (p *Process) barrierAtDetector() error {
	var noticed []int
	for _, d := range p.deaths {
		if d.reported && !p.foreign(d.Endpoint.Job()) {
			noticed = append(noticed, d.Endpoint.Rank())
		}
	}
	p.mu.Unlock()
	p.config.FailureDetector.Closing(noticed)
	p.lock()
	for !p.closing.released && p.failure == nil {
		p.closing.closer = &waiter{pending: 1}
		p.await(p.closing.closer)
	}
	return p.failure
}

func (p *Process) deathOf(e placement.Endpoint) error {
	return fault.New(fault.ProcAborted, "%s has died", p.nameOf(e))
}
