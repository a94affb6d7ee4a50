package shm

import (
	"reflect"
	"unsafe"
)

// What the C fast path shares with this package. It reads and writes rings, with the host's lock held.

// SharedTypes returns the structs from which C's definitions are generated.
func SharedTypes() []reflect.Type {
	return []reflect.Type{reflect.TypeFor[RingWriter](), reflect.TypeFor[Polled]()}
}

// SharedConstants returns the constants that C needs, by their names there.
func SharedConstants() map[string]int {
	return map[string]int{
		"WAKE_FOR_FRAMES": wakeForFrames, "WAKE_FOR_ROOM": wakeForRoom,
		"LINE_SIZE": lineSize, "CELL_ROOM": cellRoom, "MAX_RINGS": MaxRings,
		"CELLS_PREFETCHED": cellsPrefetched, "BRIEF_PREFETCH": briefPrefetch, "LONGEST_PREFETCH": longestPrefetch,
		"BEHIND_AFTER": behindAfter, "CELLS_FETCHED": cellsFetched,
	}
}

// SharedWithC returns the transport's Polled.
func (t *Transport) SharedWithC() unsafe.Pointer { return unsafe.Pointer(&t.polled) }

// SharedWithC returns the link's RingWriter, which stays in place as rings come and go.
func (w *writer) SharedWithC() unsafe.Pointer { return unsafe.Pointer(&w.RingWriter) }

// WakeReader follows a frame that C has written, if the reader's doorbell word has the bit for frames.
func (w *writer) WakeReader() {
	if w.failure == nil {
		w.peer.wake(wakeForFrames)
	}
}
