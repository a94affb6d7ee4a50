package bind

import (
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// A handle names an object to C. Predefined handles are the numbers of their
// slots. The others hold, from the top, a count of the slot's uses (32 bits),
// a zero bit, the kind (4 bits) and the slot (27 bits). So a handle that was
// freed, or is of another kind, matches no slot.
//
// The low half alone is the short form, which MPI_Comm_toint gives and every call takes.
// It names whatever is in its slot, so its use after a free is seen only until the slot is used again.
type handle uint64

const (
	predefinedSlots = 1024 // NAVETTE_PREDEFINED of link.h
	slotBits        = 27
	slotMask        = 1<<slotBits - 1
	unusedBit       = 1 << 31
	oneUse          = 1 << 32
)

func (h handle) predefined() bool { return h < predefinedSlots }

func (h handle) kind() kind { return kind(uint32(h) >> slotBits) }

// slotsUsed counts the slots that each kind has ever used, beyond the predefined ones.
var slotsUsed [len(kinds)]atomic.Int32

// wasOf reports whether h may have been made for an object of kind k.
func (h handle) wasOf(k kind) bool {
	return h.kind() == k && h&slotMask-predefinedSlots < handle(slotsUsed[k].Load())
}

// or returns h, or null if h is the zero that comes with an error.
func (h handle) or(null handle) handle {
	if h == 0 {
		return null
	}
	return h
}

type kind uint8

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
	datatypeKind:   {"MPI_Datatype", fault.Type, MPI_DATATYPE_NULL, upperMarker},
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
	case h.wasOf(k):
		return fault.New(want.class, "the %s %#x has been freed", want.name, uint64(h))
	}
	for other, is := range kinds {
		if other != 0 && kind(other) != k && (is.null <= h && h <= is.last || h.wasOf(kind(other))) {
			return fault.New(want.class, "%#x is an %s, where an %s is needed", uint64(h), is.name, want.name)
		}
	}
	return fault.New(want.class, "%#x is not an %s; is the variable set?", uint64(h), want.name)
}

// fromInt undoes MPI_Comm_toint and its like, which keep the low half of a handle.
func fromInt(value int) handle {
	h := handle(uint32(value))
	switch h.kind() {
	case commKind:
		return communicators.whole(h)
	case datatypeKind:
		return datatypes.whole(h)
	case errhandlerKind:
		return errorHandlers.whole(h)
	case groupKind:
		return groups.whole(h)
	case infoKind:
		return infos.whole(h)
	case messageKind:
		return messages.whole(h)
	case opKind:
		return operators.whole(h)
	case requestKind:
		return requests.whole(h)
	case windowKind:
		return windows.whole(h)
	case fileKind:
		return files.whole(h)
	case sessionKind:
		return sessions.whole(h)
	}
	return h
}
