package mpi

import (
	"context"
	"errors"
	"slices"

	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/fault"
)

// Waitall waits for all the requests, even if some fail, and returns their
// errors joined. Wait then gives each one's status at once.
func Waitall(requests ...Request) error {
	c, err := commOf(requests)
	if c == nil {
		return err
	}
	if c.watched() {
		defer c.enterCompletion("Waitall", &err).Leave()
		if err != nil {
			return err
		}
	}
	// Sends are often complete from the start, and need not be looked at again.
	for len(requests) > 0 && requests[len(requests)-1].live() == nil {
		requests = requests[:len(requests)-1]
	}
	c.process().WaitAll(len(requests), func(i int) *engine.Request { return requests[i].live() })
	return errorsOf(requests)
}

// Testall reports whether all the requests are complete, and if so returns their errors joined.
func Testall(requests ...Request) (done bool, err error) {
	c, err := commOf(requests)
	if c == nil {
		return err == nil, err
	}
	if c.watched() {
		defer c.enterCompletion("Testall", &err).Leave()
		if err != nil {
			return false, err
		}
	}
	if !c.process().TestAll(len(requests), func(i int) *engine.Request { return requests[i].live() }) {
		return false, nil
	}
	return true, errorsOf(requests)
}

// Waitany waits until one of the requests is complete, returns its index and
// outcome, and sets it to the zero Request in the slice. Zero requests are
// passed over, and the index is -1 if there are no others:
//
//	for {
//		i, status, err := mpi.Waitany(requests)
//		if i < 0 || err != nil {
//			return err
//		}
//		use(i, status)
//	}
func Waitany(requests []Request) (index int, s Status, err error) {
	if index, err = waitAny(requests); index < 0 {
		return -1, Status{Source: AnySource, Tag: AnyTag}, err
	}
	s, err = take(requests, index)
	return index, s, err
}

// Testany is Waitany without waiting. The index is -1 if no request is complete.
func Testany(requests []Request) (index int, s Status, err error) {
	var room [1]int
	complete, err := findComplete("Testany", false, requests, room[:0], 1)
	if len(complete) == 0 {
		return -1, Status{Source: AnySource, Tag: AnyTag}, err
	}
	s, err = take(requests, complete[0])
	return complete[0], s, err
}

// A Completion is the outcome of one request among several.
type Completion struct {
	Index  int
	Status Status
}

// Waitsome is Waitany for all the requests that are complete once one is. It
// returns none only if all requests are zero, and joins their errors.
func Waitsome(requests []Request) ([]Completion, error) {
	return takeSome("Waitsome", true, requests)
}

// Testsome is Waitsome without waiting.
func Testsome(requests []Request) ([]Completion, error) {
	return takeSome("Testsome", false, requests)
}

func takeSome(call string, wait bool, requests []Request) ([]Completion, error) {
	complete, err := findComplete(call, wait, requests, nil, len(requests))
	completions := slices.Grow([]Completion(nil), len(complete))
	for _, i := range complete {
		s, failure := take(requests, i)
		completions, err = append(completions, Completion{i, s}), errors.Join(err, failure)
	}
	return completions, err
}

func waitAny(requests []Request) (int, error) {
	c, err := commOf(requests)
	if c == nil {
		return -1, err
	}
	if c.watched() {
		defer c.enterCompletion("Waitany", &err).Leave()
		if err != nil {
			return -1, err
		}
	}
	return c.process().WaitAny(context.Background(), len(requests), func(i int) *engine.Request { return requests[i].unlessZero() })
}

func findComplete(call string, wait bool, requests []Request, room []int, limit int) ([]int, error) {
	c, err := commOf(requests)
	if c == nil {
		return nil, err
	}
	if c.watched() {
		defer c.enterCompletion(call, &err).Leave()
		if err != nil {
			return nil, err
		}
	}
	at := func(i int) *engine.Request { return requests[i].unlessZero() }
	if wait {
		_, _ = c.process().WaitAny(context.Background(), len(requests), at) // only a context makes it fail
	}
	return c.process().TestSome(len(requests), at, room, limit), nil
}

// completeRecord stands for the requests that need none.
var completeRecord engine.Request

func (r *Request) unlessZero() *engine.Request {
	if record := r.live(); record != nil || r.comm == nil {
		return record
	}
	return &completeRecord
}

func take(requests []Request, i int) (Status, error) {
	r := requests[i]
	requests[i] = Request{}
	return r.outcome()
}

// commOf returns a communicator of the process that the requests belong to, or nil if all are zero.
func commOf(requests []Request) (last *Comm, err error) {
	for i := range requests {
		c := requests[i].comm
		if c == last || c == nil {
			continue
		}
		if last != nil && c.process() != last.process() {
			return nil, fault.New(fault.Request, "mpi: the requests belong to ranks of different processes")
		}
		last = c
	}
	return last, nil
}

func errorsOf(requests []Request) error {
	var failures []error
	for i := range requests {
		if r := &requests[i]; r.live() == nil || r.unit.clearlyWhole(r.record.Succeeded()) {
			continue
		}
		if _, err := requests[i].outcome(); err != nil {
			failures = append(failures, err)
		}
	}
	return errors.Join(failures...)
}
