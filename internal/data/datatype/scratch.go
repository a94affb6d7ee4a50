package datatype

import (
	"math"
	"unsafe"
)

// mostWaste is how much more than its data scratch may take before it is scattered.
// Addresses on both the stack and the heap span terabytes.
const mostWaste = 32 << 20

// Scratch returns zeroed memory for count instances of t, which lasts while the result is reachable.
func Scratch(t *Type, count int) Buffer {
	const align, farthest = 16, min(1<<37, math.MaxInt/2) // a larger displacement is an address
	b := Buffer{Count: count, Type: t}
	if b.Size() == 0 {
		return b
	}
	low, high := b.Span()
	covered := interval{low, high}
	// Base must point into the allocation to keep it alive, and so must every Sub.
	// Where displacements are addresses that is out of reach; Base then points
	// far from the heap, and a private copy of the type holds the memory.
	near := abs(t.data.low) <= farthest
	if near {
		reach := (count - 1) * t.extent
		covered = covered.hull(interval{min(reach, 0), max(reach, 0) + 1})
	}
	if covered.length()-b.Size() > mostWaste {
		if scattered, ok := b.scatteredScratch(covered.length() / 2); ok {
			return scattered
		}
	}
	covered.low &^= align - 1
	memory := make([]byte, roundUp(covered.length(), align))
	b.Base = unsafe.Add(unsafe.Pointer(&memory[0]), -covered.low)
	if !near {
		b.Type, _ = Dup(t) // cannot overflow, as t did not
		b.Type.scratch = memory
	}
	return b
}

// FreeScratch gives back at once what the collector would be slow to, of memory from Scratch.
func (b Buffer) FreeScratch() {
	if memory, scattered := b.Type.scratch.(interface{ free() }); scattered {
		memory.free()
	}
}
