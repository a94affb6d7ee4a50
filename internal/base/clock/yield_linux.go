package clock

import "syscall"

// YieldProcessor lets any other thread that wants this core have it.
func YieldProcessor() {
	_, _, _ = syscall.RawSyscall(syscall.SYS_SCHED_YIELD, 0, 0, 0) // it cannot fail
}
