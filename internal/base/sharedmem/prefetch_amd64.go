package sharedmem

// PrefetchForWrite starts to bring cache lines to this core for writing, and does not wait.
//
//go:noescape
func PrefetchForWrite(first *byte, bytes int)

// Prefetch does the same for reading one line.
//
//go:noescape
func Prefetch(line *byte)
