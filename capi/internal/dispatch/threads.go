package dispatch

import (
	"slices"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/source"
)

// isQuery reports whether a call communicates with nobody and touches no request. Any thread may
// make such a call at any time, whatever the thread level, and so may a signal handler.
func isQuery(number int) bool {
	if number >= 0 {
		return entries[number].query
	}
	return slices.Contains([]int{abi.CallFromInt, abi.CallShape, abi.CallPcontrol, abi.CallNewThread, abi.CallOverlap, abi.CallAtExit}, number)
}

func publishQueries() {
	for number := abi.CallExtensions; number < firstExtension; number++ {
		if isQuery(number) {
			program.C.PublishQuery(number)
		}
	}
}

// checkThread holds a checked program to its thread level. The tool interface has a level of its own.
func checkThread(e *entry) {
	if c := self.Checker(); c != nil && !e.query && !e.errorObject.noHandler {
		if breach := self.ThreadBreach(e.name); breach != nil {
			c.Breach(self.Rank, breach)
		}
	}
}

// failOverlap ends the job, since the first of two calls may have been damaged already.
func failOverlap(f *cmem.Frame) {
	other := source.Call{Name: callName(f.Int(2)), PC: source.PC(f[3])}
	self.Fail(callName(f.Int(0)), fault.New(fault.Other,
		"another thread is in %s at %s; threads may call at the same time only after MPI_Init_thread with MPI_THREAD_MULTIPLE",
		other.Name, source.Locate(other.PC)))
}
