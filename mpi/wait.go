package mpi

import (
	"errors"
	"math/rand/v2"
	"slices"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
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
	c.process().WaitList(listOf(requests))
	return errorsOf(requests)
}

// listOf is small enough to be inlined, so that its functions need no memory.
func listOf(requests []Request) engine.List {
	return engine.List{
		Len: len(requests),
		At:  func(i int) *engine.Request { return requests[i].live() },
		VCI: func(i int) *engine.Process { return requests[i].vci() },
	}
}

func (r *Request) vci() *engine.Process {
	if r.comm == nil {
		return nil
	}
	return r.comm.process()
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
	if !c.process().TestList(listOf(requests)) {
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
//
// Successive calls on one slice do not look through it again, so it may be long.
func Waitany(requests []Request) (index int, s Status, err error) {
	return takeAny("Waitany", true, requests)
}

// Testany is Waitany without waiting. The index is -1 if no request is complete;
// [AnyActive] then tells whether any is still to come.
func Testany(requests []Request) (index int, s Status, err error) {
	return takeAny("Testany", false, requests)
}

// AnyActive reports whether any request is not the zero Request, and so has yet to be
// returned by Waitany, Testany, Waitsome or Testsome:
//
//	for mpi.AnyActive(requests) {
//		if i, status, err := mpi.Testany(requests); i >= 0 {
//			use(i, status, err)
//		} else {
//			compute()
//		}
//	}
func AnyActive(requests []Request) bool {
	c, err := anyCommOf(requests)
	return c != nil || err != nil
}

func takeAny(call string, wait bool, requests []Request) (index int, s Status, err error) {
	var room [1]int
	complete, err := findComplete(call, wait, false, requests, room[:0])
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

// Testsome is Waitsome without waiting. If it returns none, [AnyActive] tells whether any is still to come.
func Testsome(requests []Request) ([]Completion, error) {
	return takeSome("Testsome", false, requests)
}

func takeSome(call string, wait bool, requests []Request) ([]Completion, error) {
	complete, err := findComplete(call, wait, true, requests, nil)
	completions := slices.Grow([]Completion(nil), len(complete))
	for _, i := range complete {
		s, failure := take(requests, i)
		completions, err = append(completions, Completion{i, s}), errors.Join(err, failure)
	}
	return completions, err
}

func findComplete(call string, wait, some bool, requests []Request, room []int) ([]int, error) {
	c, err := anyCommOf(requests)
	if c == nil {
		return nil, err
	}
	if c.watched() {
		defer c.enterCompletion(call, &err).Leave()
		if err != nil {
			return nil, err
		}
	}
	p, mixed := c.process(), false
	at := func(i int) *engine.Request {
		if other := requests[i].comm; other != c && other != nil && other.process().FirstVCI() != p.FirstVCI() {
			mixed = true
			return &engine.Completed // which ends the wait
		}
		return requests[i].unlessZero()
	}
	list := listOf(requests)
	list.Address, list.At = uintptr(unsafe.Pointer(&requests[0])), at
	found, _ := p.Pick(list, wait, room, some)
	if mixed {
		return nil, errMixedRequests
	}
	return found, nil
}

// anyCommOf is commOf, but samples a long slice, so that no order of completion makes every call read it all.
func anyCommOf(requests []Request) (*Comm, error) {
	for i := 0; len(requests) > engine.ShortList && i < len(requests); i++ {
		if c := requests[rand.IntN(len(requests))].comm; c != nil {
			return c, nil
		}
	}
	return commOf(requests)
}

var errMixedRequests = fault.New(fault.Request, "mpi: the requests belong to ranks of different processes")

func (r *Request) unlessZero() *engine.Request {
	if record := r.live(); record != nil || r.comm == nil {
		return record
	}
	return &engine.Completed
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
		if last != nil && c.process().FirstVCI() != last.process().FirstVCI() {
			return nil, errMixedRequests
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
