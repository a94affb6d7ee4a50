package mpi

import (
	"context"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
)

// A Request is an operation in flight, which owns its buffers until it is
// complete. Any error, of the arguments too, comes from Wait or Test.
//
// Requests may be copied and waited for repeatedly, by several goroutines: every
// copy gives the same status and error for ever. They need no freeing. The zero
// Request is complete.
//
// Nothing vanishes with a request that nobody waits for. A rank finishes its file
// accesses and collectives before it finalizes, and the job then fails if an error,
// or the message of a Future or of a receive that WaitContext gave up, has gone unseen.
type Request struct {
	// Four fields of a word each, so that it stays in registers.
	comm     *Comm
	record   *engine.Request // nil if it was complete from the start
	expected expected
	detail
}

// expected is, with detail.count, the outcome once the record is recycled.
type expected struct{ source, tag int32 }

type detail struct {
	unit       unit
	count      uint16
	call       callName
	generation engine.Generation
}

func (c *Comm) request(call callName, record *engine.Request, u unit) Request {
	return Request{comm: c, record: record, detail: detail{unit: u, call: call}}
}

// live returns r's record, or nil if r is complete and needs none. Unless r has
// been seen complete, the answer holds only under the engine's lock.
func (r *Request) live() *engine.Request {
	if r.generation.Recycled(r.record) {
		return nil
	}
	return r.record
}

// kept is live, for good.
func (r *Request) kept() *engine.Request {
	if r.record == nil || !r.comm.process().Pin(r.record, r.generation) {
		return nil
	}
	return r.record
}

// settled returns a complete request. Its error, if any, names the call already.
func (c *Comm) settled(err error) Request {
	if err == nil {
		return Request{comm: c}
	}
	record := new(engine.Request)
	record.Resolve(engine.EmptyStatus, err)
	c.comm.Engine().Track(record, "the call", 0)
	return Request{comm: c, record: record}
}

// tracked gives r a duty, in case the program drops it.
func (r Request) tracked(duty engine.Duty) Request {
	if r.record != nil && r.call != alreadyNamed {
		r.comm.comm.Engine().Track(r.record, r.call.String(), duty)
	}
	return r
}

// start returns the request of an operation that begin starts, or fails to.
func (c *Comm) start(call string, begin func(*engine.Request) error) Request {
	record := new(engine.Request)
	if err := begin(record); err != nil {
		return c.settled(c.failed(call, err))
	}
	return c.request(callNamed(call), record, 0)
}

// outcome is for a request that has been seen complete.
func (r Request) outcome() (Status, error) {
	if r.record == nil {
		return Status{Source: AnySource, Tag: AnyTag}, nil
	}
	if r.generation.Recycled(r.record) {
		return Status{Source: int(r.expected.source), Tag: int(r.expected.tag), Count: int(r.count)}, nil
	}
	s, err := r.unit.status(r.record.Result())
	switch {
	case err == nil || r.call == alreadyNamed:
		return s, err
	case s.Source == AnySource && s.Tag == AnyTag, r.call == isendrecvCall: // whose status is of one side only
		return s, r.comm.failed(r.call.String(), err)
	}
	return s, r.comm.failedWith(r.call.String(), s.Source, s.Tag, err)
}

// flush is all that a wait does for a request that was complete from the start.
func (r Request) flush() {
	if r.comm != nil {
		r.comm.process().Flush()
	}
}

// Wait blocks until r is complete, and returns its outcome. That is the context's
// error if the context of its communicator has ended it: see [Comm.WithContext].
func (r Request) Wait() (s Status, err error) {
	if r.watched() {
		defer r.comm.enterCompletion("Wait", &err).Leave()
		if err != nil && r.record != nil && r.call == alreadyNamed { // its start was refused too
			return r.outcome()
		} else if err != nil {
			return s, err
		}
	}
	return r.wait()
}

func (r Request) wait() (Status, error) {
	if r.record == nil {
		r.flush()
	} else {
		r.comm.process().WaitAll(1, func(int) *engine.Request { return r.live() })
	}
	return r.outcome()
}

// WaitContext is Wait, but returns ctx's error if ctx ends first. That ends the
// wait, not the operation: r stays in flight and keeps its buffers. So poll
// by waiting for r again: a new receive would stand behind it.
func (r Request) WaitContext(ctx context.Context) (s Status, err error) {
	if r.watched() {
		defer r.comm.enterCompletion("WaitContext", &err).Leave()
		if err != nil {
			return s, err
		}
	}
	if record := r.kept(); record == nil {
		r.flush()
	} else if err := r.comm.process().WaitContext(ctx, record); err != nil {
		return Status{}, err
	}
	return r.outcome()
}

// Test reports whether r is complete, and if so returns its outcome.
func (r Request) Test() (done bool, s Status, err error) {
	if r.watched() {
		defer r.comm.enterCompletion("Test", &err).Leave()
		if err != nil {
			return false, s, err
		}
	}
	if r.record == nil {
		r.flush()
	} else if !r.comm.process().TestAll(1, func(int) *engine.Request { return r.live() }) {
		return false, Status{}, nil
	}
	s, err = r.outcome()
	return true, s, err
}

// Done returns a channel that is closed when r is complete, for use in select.
// Wait then gives the outcome at once.
func (r Request) Done() <-chan struct{} {
	if r.kept() == nil {
		r.flush()
		return engine.Closed
	}
	return r.comm.process().Done(r.record)
}

// Cancel withdraws a send or receive if it has not matched yet. Wait for r all
// the same: Status.Cancelled tells whether it was withdrawn. On a collective,
// Cancel does nothing.
func (r Request) Cancel() {
	if r.watched() {
		defer r.comm.enterCompletion("Cancel", new(error)).Leave()
	}
	if r.kept() != nil {
		r.comm.process().Cancel(r.record)
	}
}

// A Future is a request that yields a value.
type Future[T any] struct {
	Request
	value        func() (T, error)
	despiteError bool // value cannot fail, and counts even if the request has
}

// Result waits for the request, and returns its value too. One that was cancelled
// has none, and gives an error that is context.Canceled.
func (f Future[T]) Result() (value T, s Status, err error) {
	if f.watched() {
		defer f.comm.enterCompletion("Result", &err).Leave()
		if err != nil {
			return value, s, err
		}
	}
	return f.result()
}

var errCancelled = fault.New(fault.Request, "the request was cancelled, so there is no value: %w", context.Canceled)

func (f Future[T]) result() (value T, s Status, err error) {
	switch s, err = f.wait(); {
	case s.Cancelled && err == nil:
		err = f.comm.failed(f.call.String(), errCancelled)
	case f.despiteError:
		value, _ = f.value()
	case err == nil && f.value != nil && s.Source != ProcNull:
		value, err = f.value()
	}
	return value, s, err
}
