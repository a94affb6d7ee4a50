// Package sharedmem is what sharing memory takes: the memory, leave to reach another
// process's own, and a cheap store that publishes writes.
//
// The memory is for the processes of one user on Linux. It has no name in any directory,
// and vanishes with its last user. It is a memory file if it can be. Those count against
// ulimit -f and need a descriptor, so under such limits it is a System V segment.
package sharedmem
