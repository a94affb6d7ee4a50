package mpi

import (
	"context"

	"github.com/navette-mpi/navette/internal/engine"
)

// A Request is an operation in flight, which owns its buffers until it is
// complete. Any error, of the arguments too, comes from Wait or Test.
//
// Requests may be copied and waited for repeatedly, by several goroutines: every
// copy gives the same status and error for ever. They need no freeing. The zero
// Request is complete.
type Request struct {
	comm   *Comm
	record *engine.Request // nil if it was complete from the start
	call   *string         // nil if the record's error names the call already
	unit   unit
}

// settled returns a complete request. Its error, if any, names the call already.
func (c *Comm) settled(err error) Request {
	if err == nil {
		return Request{comm: c}
	}
	record := new(engine.Request)
	record.Resolve(engine.EmptyStatus, err)
	return Request{comm: c, record: record}
}

// start returns the request of an operation that begin starts, or fails to.
func (c *Comm) start(call string, begin func(*engine.Request) error) Request {
	state := &struct {
		record engine.Request
		call   string
	}{call: call}
	if err := begin(&state.record); err != nil {
		return c.settled(c.failed(call, err))
	}
	return Request{comm: c, record: &state.record, call: &state.call}
}

// outcome is for a request that has been seen complete.
func (r Request) outcome() (Status, error) {
	if r.record == nil {
		return Status{Source: AnySource, Tag: AnyTag}, nil
	}
	s, err := r.unit.status(r.record.Result())
	switch {
	case err == nil || r.call == nil:
		return s, err
	case s.Source == AnySource && s.Tag == AnyTag:
		return s, r.comm.failed(*r.call, err)
	}
	return s, r.comm.failedWith(*r.call, s.Source, s.Tag, err)
}

// flush is all that a wait does for a request that was complete from the start.
func (r Request) flush() {
	if r.comm != nil {
		r.comm.process().Flush()
	}
}

// Wait blocks until r is complete, and returns its outcome.
func (r Request) Wait() (Status, error) {
	if r.record == nil {
		r.flush()
	} else {
		_, _ = r.comm.process().Wait(r.record) // outcome reads it
	}
	return r.outcome()
}

// WaitContext is Wait, but returns ctx's error if ctx ends first. That ends the
// wait, not the operation: r stays in flight and keeps its buffers.
func (r Request) WaitContext(ctx context.Context) (Status, error) {
	if r.record == nil {
		r.flush()
	} else if err := r.comm.process().WaitContext(ctx, r.record); err != nil {
		return Status{}, err
	}
	return r.outcome()
}

// Test reports whether r is complete, and if so returns its outcome.
func (r Request) Test() (done bool, s Status, err error) {
	if r.record == nil {
		r.flush()
	} else if !r.comm.process().Test(r.record) {
		return false, Status{}, nil
	}
	s, err = r.outcome()
	return true, s, err
}

// Done returns a channel that is closed when r is complete, for use in select.
// Wait then gives the outcome at once.
func (r Request) Done() <-chan struct{} {
	if r.record == nil {
		r.flush()
		return engine.Closed
	}
	return r.comm.process().Done(r.record)
}

// Cancel withdraws a send or receive if it has not matched yet. Wait for r all
// the same: Status.Cancelled tells whether it was withdrawn. On a collective,
// Cancel does nothing.
func (r Request) Cancel() {
	if r.record != nil {
		r.comm.process().Cancel(r.record)
	}
}

// A Future is a request that yields a value.
type Future[T any] struct {
	Request
	value func() (T, error)
}

// Result waits for the request, and returns its value too.
func (f Future[T]) Result() (T, Status, error) { return f.result(context.Background()) }

// result withdraws the request if ctx ends before it matches.
func (f Future[T]) result(ctx context.Context) (value T, s Status, err error) {
	var interrupted error
	if f.record != nil {
		_, interrupted = f.comm.process().WaitOrWithdraw(ctx, f.record)
	}
	switch s, err = f.outcome(); {
	case s.Cancelled && interrupted != nil:
		err = f.comm.failed(*f.call, interrupted)
	case err == nil && f.value != nil && !s.Cancelled && s.Source != ProcNull:
		value, err = f.value()
	}
	return value, s, err
}
