package dispatch

// growStack gives the calling thread's goroutine a stack of 8 MiB, which it keeps
// (gcshrinkstackoff), so that a signal handler finds there the room that it has on the thread's own.
func growStack()
