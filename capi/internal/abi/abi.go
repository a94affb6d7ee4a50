// Package abi has the numbers that Go shares with C: the constants of mpi.h and link.h, and handles.
package abi

import "math"

// A Handle names an object to C. Package handle says how.
type Handle uint64

// PredefinedSlots is NAVETTE_PREDEFINED of link.h.
const PredefinedSlots = 1024

// Predefined reports whether h is a constant of mpi.h, or is zero.
func (h Handle) Predefined() bool { return h < PredefinedSlots }

// Or returns h, or null if h is the zero that comes with an error.
func (h Handle) Or(null Handle) Handle {
	if h == 0 {
		return null
	}
	return h
}

// These are the NAVETTE_CALL_ constants of link.h.
const (
	CallFromInt     = -1
	CallWake        = -2
	CallNewThread   = -3
	CallOverlap     = -4
	CallAtExit      = -5
	CallShape       = -6
	CallUnsupported = -7
	CallPeruse      = -10
	CallPcontrol    = -11
	CallFortran     = -20
	CallExtensions  = -100
	CallHandler     = -1
)

// BlockOf19 is NAVETTE_DARG_19 of link.h.
const BlockOf19 = math.MinInt32 + 19
