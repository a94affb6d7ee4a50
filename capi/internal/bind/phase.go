package bind

import (
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// The phase is that of MPI_Init and MPI_Finalize, whatever sessions do.
var phase atomic.Int32

// threadLevel is the one that MPI_Init has given.
var threadLevel int

const (
	beforeInit = iota
	initializing
	initialized
	finalized
)

// threadLevelNames has the levels that exist.
var threadLevelNames = map[int]string{
	MPI_THREAD_SINGLE:     "MPI_THREAD_SINGLE",
	MPI_THREAD_FUNNELED:   "MPI_THREAD_FUNNELED",
	MPI_THREAD_SERIALIZED: "MPI_THREAD_SERIALIZED",
	MPI_THREAD_MULTIPLE:   "MPI_THREAD_MULTIPLE",
}

var (
	errNotInitialized = fault.New(fault.Other, "MPI is not initialized; call MPI_Init first")
	errFinalized      = fault.New(fault.Other, "MPI_Finalize has been called")
)

// worldRunning returns an error unless the program is between MPI_Init and MPI_Finalize.
func worldRunning() error {
	switch phase.Load() {
	case initialized:
		return nil
	case finalized:
		return errFinalized
	}
	return errNotInitialized
}

// beginWorld is the start of MPI_Init. It joins the job, and has open make the predefined communicators.
func beginWorld(level int, open func()) error {
	if threadLevelNames[level] == "" {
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
	threadLevel = level
	open()
	phase.Store(initialized)
	host.Initialized(level)
	return nil
}

// endWorld is the end of MPI_Finalize.
func endWorld() error {
	if err := leaveJob(); err != nil {
		return err
	}
	phase.Store(finalized)
	host.Finalized()
	return nil
}

var leaveAtExit = sync.OnceFunc(func() { host.CallAtExit() })

// beginSession joins the job, and keeps the process in it until endSession.
func beginSession(level int) error {
	membership.Lock()
	defer membership.Unlock()
	if err := joinJob(level); err != nil {
		return err
	}
	membership.sessions.Add(1)
	leaveAtExit()
	return nil
}

// endSession leaves the job to a later session, MPI_Finalize or the exit.
func endSession() { membership.sessions.Add(-1) }
