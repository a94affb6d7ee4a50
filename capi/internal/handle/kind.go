// Package handle has the tables in which C's handles name Go's objects.
//
// Predefined handles are the numbers of their slots. The others hold, from the top,
// a count of the slot's uses (32 bits), a zero bit, the kind (4 bits) and the slot
// (27 bits). So a handle that was freed, or is of another kind, matches no slot.
//
// The low half alone is the short form, which MPI_Comm_toint gives and every call takes. It
// names whatever is in its slot, so its use after a free is seen only until the slot is used again.
package handle

import (
	"sync/atomic"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
)

const (
	slotBits  = 27
	slotMask  = 1<<slotBits - 1
	unusedBit = 1 << 31
	oneUse    = 1 << 32
)

// KindOf returns the kind of a handle that is not predefined.
func KindOf(h abi.Handle) Kind { return Kind(uint32(h) >> slotBits) }

// slotsUsed counts the slots that each kind has ever used, beyond the predefined ones.
var slotsUsed [len(kinds)]atomic.Int32

// wasOf reports whether h may have been made for an object of kind k.
func wasOf(h abi.Handle, k Kind) bool {
	return KindOf(h) == k && h&slotMask-abi.PredefinedSlots < abi.Handle(slotsUsed[k].Load())
}

// A Kind is a type of handle.
type Kind uint8

// The kinds.
const (
	Comm Kind = iota + 1
	Datatype
	Errhandler
	Group
	Info
	Message
	Op
	Request
	Win
	Session
	File
)

var kinds = [...]struct {
	name       string
	class      fault.Class
	null, last abi.Handle // the range of its predefined handles
}{
	Comm:       {"MPI_Comm", fault.Comm, abi.MPI_COMM_NULL, abi.MPI_COMM_SELF},
	Datatype:   {"MPI_Datatype", fault.Type, abi.MPI_DATATYPE_NULL, abi.MPI_UB},
	Errhandler: {"MPI_Errhandler", fault.Errhandler, abi.MPI_ERRHANDLER_NULL, abi.MPI_ERRORS_RETURN},
	Group:      {"MPI_Group", fault.Group, abi.MPI_GROUP_NULL, abi.MPI_GROUP_EMPTY},
	Info:       {"MPI_Info", fault.Info, abi.MPI_INFO_NULL, abi.MPI_INFO_ENV},
	Message:    {"MPI_Message", fault.Request, abi.MPI_MESSAGE_NULL, abi.MPI_MESSAGE_NO_PROC},
	Op:         {"MPI_Op", fault.Op, abi.MPI_OP_NULL, abi.MPI_NO_OP},
	Request:    {"MPI_Request", fault.Request, abi.MPI_REQUEST_NULL, abi.MPI_REQUEST_NULL},
	Win:        {"MPI_Win", fault.Win, abi.MPI_WIN_NULL, abi.MPI_WIN_NULL},
	File:       {"MPI_File", fault.File, abi.MPI_FILE_NULL, abi.MPI_FILE_NULL},
	Session:    {"MPI_Session", fault.Session, abi.MPI_SESSION_NULL, abi.MPI_SESSION_NULL},
}

func (k Kind) String() string { return kinds[k].name }

// Invalid explains why h names no object of kind k.
func (k Kind) Invalid(h abi.Handle) error {
	want := kinds[k]
	switch {
	case h == want.null:
		return fault.New(want.class, "the %s is the null handle", want.name)
	case h == abi.MPI_COMM_WORLD || h == abi.MPI_COMM_SELF:
		if err := self.WorldRunning(); err != nil {
			return err
		}
	case wasOf(h, k):
		return fault.New(want.class, "the %s %#x has been freed", want.name, uint64(h))
	}
	for other, is := range kinds {
		if other != 0 && Kind(other) != k && (is.null <= h && h <= is.last || wasOf(h, Kind(other))) {
			return fault.New(want.class, "%#x is an %s, where an %s is needed", uint64(h), is.name, want.name)
		}
	}
	return fault.New(want.class, "%#x is not an %s; is the variable set?", uint64(h), want.name)
}

// SharedConstants returns the numbers with which capi/fast/handles.h reads and changes tables.
func SharedConstants() map[string]int {
	return map[string]int{"HANDLE_SLOT_BITS": slotBits}
}
