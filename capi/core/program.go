//go:build linux

package main

/*
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "callbacks.h"
#include "link.h"

static void flush_streams(void) { fflush(stdout), fflush(stderr); }

extern void navette_at_exit(void);
static pid_t member; // a forked child is none, and has no Go runtime

static void at_exit(void) {
	if (getpid() == member) navette_at_exit();
}

static void call_at_exit(void) { member = getpid(), atexit(at_exit); }

static uintptr_t allocate(size_t size, size_t alignment) {
	void *memory;
	return posix_memalign(&memory, alignment, size) == 0 ? (uintptr_t)memory : 0;
}

static struct navette_entry last_entry(struct navette_state *state) { return state->last_entry(); }

static void release(uintptr_t memory) { free((void *)memory); }
*/
import "C"

import (
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/navette-mpi/navette/capi/internal/bind"
)

// program is the C program around the library; it implements bind.Host.
type program struct{ state *C.struct_navette_state }

// Getenv asks C, because Go's copy of the environment dates from the start of the process.
func (program) Getenv(name string) string {
	cName := C.CString(name)
	defer C.free(unsafe.Pointer(cName))
	return C.GoString(C.getenv(cName))
}

func (program) Allocate(size, alignment int) uintptr {
	return uintptr(C.allocate(C.size_t(size), C.size_t(alignment)))
}

func (program) Release(memory uintptr) { C.release(C.uintptr_t(memory)) }

func (program) FlushStreams() { C.flush_streams() }

func (p program) LastEntry() (number int, caller uintptr) {
	entry := C.last_entry(p.state)
	return int(entry.call), uintptr(entry.caller)
}

func (program) CallAtExit() { C.call_at_exit() }

func (p program) Initialized(threadLevel int) {
	p.state.main_thread = C.pthread_self()
	atomic.StoreInt32((*int32)(&p.state.thread_level), int32(threadLevel))
	atomic.StoreInt32((*int32)(&p.state.initialized), 1)
}

func (p program) Run() *bind.Run {
	var _ [unsafe.Sizeof(bind.Run{})]byte = [C.sizeof_struct_navette_run]byte{}
	return (*bind.Run)(unsafe.Pointer(&p.state.run))
}

func (p program) Finalized() { atomic.StoreInt32((*int32)(&p.state.finalized), 1) }

// PublishComm leaves a place that is taken to its owner; C then asks Go.
func (p program) PublishComm(comm uintptr, rank, size int) {
	const claimed = 1 // no communicator has this handle and this place
	place := &p.state.places[comm%C.NAVETTE_PLACES]
	if atomic.CompareAndSwapUint64((*uint64)(&place.comm), 0, claimed) {
		place.rank, place.size = C.int32_t(rank), C.int32_t(size)
		atomic.StoreUint64((*uint64)(&place.comm), uint64(comm))
	}
}

func (p program) WithdrawComm(comm uintptr) {
	atomic.CompareAndSwapUint64((*uint64)(&p.state.places[comm%C.NAVETTE_PLACES].comm), uint64(comm), 0)
}

func (p program) PublishType(datatype uintptr, size int) {
	atomic.StoreInt32((*int32)(&p.state.type_sizes[datatype]), int32(size))
}

func (program) CopyAttribute(function, object uintptr, keyval int, state, value uintptr) (uintptr, bool, int) {
	result := C.copy_attribute(C.word(function), C.word(object), C.int(keyval), C.word(state), C.word(value))
	return uintptr(result.value), result.keep != 0, int(result.code)
}

func (program) DeleteAttribute(function, object uintptr, keyval int, value, state uintptr) int {
	return int(C.delete_attribute(C.word(function), C.word(object), C.int(keyval), C.word(value), C.word(state)))
}

func (program) Reduce(function uintptr, in, inout unsafe.Pointer, count int, large bool, datatype uintptr) {
	C.reduce(C.word(function), C.word(uintptr(in)), C.word(uintptr(inout)), C.MPI_Count(count), C.bool(large), C.word(datatype))
	runtime.KeepAlive(in) // either may be scratch memory on Go's heap
	runtime.KeepAlive(inout)
}

func (program) FileExtent(function, datatype, state uintptr) (extent, code int) {
	result := C.file_extent(C.word(function), C.word(datatype), C.word(state))
	return int(result.bytes), int(result.code)
}

func (program) Convert(function uintptr, user unsafe.Pointer, datatype uintptr, count int, large bool, stored unsafe.Pointer, state uintptr) int {
	defer runtime.KeepAlive(stored)
	return int(C.convert(C.word(function), C.word(uintptr(user)), C.word(datatype), C.MPI_Count(count), C.bool(large), C.word(uintptr(stored)), C.word(state)))
}

func (program) QueryRequest(function, state, status uintptr) int {
	return int(C.query_request(C.word(function), C.word(state), C.word(status)))
}

func (program) FreeRequest(function, state uintptr) int {
	return int(C.free_request(C.word(function), C.word(state)))
}

func (program) CancelRequest(function, state uintptr, complete bool) int {
	return int(C.cancel_request(C.word(function), C.word(state), C.bool(complete)))
}
