// Package program is the way from Go to the C program around the library. The core
// implements it with cgo, which the other packages and their tests then do without.
package program

import (
	"io"
	"sync/atomic"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/source"
)

// Interface is the C program, as Go needs it. Addresses and handles are
// integers throughout, because many are not valid Go pointers.
type Interface interface {
	Getenv(name string) string
	Environ() []string
	Navette() string // the command that is installed with the library
	Socket(descriptor int) io.ReadWriter
	SpawnFailure() int // the code of a process that has not started, or 0 for MPI_ERR_SPAWN
	BuiltForOpenMPI() bool
	Allocate(size, alignment int) uintptr // zero if memory is short
	Release(memory uintptr)
	FlushStreams()
	CallAtExit()                   // has NAVETTE_CALL_AT_EXIT dispatched when this process exits
	SaveAtCrash(save func()) error // has save called, on another thread, before a crash ends the process

	// These concern the calling thread.
	InCall() bool       // it is the program's, and in an MPI call
	OnMainThread() bool // it has called MPI_Init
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
	PublishFastPath(root unsafe.Pointer, declinesAtRandom bool)
	FastCalls() uint64 // how many it has completed

	// Call calls a function of the program that takes integers and addresses. The others
	// are for functions that also take addresses of variables, which must be on C's stack.
	Call(function uintptr, arguments ...uintptr) (code int)
	CopyAttribute(function, object uintptr, keyval int, state, value uintptr) (copied uintptr, keep bool, code int)
	Reduce(function uintptr, in, inout unsafe.Pointer, count int, large bool, datatype uintptr)
	FileExtent(function, datatype, state uintptr) (extent, code int)
	NotifyPeruse(function, handle uintptr, s PeruseSpec, param uintptr) (code int)
}

// C is set before the first call.
var C Interface

// PeruseSpec is peruse_comm_spec_t, and the id of the request.
type PeruseSpec struct {
	ID                          uint64
	Comm, Buffer, Datatype      uintptr
	Count, Peer, Tag, Operation int32
}
