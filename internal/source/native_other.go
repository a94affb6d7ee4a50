//go:build !linux || !cgo

package source

// Only the C library has callers that are not Go.
func nativePlace(uint64) Place { return Place{} }
