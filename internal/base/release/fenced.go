//go:build !amd64 || race

package release

import "sync/atomic"

// Fenced reports whether a store is also ordered before later loads.
const Fenced = true

// Store stores value after all earlier reads and writes.
func Store(word *atomic.Uint64, value uint64) { word.Store(value) }
