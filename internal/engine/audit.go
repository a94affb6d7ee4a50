package engine

import (
	"math"
	"time"
)

// An Auditor follows the program's own operations, to find its mistakes. Its
// methods and those of its receipts run under the engine's lock, and must not call it.
//
// A followed send always goes by rendezvous, with a stamp that describes it. One that
// would have been buffered is held instead until its receive begins, so a program
// that relies on buffering becomes quiescent. Releasing it then buffers it at the sender.
type Auditor interface {
	// Begin runs on the caller's goroutine. It returns nil for an operation not to be followed.
	Begin(r *Rank, t *Transfer, kind AuditKind) Receipt
	// Finalizing runs on the caller's goroutine too.
	Finalizing(r *Rank)
	// Unreceived names a message that is left when all processes are closing.
	Unreceived(r *Rank, tag int, stamp []byte)
}

// AuditKind says what begins.
type AuditKind uint8

// The kinds.
const (
	AuditSend AuditKind = iota
	AuditReceive
	AuditOther
)

// A Receipt stands for one followed operation.
type Receipt interface {
	Stamp() []byte // of a send; at most transport.MinBody long
	Holds() bool   // a send, unless it is to be released at once
	Released()
	Matched(stamp []byte) // a receive

	// One of these ends it, unless the program abandons its request.
	Noticed() // by a wait or test, on the caller's goroutine
	Left()    // when all processes are closing
}

type audit struct {
	auditor Auditor
	open    map[*Request]Receipt
	stamps  map[*message][]byte          // of RTS frames from peers
	held    map[*operation]time.Duration // since when
}

// Observe does nothing: being observed is what keeps messages on the slow path.
func (*audit) Observe(*Event) {}

// Audit attaches a, for good, before any rank has begun.
func (p *Process) Audit(a Auditor) {
	state := &audit{a, map[*Request]Receipt{}, map[*message][]byte{}, map[*operation]time.Duration{}}
	p.Exclusively(func() { p.audit, p.pool.window = state, math.MaxInt }) // it must see every envelope
	p.Observe(state, 1<<RequestActivate)
	p.Watch()
}

// Auditor returns what Audit has attached, or nil.
func (p *Process) Auditor() Auditor {
	if p.audit == nil {
		return nil
	}
	return p.audit.auditor
}

func (p *Process) auditBegin(op *operation) {
	a, kind := p.audit, AuditOther
	op.receipt = nil
	delete(a.held, op)
	delete(a.open, op.request)
	switch {
	case op.Context&collectiveBit != 0, op.role == claiming:
		return
	case op.role == sending:
		kind = AuditSend
	case op.role == receiving:
		kind = AuditReceive
	}
	if op.receipt = a.auditor.Begin(op.rank, &op.Transfer, kind); op.receipt == nil {
		return
	}
	a.open[op.request] = op.receipt
	if kind != AuditSend || op.Mode != Standard || op.rank.unusable() != nil {
		return
	}
	if op.Mode = Synchronous; op.size > p.pool.eagerLimit {
		return
	}
	a.held[op] = p.Now()
	if !op.receipt.Holds() {
		p.releaseSend(op)
	}
}

// stamp is the body of a send's RTS.
func (op *operation) stamp() []byte {
	if op.receipt == nil {
		return nil
	}
	return op.receipt.Stamp()
}

func (a *audit) stampOf(m *message) []byte {
	switch m.form {
	case localSend:
		return m.other.stamp()
	case remoteRTS:
		return a.stamps[m]
	}
	return nil
}

func (a *audit) matched(op *operation, m *message) {
	if stamp := a.stampOf(m); len(stamp) > 0 && op.receipt != nil {
		op.receipt.Matched(stamp)
	}
	delete(a.stamps, m)
}

func (a *audit) noticed(request *Request) {
	if receipt := a.open[request]; receipt != nil {
		delete(a.open, request)
		receipt.Noticed()
	}
}

func (p *Process) isHeld(op *operation) bool {
	if p.audit == nil || op.role != sending || op.stage != rtsSent {
		return false
	}
	_, held := p.audit.held[op]
	return held
}

// releaseSend buffers a held send.
func (p *Process) releaseSend(op *operation) {
	delete(p.audit.held, op)
	p.continueFromCopy(op)
}

// continueFromCopy completes the request of a send that has not matched.
func (p *Process) continueFromCopy(op *operation) {
	p.complete(op.detach(op.copyOfData()), EmptyStatus, nil)
}

// releaseHeld is releaseSend for one that has been waited for in vain.
func (p *Process) releaseHeld(op *operation) {
	op.receipt.Released()
	p.releaseSend(op)
}

// ReleaseSends releases the sends that have been held for so long: one time is for
// those that somebody waits for, the other for the rest.
func (p *Process) ReleaseSends(waited, unwaited time.Duration) {
	p.lock()
	defer p.unlock()
	if p.audit == nil {
		return
	}
	for op, since := range p.audit.held {
		limit := waited
		if len(op.watchers) == 0 {
			limit = unwaited
		}
		if !p.isHeld(op) {
			delete(p.audit.held, op)
		} else if p.Now()-since >= limit {
			p.releaseHeld(op)
		}
	}
}

// Abandon says that no wait or test need find a request complete.
func (p *Process) Abandon(request *Request) {
	if p.audit != nil {
		p.lock()
		p.abandon(request)
		p.unlock()
	}
}

func (p *Process) abandon(request *Request) {
	delete(p.audit.open, request)
	if op := request.op; op != nil && p.isHeld(op) {
		p.releaseSend(op)
	}
}

func (p *Process) auditLeftovers() {
	for _, receipt := range p.audit.open {
		receipt.Left()
	}
	for i := range p.ranks {
		for m := range p.ranks[i].unexpected.All() {
			if stamp := p.audit.stampOf(m); len(stamp) > 0 {
				p.audit.auditor.Unreceived(&p.ranks[i], int(m.entry.Key.Tag), stamp)
			}
		}
	}
}
