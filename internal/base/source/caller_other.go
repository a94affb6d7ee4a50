//go:build !amd64 && !arm64

package source

import "runtime"

// Caller returns the innermost call on this goroutine's stack that is not Navette's own.
func Caller() PC {
	var stack [16]uintptr
	for _, pc := range stack[:runtime.Callers(2, stack[:])] {
		if inProgram(PC(pc)) {
			return PC(pc)
		}
	}
	return 0
}
