//go:build linux

package main

/*
#include <stdio.h>
#include <stdlib.h>

#include "link.h"

static void flush_streams(void) { fflush(stdout), fflush(stderr); }

static uintptr_t allocate(size_t size, size_t alignment) {
	void *memory;
	return posix_memalign(&memory, alignment, size) == 0 ? (uintptr_t)memory : 0;
}

static bool is_self(pthread_t thread) { return pthread_equal(thread, pthread_self()); }

static void release(uintptr_t memory) { free((void *)memory); }
*/
import "C"

import (
	"os"
	"sync/atomic"
	"syscall"
	"unsafe"

	"github.com/navette-mpi/navette/capi/internal/cmem"
)

// cProgram is the C program around the library; it implements program.Interface.
type cProgram struct{ state *C.struct_navette_state }

// Getenv asks C, because Go's copy of the environment dates from the start of the process.
func (cProgram) Getenv(name string) string {
	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	return C.GoString(C.getenv(cName))
}

func (cProgram) Allocate(size, alignment int) uintptr {
	return uintptr(C.allocate(C.size_t(size), C.size_t(alignment)))
}

func (cProgram) Release(memory uintptr) { C.release(C.uintptr_t(memory)) }

func (cProgram) FlushStreams() { C.flush_streams() }

func (p cProgram) SaveAtCrash(save func()) error {
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC|syscall.SOCK_NONBLOCK, 0)
	if err != nil {
		return err
	}
	atomic.StoreInt32((*int32)(&p.state.trace_saver), int32(ends[1]))
	go func() {
		socket, signal := os.NewFile(uintptr(ends[0]), "crash"), make([]byte, 1)
		if _, err := socket.Read(signal); err == nil {
			save()
			_, _ = socket.Write(signal) // or else the handler gives up waiting
		}
	}()
	return nil
}

func (p cProgram) Joined(rank int, serial, survives bool) {
	atomic.StoreInt32((*int32)(&p.state.survives), cmem.Flag(survives))
	atomic.StoreInt32((*int32)(&p.state.joined_as), int32(rank+1))
	atomic.StoreInt32((*int32)(&p.state.serial), cmem.Flag(serial))
}

func (p cProgram) PublishQuery(number int) { p.state.queries[number-C.NAVETTE_CALL_EXTENSIONS] = true }

func (p cProgram) Initialized(threadLevel int) {
	p.state.main_thread = C.pthread_self()
	atomic.StoreInt32((*int32)(&p.state.thread_level), int32(threadLevel))
	atomic.StoreInt32((*int32)(&p.state.initialized), 1)
}

func (p cProgram) OnMainThread() bool { return bool(C.is_self(p.state.main_thread)) }

// PublishFastPath hands C an address in Go's data, which neither moves nor dies.
func (p cProgram) PublishFastPath(root unsafe.Pointer, declinesAtRandom bool) {
	p.state.declines_at_random = C.int32_t(cmem.Flag(declinesAtRandom))
	atomic.StoreUintptr((*uintptr)(unsafe.Pointer(&p.state.fast_root)), uintptr(root))
}

func (p cProgram) FastCalls() uint64 { return atomic.LoadUint64((*uint64)(&p.state.fast_calls)) }

func (p cProgram) SpawnFailure() int { return int(p.state.spawn_failure) }

func (p cProgram) BuiltForOpenMPI() bool { return p.state.built_for_open_mpi != 0 }

func (p cProgram) Finalized() { atomic.StoreInt32((*int32)(&p.state.finalized), 1) }

// PublishComm leaves a place that is taken to its owner; C then asks Go.
func (p cProgram) PublishComm(comm uintptr, rank, size int) {
	const claimed = 1 // no communicator has this handle and this place
	place := &p.state.places[comm%C.NAVETTE_PLACES]
	if atomic.CompareAndSwapUint64((*uint64)(&place.comm), 0, claimed) {
		place.rank, place.size = C.int32_t(rank), C.int32_t(size)
		atomic.StoreUint64((*uint64)(&place.comm), uint64(comm))
	}
}

func (p cProgram) WithdrawComm(comm uintptr) {
	atomic.CompareAndSwapUint64((*uint64)(&p.state.places[comm%C.NAVETTE_PLACES].comm), uint64(comm), 0)
}

func (p cProgram) PublishType(datatype uintptr, size int) {
	atomic.StoreInt32((*int32)(&p.state.type_sizes[datatype]), int32(size))
}
