package bind

import (
	"fmt"
	"os"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/boot/job"
)

// fail ends the job because of an error in a call.
func fail(call string, err error) {
	code := codeOf(err)
	if !isGiven(err) {
		call += ": " + fault.Class(code).Error()
	}
	endJob(code, fmt.Errorf("%s: %w%s", call, err, programStack()))
}

func endJob(code int, cause error) {
	host.FlushStreams()
	status := job.ExitStatus(code)
	switch {
	case membership.inJob.Load():
		ownJob.Fail(ownRank.Endpoint().Rank(), status, cause)
	case phase.Load() == finalized:
		cause = fmt.Errorf("rank %d: %w", ownRank.Endpoint().Rank(), cause)
	}
	fmt.Fprintln(os.Stderr, "navette:", cause)
	os.Exit(status)
}

// programStack returns the lines that say where the calling thread is, to follow a message.
func programStack() (text string) {
	for _, line := range source.DescribeStack(host.Stack()) {
		text += "\n    " + line
	}
	return text
}
