package bind

import (
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/source"
)

// isQuery reports whether a call communicates with nobody and touches no request. Any thread may
// make such a call at any time, whatever the thread level, and so may a signal handler.
func isQuery(number int) bool {
	switch number {
	case callFromInt, callShape, callPcontrol, callNewThread, callOverlap, callAtExit:
		return true
	}
	return number >= 0 && entries[number].query
}

func publishQueries() {
	for number := callExtensions; number < firstExtension; number++ {
		if isQuery(number) {
			host.PublishQuery(number)
		}
	}
}

// failOverlap ends the job, since the first of two calls may have been damaged already.
func failOverlap(f *Frame) {
	other := source.Call{Name: callName(f.int(2)), PC: source.PC(f[3])}
	fail(callName(f.int(0)), fault.New(fault.Other,
		"another thread is in %s at %s; threads may call at the same time only after MPI_Init_thread with MPI_THREAD_MULTIPLE",
		other.Name, source.Locate(other.PC)))
}
