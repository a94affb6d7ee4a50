//go:build !amd64

package sharedmem

// PrefetchForWrite is a hint, which this architecture does without.
func PrefetchForWrite(*byte, int) {}

// Prefetch is another.
func Prefetch(*byte) {}
