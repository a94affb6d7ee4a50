//go:build !linux || !cgo

package source

// Only the C library has callers that are not Go.
func nativePlace(PC) Place { return Place{} }

// DescribeStack returns a line for each frame of a C program's stack, the innermost first.
func DescribeStack([]PC) []string { return nil }
