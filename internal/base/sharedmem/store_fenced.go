//go:build !amd64 || race

package sharedmem

import "sync/atomic"

// StoreIsFenced reports whether a store is also ordered before later loads.
const StoreIsFenced = true

// Fence orders an earlier StoreRelease before later loads.
func Fence() {}

// StoreRelease stores value after all earlier reads and writes.
func StoreRelease(word *atomic.Uint64, value uint64) { word.Store(value) }
