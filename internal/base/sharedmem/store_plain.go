//go:build amd64 && !race

package sharedmem

import (
	"sync/atomic"
	"unsafe"
)

// StoreIsFenced reports whether a store is also ordered before later loads.
const StoreIsFenced = false

// StoreRelease publishes earlier writes, but later loads may pass it. Go's atomic store
// forbids that too, and stalls until the cache line is owned, which is most of the cost of
// a small send. It is sound because amd64 keeps stores in order, and so does the compiler.
func StoreRelease(word *atomic.Uint64, value uint64) { *(*uint64)(unsafe.Pointer(word)) = value }

// Fence orders an earlier StoreRelease before later loads.
func Fence() {
	var word atomic.Uint32
	word.Store(0)
}
