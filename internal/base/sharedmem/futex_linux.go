package sharedmem

import (
	"math"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const futexWait, futexWake = 0, 1

// Sleep blocks the thread while a word of shared memory has a value, until WakeAll. It
// returns false if the time has run out, or a signal has come.
func Sleep(word *atomic.Uint32, value uint32, limit time.Duration) bool {
	timeout := unix.NsecToTimespec(limit.Nanoseconds())
	_, _, errno := unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWait, uintptr(value), uintptr(unsafe.Pointer(&timeout)), 0, 0)
	return errno == 0 || errno == unix.EAGAIN
}

// WakeAll follows a change of a word on which threads of any process may sleep.
func WakeAll(word *atomic.Uint32) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, math.MaxInt32) // sleeps end by themselves too
}
