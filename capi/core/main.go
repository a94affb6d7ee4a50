//go:build linux

// Core is the Go half of libmpi_abi, built with -buildmode=c-shared. The thin
// C library loads it, and every MPI call that needs Go comes through navette_call.
package main

// #include "link.h"
import "C"

import (
	"unsafe"

	"github.com/navette-mpi/navette/capi/internal/bind"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/dispatch"
	_ "github.com/navette-mpi/navette/internal/base/source/native/cxx"
)

//export navette_attach
func navette_attach(state *C.struct_navette_state, fingerprint C.uint32_t) C.int {
	if uint32(fingerprint) != dispatch.Fingerprint^bind.SharedFingerprint() {
		return 0
	}
	p := cProgram{state}
	p.adoptServices()
	p.attachCUDA()
	dispatch.Attach(p)
	return 1
}

//export navette_call
func navette_call(number C.int, words unsafe.Pointer, caller C.uintptr_t) C.int {
	return C.int(dispatch.Dispatch(int(number), (*cmem.Frame)(words), uintptr(caller)))
}

func main() {}
