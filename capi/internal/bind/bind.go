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
	"sync/atomic"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/source"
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
	CallAtExit() // has callAtExit dispatched when this process exits

	// These concern the calling thread.
	InCall() bool // it is the program's, and in an MPI call
	LastEntry() (number int, caller uintptr)
	Stack() []source.PC
	Sleep(woken *atomic.Uint32) // until that is set, and Wake is called
	Wake(woken *atomic.Uint32)

	ChecksMemory() bool
	ShowAccess(address uintptr, bytes int, writes bool)

	// These give C what it needs to answer calls by itself.
	Joined(rank int, serial, survives bool)
	PublishQuery(number int)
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
	host, memoryChecked = h, h.ChecksMemory()
	publishQueries()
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
	callFromInt     = -1
	callNewThread   = -3
	callOverlap     = -4
	callAtExit      = -5
	callShape       = -6
	callUnsupported = -7
	callPeruse      = -10
	callPcontrol    = -11
	callExtensions  = -100
	callHandler     = -1
)

// Dispatch runs the call of the given number and returns its error code, or
// asks C to run an error handler. Caller is the return address in the program.
func Dispatch(number int, f *Frame, caller uintptr) int {
	if runs.running && endsRuns(number) {
		runs.end()
	}
	if number < 0 {
		return dispatchOther(number, f, caller)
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

// dispatchOther runs the calls that are not in the standard.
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
		name, _ := f.string(0, "name")
		return (&entry{name: name}).raise(f, fault.New(fault.UnsupportedOperation, "Navette does not have this extension of another library"))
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

func callName(number int) string {
	switch {
	case number >= 0:
		return entries[number].name
	case number <= callExtensions:
		return extensions[callExtensions-number].name
	case number == callAtExit:
		return "exit"
	}
	return "an MPI call"
}

// declined answers for the functions written in C, which cross only to fail.
func declined(*Frame) error { return fault.New(fault.Arg, "the address for a result is NULL") }
