// Package shm moves frames between processes of one host through shared memory.
//
// Each direction between two processes is a segment that its writer creates on
// first use and passes over a Unix socket. The segment is an anonymous memory
// file, so it takes no room in /dev/shm, has no name that another user could
// open, and vanishes with the last process. The socket then wakes a sleeping
// side, and tells of a peer's end.
//
// A segment has one writer and one reader and no lock, so a process that dies
// at any instruction leaves the other free. Peers are trusted as far as the
// system trusts one user's processes.
package shm
