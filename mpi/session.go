package mpi

import (
	"slices"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// A Session lets a library use MPI without being handed a communicator, whether or
// not the program has called [Main] or [Init]. It needs one rank per process.
type Session struct {
	self   *comm.Comm
	closed atomic.Bool
}

// NewSession is MPI_Session_init. It joins the job if the process has not yet, and
// may be called by any goroutine, any number of times, until the process has left
// the job: that is when Main returns, or when Finalize and all sessions' Close
// have been called.
func NewSession() (*Session, error) {
	j, err := membership.begin(bySession)
	if err != nil {
		return nil, callFailed("NewSession", err)
	}
	type key struct{}
	return &Session{self: j.Process.Shared(key{}, func() any { return comm.Self(j.Process.Rank(0)) }).(*comm.Comm)}, nil
}

var errSessionClosed = fault.New(fault.Session, "the session has been closed")

// ProcessSets returns the names that Group takes: "mpi://WORLD", "mpi://SELF", and
// "navette://host", "navette://site" and "navette://program" for the ranks that share those with the caller.
func (s *Session) ProcessSets() []string { return slices.Clone(comm.ProcessSets) }

// Group returns the members of a process set. It sends nothing.
func (s *Session) Group(set string) (Group, error) {
	if s.closed.Load() {
		return Group{}, callFailed("Session.Group", errSessionClosed)
	}
	members, err := comm.ProcessSet(s.self.Engine(), set)
	return Group{members, s.self.Engine()}, callFailed("Session.Group", err)
}

// CreateFromGroup returns the communicator of a group, or nil to a rank outside it.
// All members call it with the same tag, such as the library's import path, which
// tells apart the calls that run at the same time.
func (s *Session) CreateFromGroup(members Group, tag string) (*Comm, error) {
	if s.closed.Load() {
		return nil, callFailed("Session.CreateFromGroup", errSessionClosed)
	}
	made, err := s.self.CreateFromGroup(members.members(), tag, nil)
	made.SetMaker("CreateFromGroup")
	return wrap(made), callFailed("Session.CreateFromGroup", err)
}

// Close is MPI_Session_finalize. If nothing else keeps the process in the job, it waits
// for the other ranks as [Finalize] does. A process that exits before that fails the job.
func (s *Session) Close() error {
	if s.closed.Swap(true) {
		return callFailed("Session.Close", errSessionClosed)
	}
	return callFailed("Session.Close", membership.end(bySession))
}
