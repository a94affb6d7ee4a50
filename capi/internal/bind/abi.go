package bind

import "math"

// A handle names an object to C. Predefined handles are the numbers of their
// slots. The others hold, from the top, a count of the slot's uses (32 bits),
// a zero bit, the kind (4 bits) and the slot (27 bits). So a handle that was
// freed, or is of another kind, matches no slot.
//
// The low half alone is the short form, which MPI_Comm_toint gives and every call takes.
// It names whatever is in its slot, so its use after a free is seen only until the slot is used again.
type handle uint64

// predefinedSlots is NAVETTE_PREDEFINED of link.h.
const predefinedSlots = 1024

// predefined reports whether h is a constant of mpi.h, or is zero.
func (h handle) predefined() bool { return h < predefinedSlots }

// or returns h, or null if h is the zero that comes with an error.
func (h handle) or(null handle) handle {
	if h == 0 {
		return null
	}
	return h
}

// These are the NAVETTE_CALL_ constants of link.h.
const (
	callFromInt     = -1
	callNewThread   = -3
	callOverlap     = -4
	callAtExit      = -5
	callShape       = -6
	callUnsupported = -7
	callPeruse      = -10
	callPcontrol    = -11
	callExtensions  = -100
	callHandler     = -1
)

// blockOf19 is NAVETTE_DARG_19 of link.h.
const blockOf19 = math.MinInt32 + 19
