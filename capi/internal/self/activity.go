package self

import (
	"bytes"
	"os"

	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/internal/diag/monitor"
)

// threadActivity is asked when every rank waits, and the job may be about to end.
func threadActivity() monitor.Activity {
	go program.C.FlushStreams() // a thread may hold a stream's lock
	if !membership.threaded.Load() {
		return monitor.Blocked
	}
	if stat, _ := os.ReadFile("/proc/self/stat"); bytes.Contains(stat, []byte(") R ")) { // the main thread runs
		return monitor.Busy
	}
	return monitor.Uncertain
}
