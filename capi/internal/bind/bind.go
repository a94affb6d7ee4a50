// Package bind is the Go side of the C interface. It converts arguments and
// keeps what only C has: handles, names, error handlers and callbacks. The
// meaning of each call lies in the packages that the Go interface uses too.
//
// A function named mpiXxx implements MPI_Xxx, its large-count twin and, if it
// takes a form, its non-blocking and persistent forms. The generator reads its
// signature and writes the conversions: the results go to the C function's last
// results, an error to the error handler, and the parameters take the other C
// arguments in order, as frame.go describes.
package bind

//go:generate go run ../generate ../../..

import (
	"runtime"
	"runtime/debug"
	"unsafe"

	"github.com/navette-mpi/navette/internal/fault"
)

// Host is the C program, as this package needs it. Addresses and handles are
// integers throughout, because many are not valid Go pointers.
type Host interface {
	ToolHost
	SpawnHost

	Getenv(name string) string
	Allocate(size, alignment int) uintptr // zero if memory is short
	Release(memory uintptr)
	FlushStreams()
	CallAtExit()                             // has AtExit called when this process exits
	LastEntry() (number int, caller uintptr) // of the calling thread

	// These give C what it needs to answer calls by itself.
	Initialized(threadLevel int)
	Finalized()
	PublishComm(comm uintptr, rank, size int)
	WithdrawComm(comm uintptr)
	PublishType(datatype uintptr, size int)
	Run() *Run

	// These call the program's functions.
	CopyAttribute(function, object uintptr, keyval int, state, value uintptr) (copied uintptr, keep bool, code int)
	DeleteAttribute(function, object uintptr, keyval int, value, state uintptr) (code int)
	Reduce(function uintptr, in, inout unsafe.Pointer, count int, large bool, datatype uintptr)
	FileExtent(function, datatype, state uintptr) (extent, code int)
	Convert(function uintptr, user unsafe.Pointer, datatype uintptr, count int, large bool, stored unsafe.Pointer, state uintptr) (code int)
	QueryRequest(function, state, status uintptr) (code int)
	FreeRequest(function, state uintptr) (code int)
	CancelRequest(function, state uintptr, complete bool) (code int)
}

var host Host

// Attach names the program. It comes before any Dispatch.
func Attach(h Host) {
	host = h
	for named := range datatypeNames {
		if t := datatypes.find(named); t != nil {
			host.PublishType(uintptr(named), t.Size())
		}
	}
}

// An entry is a function of the ABI.
type entry struct {
	name    string
	run     func(*Frame) error
	subject subject
}

// These are the NAVETTE_CALL_ constants of link.h.
const (
	callFromInt    = -1
	callPeruse     = -10
	callPcontrol   = -11
	callExtensions = -100
	callHandler    = -1
)

// Dispatch runs the call of the given number and returns its error code, or
// asks C to run an error handler. Caller is the return address in the program.
func Dispatch(number int, f *Frame, caller uintptr) int {
	debug.SetPanicOnFault(true)
	if runs.running {
		runs.end()
	}
	if number < 0 {
		switch number {
		case callFromInt:
			f[0] = int64(fromInt(f.int(0)))
		case callPeruse:
			return peruseCalls[f[0]](f)
		case callPcontrol:
			pcontrol(f, caller)
		}
		if number <= callExtensions {
			return runExtension(number, f)
		}
		return MPI_SUCCESS
	}
	e := &entries[number]
	returned := false
	defer func() {
		if !returned {
			crash(e.name, recover())
		}
	}()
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

// crash ends the job after a panic, which may have left a lock held. No error
// handler is asked, since the program could not go on.
func crash(call string, cause any) {
	if bad, ok := cause.(interface {
		runtime.Error
		Addr() uintptr
	}); ok {
		fail(call, fault.New(fault.Buffer, "the memory at %#x cannot be accessed; check the addresses, counts and datatypes", bad.Addr()))
	}
	fail(call, fault.New(fault.Intern, "%v\n%s", cause, debug.Stack()))
}

// declined answers for the functions written in C, which cross only to fail.
func declined(*Frame) error { return fault.New(fault.Arg, "the address for a result is NULL") }
