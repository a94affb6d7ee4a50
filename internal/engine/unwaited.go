package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/diag/hang"
)

// Go's requests need no freeing, so a program may simply drop one. Its work and its
// outcome must not vanish with it: Finalize finishes collectives and file accesses, and
// Unwaited names the errors and messages that nobody has looked at. A send or receive
// that succeeds in the program's own buffer costs nothing for this.

// A Duty says what a request needs, if nobody waits for it.
type Duty uint8

// The duties. An error is reported whatever they are.
const (
	Finish    Duty = 1 << iota // its rank finalizes only once it is complete
	Collect                    // its message is lost unless somebody takes the outcome
	abandoned                  // a wait for it has ended by a context, so it may never end, or take a message unseen
)

// tracking is an operation's part in its rank's list of those that are tracked.
type tracking struct {
	call           source.Call
	selectedAt     source.PC // the call of Done
	previous, next *operation
}

// unwaited is a process's part.
type unwaited struct {
	reporting  bool
	lists      []*operation // of each rank, the one last tracked
	outcomes   []*outcome
	exemptions exemptions
}

// An outcome is that of a complete request, which somebody should look at.
type outcome struct {
	seen   atomic.Bool
	rank   *Rank
	call   source.Call
	duty   Duty
	status Status
	err    error
}

// ReportUnwaited switches on all of this. Call it before any rank has begun.
func (p *Process) ReportUnwaited() {
	for _, vci := range p.vcis {
		vci.Exclusively(func() { vci.reporting = true })
	}
}

// Track gives a duty to a request that the program has yet to be handed, complete or not.
func (r *Rank) Track(request *Request, call string, duty Duty) {
	p, made := r.process, source.Call{Name: call, PC: source.Caller()}
	p.Exclusively(func() {
		switch m := request.errorStatus; {
		case !p.reporting:
		case request.op != nil:
			request.op.track(duty)
			request.op.call = made
		case m != nil && m.outcome != nil:
			m.outcome.call = made
		default:
			p.keepOutcome(r, request, made, duty)
		}
	})
}

func (p *Process) listOf(r *Rank) **operation {
	if p.lists == nil {
		p.lists = make([]*operation, len(p.ranks))
	}
	return &p.lists[r.endpoint-p.first]
}

// track also keeps op off the fast path, which does not call complete.
func (op *operation) track(duty Duty) {
	if op.duty |= duty; op.tracked {
		return
	}
	if op.tracking == nil {
		op.tracking = new(tracking)
	}
	first := op.rank.process.listOf(op.rank)
	if op.tracked, op.plain, op.recyclable, op.next = true, false, false, *first; op.next != nil {
		op.next.previous = op
	}
	*first = op
}

// trackFromCaller is track for an operation of the calling goroutine that may have no call yet.
func (op *operation) trackFromCaller(duty Duty) {
	if op.track(duty); op.call.PC == 0 {
		op.call.PC = source.Caller()
	}
}

func (op *operation) untrack() {
	if op.previous == nil {
		*op.rank.process.listOf(op.rank) = op.next
	} else {
		op.previous.next = op.next
	}
	if op.next != nil {
		op.next.previous = op.previous
	}
	op.tracked, op.duty, *op.tracking = false, 0, tracking{}
}

// trackedOperations yields r's, the latest first.
func (r *Rank) trackedOperations(yield func(*operation) bool) {
	if p := r.process; p.lists != nil {
		for op := *p.listOf(r); op != nil && yield(op); op = op.next {
		}
	}
}

// abandonWait follows a wait for op that a context has ended.
func (op *operation) abandonWait() {
	if op.rank.process.reporting {
		op.trackFromCaller(abandoned)
	}
	if op.exchanges == nil {
		return
	}
	if c, is := op.exchanges.waiter.next.(collective); is {
		contexts := c.Contexts()
		op.rank.process.exempt(nil, contexts[:]...)
	}
}

// selected follows Done on a complete request. That is as good as a wait for a message in the program's own buffer.
func (r *Request) selected() {
	if m := r.errorStatus; m != nil && m.outcome != nil && m.err == nil && m.outcome.duty&Collect == 0 {
		m.outcome.seen.Store(true)
	}
}

