package bind

import (
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
)

const (
	slotBits  = 27
	slotMask  = 1<<slotBits - 1
	unusedBit = 1 << 31
	oneUse    = 1 << 32
)

// kindOf returns the kind of a handle that is not predefined.
func kindOf(h handle) kind { return kind(uint32(h) >> slotBits) }

// slotsUsed counts the slots that each kind has ever used, beyond the predefined ones.
var slotsUsed [len(kinds)]atomic.Int32

// wasOf reports whether h may have been made for an object of kind k.
func wasOf(h handle, k kind) bool {
	return kindOf(h) == k && h&slotMask-predefinedSlots < handle(slotsUsed[k].Load())
}

// A kind is a type of handle.
type kind uint8

// The kinds.
const (
	commKind kind = iota + 1
	datatypeKind
	errhandlerKind
	groupKind
	infoKind
	messageKind
	opKind
	requestKind
	windowKind
	sessionKind
	fileKind
)

var kinds = [...]struct {
	name       string
	class      fault.Class
	null, last handle // the range of its predefined handles
}{
	commKind:       {"MPI_Comm", fault.Comm, MPI_COMM_NULL, MPI_COMM_SELF},
	datatypeKind:   {"MPI_Datatype", fault.Type, MPI_DATATYPE_NULL, MPI_UB},
	errhandlerKind: {"MPI_Errhandler", fault.Errhandler, MPI_ERRHANDLER_NULL, MPI_ERRORS_RETURN},
	groupKind:      {"MPI_Group", fault.Group, MPI_GROUP_NULL, MPI_GROUP_EMPTY},
	infoKind:       {"MPI_Info", fault.Info, MPI_INFO_NULL, MPI_INFO_ENV},
	messageKind:    {"MPI_Message", fault.Request, MPI_MESSAGE_NULL, MPI_MESSAGE_NO_PROC},
	opKind:         {"MPI_Op", fault.Op, MPI_OP_NULL, MPI_NO_OP},
	requestKind:    {"MPI_Request", fault.Request, MPI_REQUEST_NULL, MPI_REQUEST_NULL},
	windowKind:     {"MPI_Win", fault.Win, MPI_WIN_NULL, MPI_WIN_NULL},
	fileKind:       {"MPI_File", fault.File, MPI_FILE_NULL, MPI_FILE_NULL},
	sessionKind:    {"MPI_Session", fault.Session, MPI_SESSION_NULL, MPI_SESSION_NULL},
}

func (k kind) String() string { return kinds[k].name }

// invalid explains why h names no object of kind k.
func (k kind) invalid(h handle) error {
	want := kinds[k]
	switch {
	case h == want.null:
		return fault.New(want.class, "the %s is the null handle", want.name)
	case h == MPI_COMM_WORLD || h == MPI_COMM_SELF:
		if err := worldRunning(); err != nil {
			return err
		}
	case wasOf(h, k):
		return fault.New(want.class, "the %s %#x has been freed", want.name, uint64(h))
	}
	for other, is := range kinds {
		if other != 0 && kind(other) != k && (is.null <= h && h <= is.last || wasOf(h, kind(other))) {
			return fault.New(want.class, "%#x is an %s, where an %s is needed", uint64(h), is.name, want.name)
		}
	}
	return fault.New(want.class, "%#x is not an %s; is the variable set?", uint64(h), want.name)
}
