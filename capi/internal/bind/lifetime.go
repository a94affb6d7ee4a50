package bind

import (
	"fmt"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/object/dynamic"
)

// The phase is that of MPI_Init and MPI_Finalize, whatever sessions do.
var phase atomic.Int32

var threadLevel int // given by MPI_Init

const (
	beforeInit = iota
	initializing
	initialized
	finalized
)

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

func mpiInit(argc, argv address) error {
	_, err := mpiInitThread(argc, argv, MPI_THREAD_SINGLE)
	return err
}

func mpiInitThread(_, _ address, required int) (int, error) {
	if threadLevelNames[required] == "" {
		return 0, fault.New(fault.Arg, "%d is not a thread level; use MPI_THREAD_MULTIPLE or its like", required)
	}
	if !phase.CompareAndSwap(beforeInit, initializing) {
		return 0, fault.New(fault.Other, "MPI can be initialized only once")
	}
	membership.Lock()
	defer membership.Unlock()
	if err := joinJob(required); err != nil {
		return 0, err
	}
	threadLevel = required
	describeEnvironment()
	initial := initialErrorHandler()
	communicators.define(MPI_COMM_WORLD, communicator{}).open(MPI_COMM_WORLD, comm.World(ownRank), initial)
	communicators.define(MPI_COMM_SELF, communicator{}).open(MPI_COMM_SELF, alone, initial)
	phase.Store(initialized)
	host.Initialized(required)
	return required, nil
}

func describeEnvironment() {
	for key, value := range map[int]int{
		MPI_TAG_UB:          engine.MaxTag,
		MPI_IO:              MPI_ANY_SOURCE,
		MPI_HOST:            MPI_PROC_NULL,
		MPI_WTIME_IS_GLOBAL: 0,
		MPI_APPNUM:          process.Map().BlockOf(process.Self()).Program,
		MPI_UNIVERSE_SIZE:   dynamic.UniverseSize(process),
	} {
		*environmentAttribute(key) = int32(value)
	}
}

// The delete callbacks come first, while all of MPI still works.
func mpiFinalize() error {
	if err := worldRunning(); err != nil {
		return err
	}
	self, world := communicators.find(MPI_COMM_SELF), communicators.find(MPI_COMM_WORLD)
	if err := self.clearAttributes(); err != nil {
		return err
	}
	if err := world.clearAttributes(); err != nil {
		return world.blame(err)
	}
	tools.events.deliver()
	if err := leaveJob(); err != nil {
		return err
	}
	phase.Store(finalized)
	self.close()
	world.close()
	host.Finalized()
	return nil
}

// Every abort ends the whole job, whatever the communicator.
func mpiAbort(h handle, code int) error {
	cause := fmt.Errorf("called MPI_Abort with code %d%s", code, atCaller())
	abortComm(h, code, cause)
	endJob(code, cause)
	return nil
}

// abortComm ends the other jobs that have a rank in a communicator, if the handle is one.
// Where this job outlives its ranks, it may end those of the communicator alone, and not return.
func abortComm(h handle, code int, cause error) {
	if c := communicators.find(h); c != nil && c.Comm != nil && membership.inJob.Load() {
		host.FlushStreams()
		dynamic.AbortOthers(c.Comm, code)
		ownJob.AbortGroup(c.Comm, code, cause)
	}
}

// The one resource that is known to hold the process is its host.
func mpiGetHwResourceInfo() (handle, error) {
	return infoOf(map[string]string{"mpi_shared_memory": "true", "site": "true"})
}
