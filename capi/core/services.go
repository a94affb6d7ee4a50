//go:build linux

package main

/*
#include "link.h"

struct navette_services navette_services;

static bool in_call(void) { return navette_services.in_call(); }
static struct navette_entry last_entry(void) { return navette_services.last_entry(); }
static int stack(uintptr_t *returns, int room) { return navette_services.stack(returns, room); }
static void sleep_on(uint32_t *woken) { navette_services.sleep(woken); }
static void call_at_exit(void) { navette_services.call_at_exit(); }
static void show_access(uintptr_t address, uintptr_t bytes, bool writes) { navette_services.show_access(address, bytes, writes); }
*/
import "C"

import (
	"sync/atomic"
	"syscall"
	"unsafe"

	"github.com/navette-mpi/navette/internal/base/source"
)

func (p cProgram) adoptServices() { C.navette_services = p.state.services }

func (cProgram) InCall() bool { return bool(C.in_call()) }

func (cProgram) LastEntry() (number int, caller uintptr) {
	entry := C.last_entry()
	return int(entry.call), uintptr(entry.caller)
}

func (cProgram) Stack() []source.PC {
	returns := make([]source.PC, 64)
	return returns[:C.stack((*C.uintptr_t)(unsafe.Pointer(&returns[0])), C.int(len(returns)))]
}

func (cProgram) Sleep(woken *atomic.Uint32) { C.sleep_on((*C.uint32_t)(unsafe.Pointer(woken))) }

func (cProgram) Wake(woken *atomic.Uint32) {
	const wakePrivate = 1 | 128
	_, _, _ = syscall.RawSyscall(syscall.SYS_FUTEX, uintptr(unsafe.Pointer(woken)), wakePrivate, 1) // a good address cannot fail
}

func (cProgram) CallAtExit() { C.call_at_exit() }

func (p cProgram) ChecksMemory() bool { return p.state.services.show_access != nil }

func (cProgram) ShowAccess(address uintptr, bytes int, writes bool) {
	C.show_access(C.uintptr_t(address), C.uintptr_t(bytes), C.bool(writes))
}
