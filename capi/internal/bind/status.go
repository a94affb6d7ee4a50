package bind

import (
	"math"
	"unsafe"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
)

// Status is MPI_Status. The size is in halves because C aligns the struct to four bytes.
type Status struct {
	source, tag, code   int32
	lowBytes, highBytes uint32
	cancelled           int32
	_                   [2]int32
}

func (s *Status) bytes() int { return int(uint64(s.highBytes)<<32 | uint64(s.lowBytes)) }

func (s *Status) setBytes(n int) { s.lowBytes, s.highBytes = uint32(n), uint32(uint64(n)>>32) }

// Statuses is where the program wants one status or several; First is nil if it wants none.
type Statuses struct{ First *Status }

// at returns the statuses from the i-th on.
func (s Statuses) at(i int) Statuses {
	if s.First == nil {
		return s
	}
	return Statuses{s.First.next(i)}
}

// set leaves MPI_ERROR alone, as the standard demands of calls that return the error.
func (s Statuses) set(outcome engine.Status) {
	if to := s.First; to != nil {
		to.source, to.tag, to.cancelled = int32(outcome.Source), int32(outcome.Tag), cmem.Flag(outcome.Cancelled)
		to.setBytes(outcome.Bytes)
	}
}

// report stores the status of a call and returns its error.
func (s Statuses) report(outcome engine.Status, err error) error {
	s.set(outcome)
	return err
}

func (s Statuses) setCode(code int) {
	if s.First != nil {
		s.First.code = int32(code)
	}
}

func (s Statuses) setEmpty() {
	s.set(engine.EmptyStatus)
	s.setCode(abi.MPI_SUCCESS)
}

func GetCount(s *Status, t *Datatype) int {
	switch size := t.Size(); {
	case s.bytes() == 0:
		return 0
	case size > 0 && s.bytes()%size == 0:
		return s.bytes() / size
	}
	return abi.MPI_UNDEFINED
}

func GetElements(s *Status, t *Datatype) int {
	if count, whole := t.ElementsIn(s.bytes()); whole {
		return count
	}
	return abi.MPI_UNDEFINED
}

func StatusSetElements(s *Status, t *Datatype, count int) error {
	if count < 0 || float64(count)*float64(t.SizeOfElements(1)) > math.MaxInt {
		return fault.New(fault.Count, "a message cannot have %d elements of %v", count, t.Type)
	}
	s.setBytes(t.SizeOfElements(count))
	return nil
}

func TestCancelled(s *Status) bool  { return s.cancelled != 0 }
func StatusGetSource(s *Status) int { return int(s.source) }
func StatusGetTag(s *Status) int    { return int(s.tag) }
func StatusGetError(s *Status) int  { return int(s.code) }

func StatusSetCancelled(s *Status, cancelled bool) { s.cancelled = cmem.Flag(cancelled) }

func StatusSetSource(s *Status, source int) { s.source = int32(source) }

func StatusSetTag(s *Status, tag int) { s.tag = int32(tag) }

func StatusSetError(s *Status, code int) { s.code = int32(code) }

// next returns the status i places after s in the program's array.
func (s *Status) next(i int) *Status {
	return (*Status)(unsafe.Add(unsafe.Pointer(s), uintptr(i)*unsafe.Sizeof(*s)))
}
