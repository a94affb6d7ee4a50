package bind

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/source"
	"github.com/navette-mpi/navette/internal/boot/job"
)

// fail ends the job because of an error in a call.
func fail(call string, err error) {
	code := codeOf(err)
	if _, given := errors.AsType[programError](err); !given {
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

// atCaller returns the line of the program's call, if it is known, to end a message.
func atCaller() string {
	if _, caller := host.LastEntry(); source.Locate(source.PC(caller)).Line > 0 {
		return " at " + source.Locate(source.PC(caller)).String()
	}
	return ""
}

// crash ends the job after a panic, which may have left a lock held. No error
// handler is asked, since the program could not go on.
func crash(call string, cause any) {
	var returns [16]uintptr
	frames := runtime.CallersFrames(returns[:runtime.Callers(3, returns[:])]) // from the panic on
	f, more := frames.Next()
	for more && strings.HasPrefix(f.Function, "runtime.") {
		f, more = frames.Next()
	}
	fail(call, fault.New(fault.Intern, "%v, in the library at %s:%d", cause, f.File, f.Line))
}
