//go:build linux

package main

/*
#include "cuda.h"
#include "link.h"

extern struct navette_services navette_services;

static void *loaded_driver(void) { return navette_services.loaded_driver(); }
static bool supports_cuda(void) { return navette_services.supports_cuda(); }
static bool on_device(uintptr_t address) { return navette_services.on_device(address); }
*/
import "C"

import (
	"sync"
	"unsafe"

	"github.com/navette-mpi/navette/capi/internal/errcode"
	"github.com/navette-mpi/navette/capi/internal/gpu"
	"github.com/navette-mpi/navette/capi/internal/self"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// cudaDriver implements gpu.Driver.
type cudaDriver struct{}

func (p cProgram) attachCUDA() {
	gpu.Fail = func(err error) { self.EndJob(errcode.Of(err), err) }
	gpu.Attach(cudaDriver{}, (*gpu.Watch)(unsafe.Pointer(p.state.watch)))
}

func (cudaDriver) Loaded() bool               { return C.loaded_driver() != nil }
func (cudaDriver) Usable() bool               { return bool(C.supports_cuda()) }
func (cudaDriver) Holds(address uintptr) bool { return bool(C.on_device(C.uintptr_t(address))) }

var bindCUDA = sync.OnceFunc(func() {
	if lacking := C.cuda_bind(C.loaded_driver()); lacking != nil {
		gpu.Fail(fault.New(fault.Buffer, "a buffer is in device memory, which needs a driver for CUDA 12.0 or later; this one lacks %s", C.GoString(lacking)))
	}
})

// must returns the value of an outcome, or ends the job: Pack cannot fail, and most errors of CUDA last.
func must(outcome C.struct_cuda_outcome) uintptr {
	if outcome.function != nil {
		gpu.Fail(fault.New(fault.Other, "a buffer in device memory cannot be copied: %s has failed with %s", C.GoString(outcome.function), C.GoString(outcome.error)))
	}
	return uintptr(outcome.value)
}

func (cudaDriver) Find(address uintptr) (gpu.Allocation, bool) {
	bindCUDA()
	var a C.struct_cuda_allocation
	found := must(C.cuda_find(C.uintptr_t(address), &a)) != 0
	context := gpu.Context{Handle: uintptr(a.context), ID: uint64(a.context_id)}
	return gpu.Allocation{Base: uintptr(a.base), Size: int(a.size), ID: uint64(a.id), Context: context, Shareable: a.shareable != 0}, found
}

func (cudaDriver) NewStream(c gpu.Context) gpu.Stream {
	return gpu.Stream{Context: c, Handle: must(C.cuda_new_stream(C.uintptr_t(c.Handle)))}
}

func (cudaDriver) AllocatePinned(c gpu.Context, size int) []byte {
	address := must(C.cuda_allocate_pinned(C.uintptr_t(c.Handle), C.size_t(size)))
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&address)), size)
}

func (cudaDriver) Enqueue(s gpu.Stream, to, from uintptr, size int) {
	must(C.cuda_enqueue(C.uintptr_t(s.Context.Handle), C.uintptr_t(s.Handle), C.uintptr_t(to), C.uintptr_t(from), C.size_t(size)))
}

func (cudaDriver) EnqueueRows(s gpu.Stream, r datatype.Rows, packed uintptr, store bool) {
	command := C.struct_cuda_copy_2d{width: C.size_t(r.Width), height: C.size_t(r.Count)}
	command.from = C.struct_cuda_copy_side{memory_type: C.CUDA_MEMORY_UNIFIED, device: C.uintptr_t(r.Address), pitch: C.size_t(r.Stride)}
	command.to = C.struct_cuda_copy_side{memory_type: C.CUDA_MEMORY_HOST, host: C.uintptr_t(packed), pitch: C.size_t(r.Pitch)}
	if store {
		command.from, command.to = command.to, command.from
	}
	must(C.cuda_enqueue_2d(C.uintptr_t(s.Context.Handle), C.uintptr_t(s.Handle), command))
}

func (cudaDriver) Wait(s gpu.Stream) {
	must(C.cuda_wait(C.uintptr_t(s.Context.Handle), C.uintptr_t(s.Handle)))
}

func (cudaDriver) Export(a gpu.Allocation) (h gpu.Handle, ok bool) {
	outcome := C.cuda_export(C.uintptr_t(a.Context.Handle), C.uintptr_t(a.Base), (*C.struct_cuda_ipc_handle)(unsafe.Pointer(&h)))
	return h, outcome.function == nil
}

func (cudaDriver) Import(c gpu.Context, h gpu.Handle) uintptr {
	outcome := C.cuda_import(C.uintptr_t(c.Handle), *(*C.struct_cuda_ipc_handle)(unsafe.Pointer(&h)))
	if outcome.function != nil {
		return 0
	}
	return uintptr(outcome.value)
}

// Unmap ignores a failure, after which the owner's memory is only held for longer.
func (cudaDriver) Unmap(c gpu.Context, base uintptr) {
	C.cuda_unmap(C.uintptr_t(c.Handle), C.uintptr_t(base))
}
