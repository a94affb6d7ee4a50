package shm

// prefetchForWrite starts to bring cache lines to this core for writing, and does not wait.
//
//go:noescape
func prefetchForWrite(first *byte, bytes int)

// fetchCell does the same for reading.
//
//go:noescape
func fetchCell(c *Cell)
