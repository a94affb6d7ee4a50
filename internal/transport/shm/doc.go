// Package shm moves frames between processes of one host through shared memory.
//
// Each process has a mailbox, which its peers map. It holds the head of the process's
// inbound queue, its doorbell word, and the fragments that it puts into the queues of
// others. A process also grants a ring to each of a few busy writers. So a poll reads a
// bounded number of cache lines, and a process owns a bounded amount of memory.
//
// Mailboxes and rings are anonymous memory files, passed over a Unix socket that is closed
// at once. They take no room in /dev/shm, have no name that another user could open, and
// vanish with the last process.
//
// Nothing shared has a lock, so a process that dies or stops at any instruction leaves the
// others free. Peers are trusted as far as the system trusts one user's processes.
package shm
