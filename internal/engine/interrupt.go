package engine

import (
	"context"
	"slices"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

// When the context of its scope ends, a send, receive or probe is interrupted: it
// completes with the context's error, and gives its buffer back. One that has
// matched goes on to its end instead.
//
// The program's own are cancelled. Those of a collective cannot be, since their peers
// count on them, so they stay in flight without the buffer and without a request.

// During returns a view of s for operations that ctx interrupts, in place of any other context.
func (s *Scope) During(ctx context.Context) Scope {
	view := Scope{Context: s.Context, Local: s.Local, Peers: s.Peers, Whole: s.Whole, Owner: s.Owner, base: s.Base()}
	if ctx.Done() != nil {
		view.Until = ctx
	}
	return view
}

// Base returns the scope that s is a view of, or s itself.
func (s *Scope) Base() *Scope {
	if s.base != nil {
		return s.base
	}
	return s
}

// Err returns the error of s's context, once that has ended.
func (s *Scope) Err() error {
	if s.Until == nil {
		return nil
	}
	return s.Until.Err()
}

// An interruption waits for the context of an operation.
type interruption struct {
	stop func() bool
	err  error // once the context has ended
}

func (op *operation) watchContext() {
	p, ctx, request, own := op.rank.process, op.Scope.Until, op.request, new(interruption)
	op.interruption = own
	own.stop = context.AfterFunc(ctx, func() {
		p.lock()
		defer p.unlock()
		if op.interruption == own && op.request == request { // else it is over, or goes on from a copy
			own.err = ctx.Err()
			p.interrupt(op)
		}
	})
}

// leaveContext returns the error of an operation that completes.
func (op *operation) leaveContext(s Status, err error) error {
	own := op.interruption
	op.interruption = nil
	if own.stop(); s.Cancelled {
		return own.err
	}
	return err
}

func (p *Process) interrupt(op *operation) {
	switch {
	case op.Context&collectiveBit == 0 || op.role == claiming || op.role == probing:
		p.cancel(op)
	case op.stage == running || op.stage == streaming:
	case op.role == sending:
		p.fail(op.detach(op.copyOfData()), op.interruption.err)
	case op.stage == ctsSent:
		p.fail(op.detach(make([]byte, op.size)), op.interruption.err)
	default:
		p.fail(op.detach(nil), op.interruption.err)
	}
}

func (op *operation) copyOfData() []byte {
	data := make([]byte, op.size)
	op.Buffer.Pack(data, 0)
	return data
}

// detach lets op go on with other memory, and returns a proxy that has its request.
func (op *operation) detach(memory []byte) *operation {
	t := op.Transfer
	t.Scope = nil
	proxy := op.rank.begin(op.request, op.role, &t)
	proxy.size, proxy.eventID, proxy.done, proxy.listed = op.size, op.eventID, op.done, op.listed
	proxy.watchers, op.watchers = op.watchers, proxy.watchers
	op.Buffer, op.Combiner, op.allocate = datatype.BytesOf(memory), nil, nil
	op.request, op.eventID, op.done = &Request{op: op}, 0, nil
	return proxy
}

// StartAndForget starts transfers that nobody will wait for.
func (r *Rank) StartAndForget(recvs, sends []Transfer) {
	r.process.lock()
	r.startBatch(new(waiter), recvs, sends)
	r.process.unlock()
}

// interruptible reports whether a context may end w.
func (w *waiter) interruptible() bool {
	return w.bounded || slices.ContainsFunc(w.requests, func(request *Request) bool {
		op := request.op
		return op != nil && (op.interruption != nil || op.role == external && op.exchanges != nil && op.exchanges.waiter.interruptible())
	})
}