var errUnreceived = errors.New("no receive has taken its message")

// ended follows the Resolve of an operation that has failed or is tracked.
func (p *Process) ended(op *operation, err error) {
	call, duty, tracked := source.Call{}, op.duty, op.tracked
	if tracked {
		call = op.call
		op.untrack()
	}
	switch ownMessage := op.role <= receiving && op.Context&collectiveBit == 0; {
	case !p.reporting, !ownMessage && !tracked:
		return
	case op.mayBeInterrupted(duty) && (errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)):
		return
	case op.role == external && duty == abandoned:
		return
	case p.failure != nil: // the process is closing
		if op.role != sending || op.stage == cancelling || duty&abandoned != 0 || len(op.watchers) > 0 || p.troubled.Load() || p.audit != nil {
			return
		}
	}
	if op.role != receiving || op.done != nil {
		duty &^= abandoned // so no message is lost by that
	}
	if call.Name == "" {
		call.Name = op.name()
	}
	if o := p.keepOutcome(op.rank, op.request, call, duty); o != nil && p.failure != nil {
		o.err = errUnreceived
	}
}

// mayBeInterrupted reports whether nothing is lost unseen when a context ends op. That is so
// of receives and probes, and of what the program selects on, unless it has to be finished.
func (op *operation) mayBeInterrupted(duty Duty) bool {
	if op.role == external {
		return duty&Finish == 0 && op.done != nil
	}
	return op.role != sending
}

func (op *operation) name() string {
	switch op.role {
	case sending:
		return fmt.Sprintf("a send to %s with tag %d", op.rank.process.nameOf(op.Peer), op.Tag)
	case external:
		return op.what
	}
	return "a receive"
}

// keepOutcome returns nil if nobody need look. That is so of a death or a revocation,
// after which a program that recovers drops its requests.
func (p *Process) keepOutcome(r *Rank, request *Request, call source.Call, duty Duty) *outcome {
	s, err := request.Result()
	if err == nil && (duty&(Collect|abandoned) == 0 || s.Cancelled || s.Source == ProcNull) || errors.Is(err, fault.ProcAborted) || errors.Is(err, fault.Revoked) {
		return nil
	}
	if request.errorStatus == nil {
		request.errorStatus = new(errorStatus)
	}
	if len(p.outcomes) == cap(p.outcomes) {
		p.outcomes = slices.DeleteFunc(p.outcomes, func(o *outcome) bool { return o.seen.Load() })
		p.outcomes = slices.Grow(p.outcomes, len(p.outcomes))
	}
	o := &outcome{rank: r, call: call, duty: duty, status: s, err: err}
	request.errorStatus.outcome, p.outcomes = o, append(p.outcomes, o)
	return o
}

// finishRequests waits for those of r that have the duty, without counting as the program's wait.
func (r *Rank) finishRequests() {
	p := r.process
	w := p.newWaiter(r)
	for op := range r.trackedOperations {
		if op.duty&Finish != 0 || op.exchanges != nil && op.duty&abandoned == 0 && !p.troubled.Load() {
			w.watch(op.request)
		}
	}
	if w.pending > 0 {
		p.await(w)
	}
	p.recycleWaiter(w)
}

// Unwaited follows a Close that has succeeded. It describes the outcomes that nobody has looked at, if any.
func (p *Process) Unwaited() error {
	var outcomes []*outcome
	for _, vci := range p.vcis {
		vci.Exclusively(func() { outcomes, vci.outcomes = append(outcomes, vci.outcomes...), nil })
	}
	outcomes = slices.DeleteFunc(outcomes, func(o *outcome) bool { return o.seen.Load() || o.rank.dead.Load() })
	requests := make([]hang.Unwaited, len(outcomes))
	for i, o := range outcomes {
		requests[i] = hang.Unwaited{Rank: o.rank.endpoint.Rank(), Err: o.err, Source: o.status.Source, Tag: o.status.Tag}
		if i < hang.ShownUnwaited {
			requests[i].Call = describeCall(&o.call)
		}
	}
	return hang.UnwaitedError(requests)
}
