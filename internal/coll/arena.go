package coll

import (
	"math/bits"
	"sync"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

// An arena lends scratch memory to a schedule until reset. It keeps small
// pieces for the next build, and borrows large ones from the process.
type arena struct {
	kept     []byte
	used     int
	borrowed []*[]byte
	typed    []datatype.Buffer // which Base alone may not keep alive
	large    bool              // too much to keep while idle
}

const (
	scratchAlignment = 16
	maxKept          = 16 << 10 // for one piece
	maxPooled        = 64 << 20
)

// pools holds idle memory by the logarithm of its length.
var pools [bits.UintSize]sync.Pool

func (a *arena) bytes(n int) datatype.Buffer {
	room := (n + scratchAlignment - 1) &^ (scratchAlignment - 1)
	a.large = a.large || n > maxKept
	switch {
	case n == 0:
		return nothing
	case n > maxPooled:
		return datatype.BytesOf(make([]byte, n))
	case n > maxKept:
		return datatype.BytesOf(a.borrow(n))
	case room > len(a.kept)-a.used:
		a.kept, a.used = make([]byte, 2*len(a.kept)+room), 0
	}
	a.used += room
	return datatype.BytesOf(a.kept[a.used-room:][:n])
}

func (a *arena) borrow(n int) []byte {
	class := bits.Len(uint(n - 1))
	memory, ok := pools[class].Get().(*[]byte)
	if !ok {
		memory = new(make([]byte, 1<<class))
	}
	a.borrowed = append(a.borrowed, memory)
	return (*memory)[:n]
}

// like returns memory with the type and count of b.
func (a *arena) like(b datatype.Buffer) datatype.Buffer {
	lower, length := b.Type.TrueBounds()
	extent := b.Type.Extent()
	if lower == 0 && length <= extent {
		return datatype.Buffer{Base: a.bytes(b.Count * extent).Base, Count: b.Count, Type: b.Type}
	}
	a.large = a.large || b.Count*max(extent, -extent)+length > maxKept
	scratch := datatype.Scratch(b.Type, b.Count)
	a.typed = append(a.typed, scratch)
	return datatype.Buffer{Base: scratch.Base, Count: b.Count, Type: b.Type}
}

func (a *arena) reset() {
	for i, memory := range a.borrowed {
		pools[bits.Len(uint(len(*memory)-1))].Put(memory)
		a.borrowed[i] = nil
	}
	for _, scratch := range a.typed {
		scratch.FreeScratch()
	}
	clear(a.typed)
	a.borrowed, a.typed, a.used, a.large = a.borrowed[:0], a.typed[:0], 0, false
}
