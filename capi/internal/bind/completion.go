package bind

import (
	"errors"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
)

// A manner tells the three families of completion calls apart.
type manner uint8

const (
	waiting manner = iota
	polling
	peeking // MPI_Request_get_status and its like, which leave the request as it is
)

// A batch is the program's array of requests.
type batch []handle

func newBatch(n int, array handles) (batch, error) {
	if n < 0 {
		return nil, fault.New(fault.Count, "the number of requests is negative (%d)", n)
	}
	return array.slice(n)
}

// activeBatch is newBatch, with every handle checked. It also counts the active requests.
func activeBatch(n int, array handles) (b batch, active int, err error) {
	b, err = newBatch(n, array)
	for i, h := range b {
		if r := requests.find(h); r == nil && h != MPI_REQUEST_NULL {
			return nil, 0, badRequestAt(i, h)
		} else if r != nil && !r.inactive {
			active++
		}
	}
	return b, active, err
}

func badRequestAt(i int, h handle) error {
	return fault.New(fault.Request, "request %d: %w", i, requestKind.invalid(h))
}

// at is an engine.Requests.
func (b batch) at(i int) *engine.Request {
	if r := requests.find(b[i]); r != nil && !r.inactive {
		return &r.Request
	}
	return nil
}

// conclude reports on a request that is complete, inactive or null.
func (m manner) conclude(variable *handle, s statuses) error {
	switch r := requests.find(*variable); {
	case r == nil && *variable != MPI_REQUEST_NULL:
		return fault.New(fault.Request, "the request is in the array twice")
	case r == nil || r.inactive:
		s.setEmpty()
		return nil
	default:
		return m.finish(r, variable, s)
	}
}

func (m manner) finish(r *request, variable *handle, s statuses) error {
	if process.Troubled() {
		if err := process.Stalled(&r.Request); err != nil {
			return r.owner.blame(err)
		}
	}
	if m == peeking {
		return r.outcome(s)
	}
	return r.retire(variable, s)
}

// isStall reports whether a failed rank has ended a wait, but not its request.
func isStall(err error) bool {
	return err != nil && (errors.Is(err, fault.ProcFailedPending) || errors.Is(err, fault.Pending))
}

// failures collects the errors of several requests. MPI_ERROR is set in their
// statuses only if there is one.
type failures struct {
	statuses statuses
	first    error
	stalled  bool
}

// note records the result of request index, whose status is the i-th.
func (f *failures) note(i, index int, err error) {
	if err != nil && f.first == nil {
		f.first = fault.New(fault.InStatus, "request %d: %w", index, err)
		for earlier := range i {
			f.statuses.at(earlier).setCode(MPI_SUCCESS)
		}
	}
	if f.first != nil {
		f.statuses.at(i).setCode(codeOf(err))
		f.stalled = f.stalled || isStall(err)
	}
}

func (m manner) one(variable *handle, s statuses) (done bool, err error) {
	switch r := requests.find(*variable); {
	case r == nil && *variable != MPI_REQUEST_NULL:
		return false, requestKind.invalid(*variable)
	case r == nil || r.inactive:
	case m == waiting:
		_, _ = process.Wait(&r.Request) // conclude reads the outcome
	case !process.Test(&r.Request):
		return false, nil
	}
	err = m.conclude(variable, s)
	return !isStall(err), err
}

func (m manner) all(n int, array handles, s statuses) (done bool, err error) {
	b, active, err := activeBatch(n, array)
	switch {
	case err != nil:
		return false, err
	case active == 0:
	case m == waiting:
		process.WaitAll(n, b.at)
	case !process.TestAll(n, b.at):
		return false, nil
	}
	failed, next := failures{statuses: s}, 0
	if m != peeking && active > 0 && !process.Troubled() {
		next = b.retirePlain(s)
	}
	for i := next; i < len(b); i++ {
		failed.note(i, i, m.conclude(&b[i], s.at(i)))
	}
	return !failed.stalled, failed.first
}

