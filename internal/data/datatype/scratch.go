package datatype

import (
	"math"
	"unsafe"
)

// mostWaste returns how much more than size bytes of data their scratch may take before it is
// scattered, which costs system calls and a walk over the data's runs. Displacements that
// are addresses span anything from bytes to terabytes, as the program happens to be loaded.
func mostWaste(size int) int {
	const least, perByte, most = 256 << 10, 1 << 10, 32 << 20
	return least + min(size, most/perByte)*perByte
}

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
	if covered.length()-b.Size() > mostWaste(b.Size()) {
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
