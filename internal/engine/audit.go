package engine

import "math"

// An Auditor follows the program's own operations, to find its mistakes. Its
// methods and those of its records run under the engine's lock, and must not call it.
//
// A followed send always goes by rendezvous, with a stamp that describes it. One that
// would have been buffered is held instead until its receive begins, so a program
// that relies on buffering becomes quiescent. Releasing it then buffers it at the sender.
type Auditor interface {
	// Begin runs on the caller's goroutine. It returns nil for an operation not to be followed.
	Begin(r *Rank, request *Request, t *Transfer, kind AuditKind) Audited
	// Noticed says, on the caller's goroutine, that a wait or test has found a request complete.
	Noticed(request *Request)
	// Forget says that none need do so, or that the request is used anew.
	Forget(request *Request)

	// Finalizing runs on the caller's goroutine too.
	Finalizing(r *Rank)
	// Closing says that all processes are. Unreceived follows for each message that is left.
	Closing()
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

// Audited is the auditor's record of one followed operation.
type Audited interface {
	Stamp() []byte // of a send; at most transport.MinBody long
	Holds() bool   // a send, unless it is to be released at once
	Released()
	Matched(stamp []byte) // a receive
}

type audit struct {
	auditor Auditor
	stamps  map[*message][]byte // of RTS frames from peers
	held    map[*operation]bool
}

// Observe does nothing: being observed is what keeps messages on the slow path.
func (*audit) Observe(*Event) {}

// Audit attaches a, for good, before any rank has begun.
func (p *Process) Audit(a Auditor) {
	state := &audit{a, map[*message][]byte{}, map[*operation]bool{}}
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
	op.audited = nil
	delete(a.held, op)
	a.auditor.Forget(op.request)
	switch {
	case op.Context&collectiveBit != 0, op.role == claiming:
		return
	case op.role == sending:
		kind = AuditSend
	case op.role == receiving:
		kind = AuditReceive
	}
	if op.audited = a.auditor.Begin(op.rank, op.request, &op.Transfer, kind); op.audited == nil {
		return
	}
	if kind != AuditSend || op.Mode != Standard || op.rank.unusable() != nil {
		return
	}
	if op.Mode = Synchronous; op.size > p.pool.eagerLimit {
		return
	}
	a.held[op] = true
	if !op.audited.Holds() {
		p.releaseSend(op)
	}
}

// stamp is the body of a send's RTS.
func (op *operation) stamp() []byte {
	if op.audited == nil {
		return nil
	}
	return op.audited.Stamp()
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
	if stamp := a.stampOf(m); len(stamp) > 0 && op.audited != nil {
		op.audited.Matched(stamp)
	}
	delete(a.stamps, m)
}

func (p *Process) isHeld(op *operation) bool {
	return p.audit != nil && op.role == sending && op.stage == rtsSent && p.audit.held[op]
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
	op.audited.Released()
	p.releaseSend(op)
}

// ReleaseSends releases the held sends that are due, which may depend on whether somebody waits for them.
func (p *Process) ReleaseSends(due func(send Audited, waited bool) bool) {
	p.lock()
	defer p.unlock()
	for op := range p.audit.held {
		if !p.isHeld(op) {
			delete(p.audit.held, op)
		} else if due(op.audited, len(op.watchers) > 0) {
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
	p.audit.auditor.Forget(request)
	if op := request.op; op != nil && p.isHeld(op) {
		p.releaseSend(op)
	}
}

func (p *Process) auditLeftovers() {
	p.audit.auditor.Closing()
	for i := range p.ranks {
		for m := range p.ranks[i].unexpected.All() {
			if stamp := p.audit.stampOf(m); len(stamp) > 0 {
				p.audit.auditor.Unreceived(&p.ranks[i], int(m.entry.Key.Tag), stamp)
			}
		}
	}
}
