package bind

import (
	"errors"
	"math/rand/v2"
	"unsafe"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/errcode"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
)

// A completionMode tells the three families of completion calls apart.
type completionMode uint8

const (
	waiting completionMode = iota
	polling
	inspecting // MPI_Request_get_status and its like, which leave the request as it is
)

// A requestArray is the program's array of requests.
type requestArray []abi.Handle

func newRequestArray(n int, array cmem.Handles) (requestArray, error) {
	if n < 0 {
		return nil, fault.New(fault.Count, "the number of requests is negative (%d)", n)
	}
	return array.Slice(n)
}

// activeRequests is newRequestArray, with every handle checked. It also counts the active requests.
func activeRequests(n int, array cmem.Handles) (b requestArray, active int, err error) {
	b, err = newRequestArray(n, array)
	for i, h := range b {
		if r := requests.Find(h); r == nil && h != abi.MPI_REQUEST_NULL {
			return nil, 0, badRequestAt(i, h)
		} else if r != nil && !r.inactive {
			active++
		}
	}
	return b, active, err
}

func badRequestAt(i int, h abi.Handle) error {
	return fault.New(fault.Request, "request %d: %w", i, handle.Request.Invalid(h))
}

// at is an engine.Requests.
func (b requestArray) at(i int) *engine.Request {
	if r := requests.Find(b[i]); r != nil && !r.inactive {
		return &r.Request
	}
	return nil
}

func (b requestArray) vci(i int) *engine.Process {
	if r := requests.Find(b[i]); r != nil && !r.inactive {
		return r.owner.on().process
	}
	return nil
}

// likelyVCI samples the array, so that no order of completion makes every call read it all.
func (b requestArray) likelyVCI() *engine.Process {
	for tries := 0; len(vcis) > 1 && tries < 4*len(b); tries++ {
		if vci := b.vci(rand.IntN(len(b))); vci != nil {
			return vci
		}
	}
	return self.Process
}

// complete reports on a request that is complete, inactive or null.
func (m completionMode) complete(variable *abi.Handle, s Statuses) error {
	switch r := requests.Find(*variable); {
	case r == nil && *variable != abi.MPI_REQUEST_NULL:
		return fault.New(fault.Request, "the request is in the array twice")
	case r == nil || r.inactive:
		s.setEmpty()
		return nil
	default:
		return m.finish(r, variable, s)
	}
}

