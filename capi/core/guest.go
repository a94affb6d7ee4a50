//go:build linux

package main

// #cgo LDFLAGS: -Wl,--wrap=x_cgo_sigaction -lm -lrt
// void navette_runtime_started(void);
import "C"

import (
	"os"
	"syscall"
	"unsafe"

	_ "github.com/navette-mpi/navette/internal/base/resource/footprint"
)

// Packages are initialized on the runtime's first thread.
func init() {
	C.navette_runtime_started()
	if os.Getenv("GOTRACEBACK") == "" && os.Getenv("GODEBUG") == "" {
		runtimeWrite = writeBriefly
	}
}

//go:linkname runtimeWrite runtime.overrideWrite
var runtimeWrite func(fd uintptr, data unsafe.Pointer, n int32) int32

const dyingWords = "navette: the MPI library has failed; GOTRACEBACK=all shows where: "

var dying struct{ begun, ended bool }

// writeBriefly keeps the first line of the runtime's last words, and drops its
// dump of goroutines. It runs where a stack cannot grow.
//
//go:nosplit
func writeBriefly(fd uintptr, data unsafe.Pointer, n int32) int32 {
	if fd != uintptr(syscall.Stderr) {
		return write(fd, data, n)
	}
	if !dying.begun {
		dying.begun = true
		write(fd, unsafe.Pointer(unsafe.StringData(dyingWords)), int32(len(dyingWords)))
	}
	if !dying.ended && n > 0 {
		dying.ended = *(*byte)(unsafe.Add(data, n-1)) == '\n'
		write(fd, data, n)
	}
	return n
}

//go:nosplit
func write(fd uintptr, data unsafe.Pointer, n int32) int32 {
	written, _, errno := syscall.RawSyscall(syscall.SYS_WRITE, fd, uintptr(data), uintptr(n))
	if errno != 0 {
		return -int32(errno)
	}
	return int32(written)
}
