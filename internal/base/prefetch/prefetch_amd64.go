package prefetch

// lines loads those of at least one byte.
func lines(first uintptr, bytes int)

// goroutine returns the addresses of the caller's record in the runtime, its frame and the top of its stack.
func goroutine() (record, frame, top uintptr)
