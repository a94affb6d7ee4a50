package job

import (
	"fmt"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/bootstrap"
	"github.com/navette-mpi/navette/internal/object/dynamic"
)

// abortedBy ends the job, with the same status, for a rank of another.
func (j *Job) abortedBy(e placement.Endpoint, code int) {
	if j.aborted.Swap(true) {
		return
	}
	go func() {
		dynamic.AwaitOutput(j.Process, e.Job())
		j.fail(bootstrap.WholeJob, ExitStatus(code),
			fmt.Errorf("rank %d of job %08x has aborted, with code %d, a communicator that it shares with this job", e.Rank(), uint32(e.Job()), code))
	}()
}

// yieldToAbort does not return if another job has aborted this one, so that no other end comes first.
func (j *Job) yieldToAbort() {
	if j.aborted.Load() {
		select {}
	}
}