func (m completionMode) finish(r *request, variable *abi.Handle, s Statuses) error {
	if self.Process.Troubled() {
		if err := self.Process.Stalled(&r.Request); err != nil {
			return r.owner.withHandler(err)
		}
	}
	if m == inspecting {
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
	statuses Statuses
	first    error
	stalled  bool
}

// note records the result of request index, whose status is the i-th.
func (f *failures) note(i, index int, err error) {
	if err != nil && f.first == nil {
		f.first = fault.New(fault.InStatus, "request %d: %w", index, err)
		for earlier := range i {
			f.statuses.at(earlier).setCode(abi.MPI_SUCCESS)
		}
	}
	if f.first != nil {
		f.statuses.at(i).setCode(errcode.Of(err))
		f.stalled = f.stalled || isStall(err)
	}
}

func (m completionMode) one(variable *abi.Handle, s Statuses) (done bool, err error) {
	switch r := requests.Find(*variable); {
	case r == nil && *variable != abi.MPI_REQUEST_NULL:
		return false, handle.Request.Invalid(*variable)
	case r == nil || r.inactive:
	case m == waiting:
		_, _ = r.owner.on().process.Wait(&r.Request) // conclude reads the outcome
	case !r.owner.on().process.Test(&r.Request):
		return false, nil
	}
	err = m.complete(variable, s)
	return !isStall(err), err
}

func (m completionMode) all(n int, array cmem.Handles, s Statuses) (done bool, err error) {
	b, active, err := activeRequests(n, array)
	switch {
	case err != nil:
		return false, err
	case active == 0:
	case m == waiting:
		self.Process.WaitList(engine.List{Len: n, At: b.at, VCI: b.vci})
	case !self.Process.TestList(engine.List{Len: n, At: b.at, VCI: b.vci}):
		return false, nil
	}
	failed, next := failures{statuses: s}, 0
	if m != inspecting && active > 0 && !self.Process.Troubled() {
		next = b.retirePlain(s)
	}
	for i := next; i < len(b); i++ {
		failed.note(i, i, m.complete(&b[i], s.at(i)))
	}
	return !failed.stalled, failed.first
}

// retirePlain is a quick conclude for the leading requests that have succeeded
// on one VCI, and are neither persistent, generalized nor followed. It returns their number.
func (b requestArray) retirePlain(s Statuses) (n int) {
	first := requests.Slot(b[0])
	if first == nil {
		return 0
	}
	pool := first.Pool
	pool.Lock()
	for ; n < len(b); n++ {
		slot := requests.Slot(b[n])
		if slot == nil || slot.Pool != pool || slot.Object.start != nil || slot.Object.general != nil || slot.Object.follower != nil {
			break
		}
		outcome, err := slot.Object.Result()
		if err != nil {
			break
		}
		s.at(n).set(outcome)
		pool.Vacate(slot)
		b[n] = abi.MPI_REQUEST_NULL
	}
	pool.Unlock()
	return n
}

// pick is engine.Process.Pick. The handles of a long array are checked as they are come upon.
func (m completionMode) pick(n int, array cmem.Handles, room []int, some bool) (b requestArray, found []int, active bool, err error) {
	if n <= engine.ShortList {
		b, _, err = activeRequests(n, array)
	} else {
		b, err = newRequestArray(n, array)
	}
	if err != nil || n == 0 {
		return nil, nil, false, err
	}
	at := func(i int) *engine.Request {
		if b[i] != abi.MPI_REQUEST_NULL && requests.Find(b[i]) == nil {
			err = badRequestAt(i, b[i])
			return &engine.Completed // which ends the wait
		}
		return b.at(i)
	}
	found, active = b.likelyVCI().Pick(engine.List{Address: uintptr(unsafe.Pointer(&b[0])), Len: n, At: at, VCI: b.vci}, m == waiting, room, some)
	return b, found, active, err
}

func (m completionMode) any(n int, array cmem.Handles, s Statuses) (index int, done bool, err error) {
	var room [1]int
	b, found, active, err := m.pick(n, array, room[:0], false)
	switch {
	case err != nil:
		return abi.MPI_UNDEFINED, false, err
	case !active:
		s.setEmpty()
		return abi.MPI_UNDEFINED, true, nil
	case len(found) == 0:
		return abi.MPI_UNDEFINED, false, nil
	}
	err = m.complete(&b[found[0]], s)
	return found[0], !isStall(err), err
}

func (m completionMode) some(n int, array cmem.Handles, indices cmem.Integers, s Statuses) (count int, err error) {
	places, misplaced := indices.At.Array[int32](max(n, 0), indices.Name)
	if misplaced != nil {
		m = polling // the refusal does not wait
	}
	var room [64]int
	b, found, active, err := m.pick(n, array, room[:0], true)
	if err != nil || !active {
		return abi.MPI_UNDEFINED, err
	}
	if misplaced != nil {
		return abi.MPI_UNDEFINED, misplaced
	}
	failed := failures{statuses: s}
	for i, index := range found {
		places[i] = int32(index)
		failed.note(i, index, m.complete(&b[index], s.at(i)))
	}
	return len(found), failed.first
}

func Wait(variable *abi.Handle, s Statuses) error {
	_, err := waiting.one(variable, s)
	return err
}

func Test(variable *abi.Handle, s Statuses) (bool, error) { return polling.one(variable, s) }

func RequestGetStatus(h abi.Handle, s Statuses) (bool, error) { return inspecting.one(&h, s) }

func Waitall(n int, array cmem.Handles, s Statuses) error {
	_, err := waiting.all(n, array, s)
	return err
}

func Testall(n int, array cmem.Handles, s Statuses) (bool, error) { return polling.all(n, array, s) }

func RequestGetStatusAll(n int, array cmem.Handles, s Statuses) (bool, error) {
	return inspecting.all(n, array, s)
}

func Waitany(n int, array cmem.Handles, s Statuses) (int, error) {
	index, _, err := waiting.any(n, array, s)
	return index, err
}

func Testany(n int, array cmem.Handles, s Statuses) (int, bool, error) {
	return polling.any(n, array, s)
}

func RequestGetStatusAny(n int, array cmem.Handles, s Statuses) (int, bool, error) {
	return inspecting.any(n, array, s)
}

func Waitsome(n int, array cmem.Handles, indices cmem.Integers, s Statuses) (int, error) {
	return waiting.some(n, array, indices, s)
}

func Testsome(n int, array cmem.Handles, indices cmem.Integers, s Statuses) (int, error) {
	return polling.some(n, array, indices, s)
}

func RequestGetStatusSome(n int, array cmem.Handles, indices cmem.Integers, s Statuses) (int, error) {
	return inspecting.some(n, array, indices, s)
}
