//go:build linux

package main

// #include "callbacks.h"
import "C"

import (
	"runtime"
	"unsafe"

	"github.com/navette-mpi/navette/capi/internal/program"
)

func (cProgram) Call(function uintptr, arguments ...uintptr) int {
	var all C.struct_arguments
	for i, argument := range arguments {
		all.words[i] = C.word(argument)
	}
	return int(C.call_back(C.word(function), all))
}

func (cProgram) CopyAttribute(function, object uintptr, keyval int, state, value uintptr) (uintptr, bool, int) {
	result := C.copy_attribute(C.word(function), C.word(object), C.int(keyval), C.word(state), C.word(value))
	return uintptr(result.value), result.keep != 0, int(result.code)
}

func (cProgram) Reduce(function uintptr, in, inout unsafe.Pointer, count int, large bool, datatype uintptr) {
	C.reduce(C.word(function), C.word(uintptr(in)), C.word(uintptr(inout)), C.MPI_Count(count), C.bool(large), C.word(datatype))
	runtime.KeepAlive(in) // either may be scratch memory on Go's heap
	runtime.KeepAlive(inout)
}

func (cProgram) FileExtent(function, datatype, state uintptr) (extent, code int) {
	result := C.file_extent(C.word(function), C.word(datatype), C.word(state))
	return int(result.bytes), int(result.code)
}

func (cProgram) NotifyPeruse(function, handle uintptr, s program.PeruseSpec, param uintptr) int {
	return int(C.notify_peruse(C.word(function), C.word(handle), C.word(s.ID), C.word(s.Comm), C.word(s.Buffer), C.int(s.Count),
		C.word(s.Datatype), C.int(s.Peer), C.int(s.Tag), C.int(s.Operation), C.word(param)))
}
