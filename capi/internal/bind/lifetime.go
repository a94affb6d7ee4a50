package bind

import (
	"fmt"

	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/object/dynamic"
)

func mpiInit(argc, argv address) error {
	_, err := mpiInitThread(argc, argv, MPI_THREAD_SINGLE)
	return err
}

func mpiInitThread(_, _ address, required int) (int, error) {
	return required, beginWorld(required, func() {
		describeEnvironment()
		initial := initialErrorHandler()
		communicators.define(MPI_COMM_WORLD, communicator{}).open(MPI_COMM_WORLD, comm.World(ownRank), initial)
		communicators.define(MPI_COMM_SELF, communicator{}).open(MPI_COMM_SELF, alone, initial)
	})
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

// beforeFinalize is for the tool interface, which has events to deliver.
var beforeFinalize = func() {}

// The delete callbacks come first, while all of MPI still works.
func mpiFinalize() error {
	if err := worldRunning(); err != nil {
		return err
	}
	own, world := communicators.find(MPI_COMM_SELF), communicators.find(MPI_COMM_WORLD)
	if err := own.clearAttributes(); err != nil {
		return err
	}
	if err := world.clearAttributes(); err != nil {
		return world.blame(err)
	}
	beforeFinalize()
	if err := endWorld(); err != nil {
		return err
	}
	own.close()
	world.close()
	return nil
}

// Every abort ends the whole job, whatever the communicator.
func mpiAbort(h handle, code int) error {
	cause := fmt.Errorf("called MPI_Abort with code %d", code)
	_, caller := host.LastEntry()
	if place := source.Locate(source.PC(caller)); place.Line > 0 {
		cause = fmt.Errorf("%w at %v", cause, place)
	}
	abortComm(h, code, cause)
	endJob(code, cause)
	return nil
}

// abortComm ends the other jobs that have a rank in a communicator, if the handle is one.
// Where this job outlives its ranks, it may end those of the communicator alone, and not return.
func abortComm(h handle, code int, cause error) {
	if c := communicators.find(h); c != nil && inJob() {
		host.FlushStreams()
		dynamic.AbortOthers(c.Comm, code)
		ownJob.AbortGroup(c.Comm, code, cause)
	}
}

// The one resource that is known to hold the process is its host.
func mpiGetHwResourceInfo() (handle, error) {
	return infoOf(map[string]string{"mpi_shared_memory": "true", "site": "true"})
}
