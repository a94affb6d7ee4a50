package rma

// The C library has a twin of the accesses to direct targets, capi/fast/window.c, which works
// on the fields that have the tag c. A change to what those mean needs a change to it.

// SharedConstants returns the numbers that it needs, by their names there.
func SharedConstants() map[string]int {
	return map[string]int{
		"GATE_SHUT": shutBit, "TARGET_HASH": golden - 1<<32, "RIGHT_BY_FENCE": int(byFence), "RIGHT_BY_LOCK": int(byLock),
		"EPOCH_LOCKED": int(locked), "EPOCH_LOCKED_ALL": int(lockedAll), "PAUSE_AT": pauseAt, "POLL_WEIGHT": pollWeight,
	}
}
