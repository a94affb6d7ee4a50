//go:build linux

// Core is the Go half of libmpi_abi, built with -buildmode=c-shared. The thin
// C library loads it, and every MPI call that needs Go comes through navette_call.
package main

// #include "link.h"
import "C"

import (
	"unsafe"

	"github.com/navette-mpi/navette/capi/internal/bind"
	_ "github.com/navette-mpi/navette/internal/base/source/native/cxx"
)

//export navette_attach
func navette_attach(state *C.struct_navette_state, fingerprint C.uint32_t) C.int {
	if fingerprint != bind.Fingerprint {
		return 0
	}
	p := program{state}
	p.adoptServices()
	bind.Attach(p)
	return 1
}

//export navette_call
func navette_call(number C.int, words unsafe.Pointer, caller C.uintptr_t) C.int {
	return C.int(bind.Dispatch(int(number), (*bind.Frame)(words), uintptr(caller)))
}

func main() {}
