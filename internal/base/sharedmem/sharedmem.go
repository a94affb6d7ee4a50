// Package sharedmem is what sharing memory takes: the memory, leave to reach another
// process's own, and a cheap store that publishes writes.
//
// The memory is for the processes of one user on Linux. It has no name in any directory,
// and vanishes with its last user. It is a memory file if it can be. Those count against
// ulimit -f and need a descriptor, so under such limits it is a System V segment.
package sharedmem

import "os"

// Memory is one process's mapping.
type Memory struct {
	Bytes   []byte
	segment bool // it is a System V segment, which holds its handle behind Bytes
}

// A Handle names a System V segment: its id, and above that a random tag, since
// the id means another segment in another namespace. It is positive.
type Handle int64

// A Grant lets another process map memory. It is a file, or else a handle, which
// lasts while any process has the memory.
type Grant struct {
	File   *os.File
	Handle Handle
}

// Number names the grant for Open.
func (g Grant) Number() int64 {
	if g.File == nil {
		return -int64(g.Handle)
	}
	return int64(g.File.Fd())
}

// Close may be called more than once.
func (g Grant) Close() {
	if g.File != nil {
		_ = g.File.Close() // it was only mapped
	}
}
