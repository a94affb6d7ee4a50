package mpi

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/comm"
	"github.com/navette-mpi/navette/internal/fault"
)

// A Session lets a library use MPI without being handed a communicator, whether or
// not the program has called [Main] or [Init]. It needs one rank per process.
type Session struct {
	self   *comm.Comm
	closed atomic.Bool
}

// NewSession joins the job if the process has not yet. It may be called by any
// goroutine, any number of times, until the process has left the job: that is when
// Main returns, or when Finalize and all sessions' Close have been called.
func NewSession() (*Session, error) {
	j, err := membership.begin(bySession)
	if err != nil {
		return nil, fmt.Errorf("mpi: NewSession: %w", err)
	}
	type key struct{}
	return &Session{self: j.Process.Shared(key{}, func() any { return comm.Self(j.Process.Rank(0)) }).(*comm.Comm)}, nil
}

var errSessionClosed = fault.New(fault.Session, "the session has been closed")

func sessionFailed(call string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("mpi: Session.%s: %w", call, err)
}

// ProcessSets returns the names that Group takes: "mpi://WORLD", "mpi://SELF", and
// "navette://host", "navette://site" and "navette://program" for the ranks that share those with the caller.
func (s *Session) ProcessSets() []string { return slices.Clone(comm.ProcessSets) }

// Group returns the members of a process set. It sends nothing.
func (s *Session) Group(set string) (Group, error) {
	if s.closed.Load() {
		return Group{}, sessionFailed("Group", errSessionClosed)
	}
	members, err := comm.ProcessSet(s.self.Engine(), set)
	return Group{members, s.self.Engine()}, sessionFailed("Group", err)
}

// CreateFromGroup returns the communicator of a group, or nil to a rank outside it.
// All members call it with the same tag, such as the library's import path, which
// tells apart the calls that run at the same time.
func (s *Session) CreateFromGroup(members Group, tag string) (*Comm, error) {
	if s.closed.Load() {
		return nil, sessionFailed("CreateFromGroup", errSessionClosed)
	}
	made, err := s.self.CreateFromGroup(members.members(), tag, nil)
	return wrap(made), sessionFailed("CreateFromGroup", err)
}

// Close ends the session. If nothing else keeps the process in the job, it waits
// for the other ranks as [Finalize] does. A process that exits before that fails the job.
func (s *Session) Close() error {
	if s.closed.Swap(true) {
		return sessionFailed("Close", errSessionClosed)
	}
	return sessionFailed("Close", membership.end(bySession))
}
