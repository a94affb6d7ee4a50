// Package sharedmem makes memory that the processes of one user can share on
// Linux. It has no name in any directory, and vanishes with its last user.
//
// It is a memory file if it can be. Those count against ulimit -f and need a
// descriptor, so under such limits it is a System V segment.
package sharedmem
