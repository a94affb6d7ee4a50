package self

import (
	"fmt"
	"os"

	"github.com/navette-mpi/navette/capi/internal/errcode"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/diag/check"
)

// Fail ends the job because of an error in a call.
func Fail(call string, err error) {
	code := errcode.Of(err)
	if !errcode.IsGiven(err) {
		call += ": " + fault.Class(code).Error()
	}
	EndJob(code, fmt.Errorf("%s: %w%s", call, err, programStack()))
}

// EndJob ends the job with the exit status for an error code.
func EndJob(code int, cause error) {
	program.C.FlushStreams()
	status := job.ExitStatus(code)
	switch {
	case membership.inJob.Load():
		Job.Fail(Rank.Endpoint().Rank(), status, cause)
	case phase.Load() == finalized:
		cause = fmt.Errorf("rank %d: %w", Rank.Endpoint().Rank(), cause)
	}
	fmt.Fprintln(os.Stderr, "navette:", cause)
	os.Exit(status)
}

// programStack returns the lines that say where the calling thread is, to follow a message.
func programStack() (text string) {
	for _, line := range source.DescribeStack(program.C.Stack()) {
		text += "\n    " + line
	}
	return text
}

// A C program gets away with what Open MPI and MPICH both let pass, if that does no harm. --check reports it.
func init() {
	fault.Tolerate = func(breach error) {
		if c := Checker(); c != nil {
			c.Breach(Rank, breach)
		}
	}
}

// Checker returns nil unless the job runs with --check.
func Checker() *check.Checker {
	if Process == nil {
		return nil
	}
	return check.Of(Process)
}