// retirePlain is a quick conclude for the leading requests that have succeeded
// and are neither persistent nor generalized. It returns their number.
func (b batch) retirePlain(s statuses) (n int) {
	requests.lock()
	for ; n < len(b); n++ {
		slot := requests.slot(b[n])
		if slot == nil || slot.object.start != nil || slot.object.general != nil {
			break
		}
		outcome, err := slot.object.Result()
		if err != nil {
			break
		}
		s.at(n).set(outcome)
		requests.vacate(slot)
		b[n] = MPI_REQUEST_NULL
	}
	requests.unlock()
	return n
}

// pick is engine.Process.Pick. The handles of a long array are checked as they are come upon.
func (m manner) pick(n int, array handles, room []int, some bool) (b batch, found []int, active bool, err error) {
	if n <= engine.ShortList {
		b, _, err = activeBatch(n, array)
	} else {
		b, err = newBatch(n, array)
	}
	if err != nil || n == 0 {
		return nil, nil, false, err
	}
	at := func(i int) *engine.Request {
		if b[i] != MPI_REQUEST_NULL && requests.find(b[i]) == nil {
			err = badRequestAt(i, b[i])
			return new(engine.Request) // which ends the wait
		}
		return b.at(i)
	}
	found, active = process.Pick(engine.List{Address: uintptr(unsafe.Pointer(&b[0])), Len: n, At: at}, m == waiting, room, some)
	return b, found, active, err
}

func (m manner) any(n int, array handles, s statuses) (index int, done bool, err error) {
	var room [1]int
	b, found, active, err := m.pick(n, array, room[:0], false)
	switch {
	case err != nil:
		return MPI_UNDEFINED, false, err
	case !active:
		s.setEmpty()
		return MPI_UNDEFINED, true, nil
	case len(found) == 0:
		return MPI_UNDEFINED, false, nil
	}
	err = m.conclude(&b[found[0]], s)
	return found[0], !isStall(err), err
}

func (m manner) some(n int, array handles, indices integers, s statuses) (count int, err error) {
	places, misplaced := indices.at.array[int32](max(n, 0), indices.name)
	if misplaced != nil {
		m = polling // the refusal does not wait
	}
	var room [64]int
	b, found, active, err := m.pick(n, array, room[:0], true)
	if err != nil || !active {
		return MPI_UNDEFINED, err
	}
	if misplaced != nil {
		return MPI_UNDEFINED, misplaced
	}
	failed := failures{statuses: s}
	for i, index := range found {
		places[i] = int32(index)
		failed.note(i, index, m.conclude(&b[index], s.at(i)))
	}
	return len(found), failed.first
}

func mpiWait(variable *handle, s statuses) error {
	_, err := waiting.one(variable, s)
	return err
}

func mpiTest(variable *handle, s statuses) (bool, error) { return polling.one(variable, s) }

func mpiRequestGetStatus(h handle, s statuses) (bool, error) { return peeking.one(&h, s) }

func mpiWaitall(n int, array handles, s statuses) error {
	_, err := waiting.all(n, array, s)
	return err
}

func mpiTestall(n int, array handles, s statuses) (bool, error) { return polling.all(n, array, s) }

func mpiRequestGetStatusAll(n int, array handles, s statuses) (bool, error) {
	return peeking.all(n, array, s)
}

func mpiWaitany(n int, array handles, s statuses) (int, error) {
	index, _, err := waiting.any(n, array, s)
	return index, err
}

func mpiTestany(n int, array handles, s statuses) (int, bool, error) { return polling.any(n, array, s) }

func mpiRequestGetStatusAny(n int, array handles, s statuses) (int, bool, error) {
	return peeking.any(n, array, s)
}

func mpiWaitsome(n int, array handles, indices integers, s statuses) (int, error) {
	return waiting.some(n, array, indices, s)
}

func mpiTestsome(n int, array handles, indices integers, s statuses) (int, error) {
	return polling.some(n, array, indices, s)
}

func mpiRequestGetStatusSome(n int, array handles, indices integers, s statuses) (int, error) {
	return peeking.some(n, array, indices, s)
}
