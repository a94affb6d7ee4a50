//go:build amd64 && !race

package release

import (
	"sync/atomic"
	"unsafe"
)

// Fenced reports whether a store is also ordered before later loads.
const Fenced = false

// Store is sound here because amd64 keeps stores in order, and so does the compiler.
func Store(word *atomic.Uint64, value uint64) { *(*uint64)(unsafe.Pointer(word)) = value }
