package self

import (
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/internal/base/fault"
)

// The phase is that of MPI_Init and MPI_Finalize, whatever sessions do.
var phase atomic.Int32

// ThreadLevel is the one that MPI_Init has given.
var ThreadLevel int

const (
	beforeInit = iota
	initializing
	initialized
	finalized
)

// ThreadLevelNames has the levels that exist.
var ThreadLevelNames = map[int]string{
	abi.MPI_THREAD_SINGLE:     "MPI_THREAD_SINGLE",
	abi.MPI_THREAD_FUNNELED:   "MPI_THREAD_FUNNELED",
	abi.MPI_THREAD_SERIALIZED: "MPI_THREAD_SERIALIZED",
	abi.MPI_THREAD_MULTIPLE:   "MPI_THREAD_MULTIPLE",
}

var (
	errNotInitialized = fault.New(fault.Other, "MPI is not initialized; call MPI_Init first")
	errFinalized      = fault.New(fault.Other, "MPI_Finalize has been called")
)

// WorldRunning returns an error unless the program is between MPI_Init and MPI_Finalize.
func WorldRunning() error {
	switch phase.Load() {
	case initialized:
		return nil
	case finalized:
		return errFinalized
	}
	return errNotInitialized
}

// BeginWorld is the start of MPI_Init. It joins the job, and has open make the predefined communicators.
func BeginWorld(level int, open func()) error {
	if ThreadLevelNames[level] == "" {
		return fault.New(fault.Arg, "%d is not a thread level; use MPI_THREAD_MULTIPLE or its like", level)
	}
	if !phase.CompareAndSwap(beforeInit, initializing) {
		return fault.New(fault.Other, "MPI can be initialized only once")
	}
	membership.Lock()
	defer membership.Unlock()
	if err := joinJob(level); err != nil {
		return err
	}
	ThreadLevel = level
	open()
	phase.Store(initialized)
	program.C.Initialized(level)
	return nil
}

// EndWorld is the end of MPI_Finalize.
func EndWorld() error {
	if err := leaveJob(); err != nil {
		return err
	}
	phase.Store(finalized)
	program.C.Finalized()
	return nil
}

// ThreadBreach returns why the calling thread may not make a call, or nil. A session has no main thread.
func ThreadBreach(call string) error {
	switch {
	case phase.Load() != initialized || program.C.OnMainThread():
		return nil
	case call == "MPI_Finalize":
		return fault.New(fault.Other, "only the thread that has initialized MPI may finalize it")
	case ThreadLevel > abi.MPI_THREAD_FUNNELED || membership.sessions.Load() > 0 || call == "MPI_Session_init":
		return nil
	}
	return fault.New(fault.Other, "at %s only the thread that has initialized MPI may call it; ask MPI_Init_thread for MPI_THREAD_SERIALIZED or more",
		ThreadLevelNames[ThreadLevel])
}

var leaveAtExit = sync.OnceFunc(func() { program.C.CallAtExit() })

// BeginSession joins the job, and keeps the process in it until EndSession.
func BeginSession(level int) error {
	membership.Lock()
	defer membership.Unlock()
	if err := joinJob(level); err != nil {
		return err
	}
	membership.sessions.Add(1)
	leaveAtExit()
	return nil
}

// EndSession leaves the job to a later session, MPI_Finalize or the exit.
func EndSession() { membership.sessions.Add(-1) }
