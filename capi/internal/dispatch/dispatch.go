// Package dispatch is where every call from C enters Go. It converts the arguments with
// generated code, shows the call to tools, runs it, and hands its error to the error handler.
package dispatch

import (
	"runtime"
	"strings"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/bind"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/errcode"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/capi/internal/memcheck"
	"github.com/navette-mpi/navette/capi/internal/mpit"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/source"
)

//go:generate go run ../generate ../../..

// Attach names the program. It comes before any Dispatch.
func Attach(c program.Interface) {
	program.C = c
	memcheck.Start()
	publishQueries()
	bind.PublishTypes()
}

// An entry is a function of the ABI, or an extension.
type entry struct {
	name        string
	run         func(*cmem.Frame) error
	errorObject errorObject
	query       bool
}

// An errorObject is the argument whose error handler answers for a function.
type errorObject struct {
	kind      handle.Kind
	at        position
	variable  bool // the argument is the address of the handle
	noHandler bool // errors are only returned, as in the tool interface
}

// Dispatch runs the call of the given number and returns its error code, or
// asks C to run an error handler. Caller is the return address in the program.
func Dispatch(number int, f *cmem.Frame, caller uintptr) int {
	if number < 0 {
		if number > abi.CallExtensions {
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
	if memcheck.Enabled {
		showBuffers(number, f)
	}
	var err error
	if self.Rank != nil && self.Rank.Watched() {
		err = runWatched(number, f, caller)
	} else {
		err = e.run(f)
	}
	returned = true
	if err != nil {
		return e.raise(f, err)
	}
	return abi.MPI_SUCCESS
}

func indexOfExtension(number int) int { return firstExtension + abi.CallExtensions - number }

func (e *entry) raise(f *cmem.Frame, err error) int {
	if e.errorObject.noHandler {
		return errcode.Record(e.name, err)
	}
	h := abi.Handle(e.errorObject.at.int(f))
	if e.errorObject.variable {
		h = cmem.Address(h).Load[abi.Handle]()
	}
	return bind.Raise(e.name, e.errorObject.kind, h, err, f)
}

var errUnsupported = fault.New(fault.UnsupportedOperation, "Navette does not have this extension of another library")

// dispatchOther runs the calls that are not entries.
func dispatchOther(number int, f *cmem.Frame, caller uintptr) int {
	switch number {
	case abi.CallFromInt:
		f[0] = int64(bind.FromInt(f.Int(0)))
	case abi.CallWake:
		self.Process.VCIs()[f[1]].WakeReader(placement.Endpoint(f[0]))
	case abi.CallNewThread:
		growStack()
		self.AddCaller(f.Int(0))
	case abi.CallOverlap:
		failOverlap(f)
	case abi.CallAtExit:
		self.AtExit()
	case abi.CallShape:
		bind.DescribeShape(f)
	case abi.CallUnsupported:
		name, _ := f.Address(0).ReadString("name")
		return bind.Raise(name, 0, 0, errUnsupported, f)
	case abi.CallPeruse:
		return mpit.CallPeruse(f)
	case abi.CallFortran:
		return bind.CallFortran(f)
	case abi.CallPcontrol:
		pcontrol(f, caller)
	}
	return abi.MPI_SUCCESS
}

func callName(number int) string {
	switch {
	case number >= 0:
		return entries[number].name
	case number <= abi.CallExtensions:
		return entries[indexOfExtension(number)].name
	case number == abi.CallAtExit:
		return "exit"
	}
	return "an MPI call"
}

// nullResult answers for the functions written in C, which cross only to fail.
func nullResult(*cmem.Frame) error { return fault.New(fault.Arg, "the address for a result is NULL") }

func init() {
	source.Foreign, source.ForeignStack = currentCall, func() []source.PC { return program.C.Stack() }
}

func currentCall() source.Call {
	number, caller := program.C.LastEntry()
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
	self.Fail(call, fault.New(fault.Intern, "%v, in the library at %s:%d", cause, f.File, f.Line))
}
