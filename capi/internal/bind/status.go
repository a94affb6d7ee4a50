package bind

import (
	"math"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
)

// status is MPI_Status. The size is in halves because C aligns the struct to four bytes.
type status struct {
	source, tag, code   int32
	lowBytes, highBytes uint32
	cancelled           int32
	_                   [2]int32
}

func (s *status) bytes() int { return int(uint64(s.highBytes)<<32 | uint64(s.lowBytes)) }

func (s *status) setBytes(n int) { s.lowBytes, s.highBytes = uint32(n), uint32(uint64(n)>>32) }

// statuses is where the program wants one status or several; first is nil if it wants none.
type statuses struct{ first *status }

// at returns the statuses from the i-th on.
func (s statuses) at(i int) statuses {
	if s.first == nil {
		return s
	}
	return statuses{s.first.next(i)}
}

// set leaves MPI_ERROR alone, as the standard demands of calls that return the error.
func (s statuses) set(outcome engine.Status) {
	if to := s.first; to != nil {
		to.source, to.tag, to.cancelled = int32(outcome.Source), int32(outcome.Tag), flag(outcome.Cancelled)
		to.setBytes(outcome.Bytes)
	}
}

// report stores the status of a call and returns its error.
func (s statuses) report(outcome engine.Status, err error) error {
	s.set(outcome)
	return err
}

func (s statuses) setCode(code int) {
	if s.first != nil {
		s.first.code = int32(code)
	}
}

func (s statuses) setEmpty() {
	s.set(engine.EmptyStatus)
	s.setCode(MPI_SUCCESS)
}

func mpiGetCount(s *status, t *dataType) int {
	switch size := t.Size(); {
	case s.bytes() == 0:
		return 0
	case size > 0 && s.bytes()%size == 0:
		return s.bytes() / size
	}
	return MPI_UNDEFINED
}

func mpiGetElements(s *status, t *dataType) int {
	if count, whole := t.ElementsIn(s.bytes()); whole {
		return count
	}
	return MPI_UNDEFINED
}

func mpiStatusSetElements(s *status, t *dataType, count int) error {
	if count < 0 || float64(count)*float64(t.SizeOfElements(1)) > math.MaxInt {
		return fault.New(fault.Count, "a message cannot have %d elements of %v", count, t.Type)
	}
	s.setBytes(t.SizeOfElements(count))
	return nil
}

func mpiTestCancelled(s *status) bool  { return s.cancelled != 0 }
func mpiStatusGetSource(s *status) int { return int(s.source) }
func mpiStatusGetTag(s *status) int    { return int(s.tag) }
func mpiStatusGetError(s *status) int  { return int(s.code) }

func mpiStatusSetCancelled(s *status, cancelled bool) { s.cancelled = flag(cancelled) }

func mpiStatusSetSource(s *status, source int) { s.source = int32(source) }

func mpiStatusSetTag(s *status, tag int) { s.tag = int32(tag) }

func mpiStatusSetError(s *status, code int) { s.code = int32(code) }

// next returns the status i places after s in the program's array.
func (s *status) next(i int) *status {
	return (*status)(unsafe.Add(unsafe.Pointer(s), uintptr(i)*unsafe.Sizeof(*s)))
}
