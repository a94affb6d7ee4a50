package bind

import (
	"runtime"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/source"
)

//go:generate go run ../generate ../../..

// Attach names the program. It comes before any Dispatch.
func Attach(h Host) {
	host = h
	startMemoryChecks()
	publishQueries()
	PublishTypes()
}

// An entry is a function of the ABI, or an extension.
type entry struct {
	name    string
	run     func(*Frame) error
	subject subject
	query   bool
}

// A subject is the argument whose error handler answers for a function.
type subject struct {
	kind      kind
	at        position
	variable  bool // the argument is the address of the handle
	noHandler bool // errors are only returned, as in the tool interface
}

// Dispatch runs the call of the given number and returns its error code, or
// asks C to run an error handler. Caller is the return address in the program.
func Dispatch(number int, f *Frame, caller uintptr) int {
	if InRun() && !isQuery(number) {
		EndRun()
	}
	if number < 0 {
		if number > callExtensions {
			return dispatchOther(number, f, caller)
		}
		number = indexOfExtension(number)
	}
	e := &entries[number]
	returned := false
	defer func() {
		if !returned {
			crash(e.name, recover())
		}
	}()
	if memoryChecked {
		showSpans(number, f)
	}
	var err error
	if ownRank != nil && ownRank.Watched() {
		err = runWatched(number, f, caller)
	} else {
		err = e.run(f)
	}
	returned = true
	if err != nil {
		return e.raise(f, err)
	}
	return MPI_SUCCESS
}

func indexOfExtension(number int) int { return firstExtension + callExtensions - number }

func (e *entry) raise(f *Frame, err error) int {
	if e.subject.noHandler {
		return recordError(e.name, err)
	}
	h := handle(e.subject.at.int(f))
	if e.subject.variable {
		h = address(h).load[handle]()
	}
	return Raise(e.name, e.subject.kind, h, err, f)
}

var errUnsupported = fault.New(fault.UnsupportedOperation, "Navette does not have this extension of another library")

// dispatchOther runs the calls that are not entries.
func dispatchOther(number int, f *Frame, caller uintptr) int {
	switch number {
	case callFromInt:
		f[0] = int64(fromInt(f.int(0)))
	case callNewThread:
		growStack()
	case callOverlap:
		failOverlap(f)
	case callAtExit:
		atExit()
	case callShape:
		describeShape(f)
	case callUnsupported:
		name, _ := f.address(0).string("name")
		return Raise(name, 0, 0, errUnsupported, f)
	case callPeruse:
		return CallPeruse(f)
	case callPcontrol:
		pcontrol(f, caller)
	}
	return MPI_SUCCESS
}

func callName(number int) string {
	switch {
	case number >= 0:
		return entries[number].name
	case number <= callExtensions:
		return entries[indexOfExtension(number)].name
	case number == callAtExit:
		return "exit"
	}
	return "an MPI call"
}

// declined answers for the functions written in C, which cross only to fail.
func declined(*Frame) error { return fault.New(fault.Arg, "the address for a result is NULL") }

func init() {
	source.Foreign, source.ForeignStack = currentCall, func() []source.PC { return host.Stack() }
}

func currentCall() source.Call {
	number, caller := host.LastEntry()
	return source.Call{Name: callName(number), PC: source.PC(caller)}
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
