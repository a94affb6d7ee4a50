//go:build amd64 || arm64

package source

import "unsafe"

// A frame is what Go's frame pointer points to on these machines.
type frame struct {
	outer    *frame
	returnTo PC
}

// framePointer returns that of its caller.
func framePointer() unsafe.Pointer

// Caller returns the innermost call on this goroutine's stack that is not Navette's own.
// It follows frame pointers, which is many times quicker than runtime.Callers. That
// is sound because they are typed, and so move with the stack, and because the
// walk ends before any frame of C.
//
//go:noinline
func Caller() PC {
	for f := (*frame)(framePointer()); f != nil; f = f.outer {
		if inProgram(f.returnTo) {
			return f.returnTo
		}
	}
	return 0
}
