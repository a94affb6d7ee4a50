package bind

import (
	"fmt"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/object/dynamic"
)

func Init(argc, argv cmem.Address) error {
	_, err := InitThread(argc, argv, abi.MPI_THREAD_SINGLE)
	return err
}

func InitThread(_, _ cmem.Address, required int) (int, error) {
	return required, self.BeginWorld(required, func() {
		describeEnvironment()
		initial := initialErrorHandler()
		Comms.Define(abi.MPI_COMM_WORLD, Comm{}).open(abi.MPI_COMM_WORLD, comm.World(self.Rank), initial)
		Comms.Define(abi.MPI_COMM_SELF, Comm{}).open(abi.MPI_COMM_SELF, self.Comm, initial)
	})
}

func describeEnvironment() {
	for key, value := range map[int]int{
		abi.MPI_TAG_UB:          engine.MaxTag,
		abi.MPI_IO:              abi.MPI_ANY_SOURCE,
		abi.MPI_HOST:            abi.MPI_PROC_NULL,
		abi.MPI_WTIME_IS_GLOBAL: 0,
		abi.MPI_APPNUM:          self.Process.Map().BlockOf(self.Process.Self()).Program,
		abi.MPI_UNIVERSE_SIZE:   dynamic.UniverseSize(self.Process),
	} {
		*environmentAttribute(key) = int32(value)
	}
}

// BeforeFinalize is for the tool interface, which has events to deliver.
var BeforeFinalize = func() {}

// The delete callbacks come first, while all of MPI still works.
func Finalize() error {
	if err := self.WorldRunning(); err != nil {
		return err
	}
	own, world := Comms.Find(abi.MPI_COMM_SELF), Comms.Find(abi.MPI_COMM_WORLD)
	if err := own.clearAttributes(); err != nil {
		return err
	}
	if err := world.clearAttributes(); err != nil {
		return world.withHandler(err)
	}
	BeforeFinalize()
	if err := self.EndWorld(); err != nil {
		return err
	}
	own.close()
	world.close()
	return nil
}

// Every abort ends the whole job, whatever the communicator.
func Abort(h abi.Handle, code int) error {
	cause := fmt.Errorf("called MPI_Abort with code %d", code)
	_, caller := program.C.LastEntry()
	if place := source.Locate(source.PC(caller)); place.Line > 0 {
		cause = fmt.Errorf("%w at %v", cause, place)
	}
	abortComm(h, code, cause)
	self.EndJob(code, cause)
	return nil
}

// abortComm ends the other jobs that have a rank in a communicator, if the handle is one.
// Where this job outlives its ranks, it may end those of the communicator alone, and not return.
func abortComm(h abi.Handle, code int, cause error) {
	if c := Comms.Find(h); c != nil && self.InJob() {
		program.C.FlushStreams()
		dynamic.AbortOthers(c.Comm, code)
		self.Job.AbortGroup(c.Comm, code, cause)
	}
}

// The one resource that is known to hold the process is its host.
func GetHwResourceInfo() (abi.Handle, error) {
	return InfoOf(map[string]string{"mpi_shared_memory": "true", "site": "true"})
}
