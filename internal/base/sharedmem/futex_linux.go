package sharedmem

import (
	"math"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

const futexWait, futexWake = 0, 1

// Sleep blocks the thread while a word of shared memory has a value, until WakeAll. It
// returns false if the time has run out.
//
// Each time that Go's monitor thread takes the processor from a sleeper, it goes on to wake some sixty
// times, on cores that other ranks need. So one sleeper keeps its processor, like a goroutine that computes.
func Sleep(word *atomic.Uint32, value uint32, limit time.Duration) bool {
	keeps := preemptible() && !signal.Ignored(unix.SIGURG) && runtime.GOMAXPROCS(0) > 1 && processorKept.CompareAndSwap(false, true)
	if keeps {
		defer processorKept.Store(false)
	}
	for start, left := time.Now(), limit; left > 0; left = limit - time.Since(start) {
		var errno unix.Errno
		if timeout := unix.NsecToTimespec(left.Nanoseconds()); keeps {
			_, _, errno = unix.RawSyscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWait, uintptr(value), uintptr(unsafe.Pointer(&timeout)), 0, 0)
		} else {
			_, _, errno = unix.Syscall6(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWait, uintptr(value), uintptr(unsafe.Pointer(&timeout)), 0, 0)
		}
		if errno != unix.EINTR {
			return errno == 0 || errno == unix.EAGAIN
		}
	}
	return false
}

var processorKept atomic.Bool

// preemptible reports whether the runtime interrupts a thread for its processor. In a C program it sends no signals.
var preemptible = sync.OnceValue(func() bool {
	info, known := debug.ReadBuildInfo()
	return known && !strings.Contains(os.Getenv("GODEBUG"), "asyncpreemptoff=1") &&
		!slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool { return s.Key == "-buildmode" && strings.HasPrefix(s.Value, "c-") })
})

// WakeAll follows a change of a word on which threads of any process may sleep.
func WakeAll(word *atomic.Uint32) {
	_, _, _ = unix.RawSyscall(unix.SYS_FUTEX, uintptr(unsafe.Pointer(word)), futexWake, math.MaxInt32) // sleeps end by themselves too
}
