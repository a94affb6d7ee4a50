package codec

import (
	"math/bits"
	"slices"
)

// A numbering gives blocks their numbers. It is a table with open addressing, since
// a map of blocks would take most of the time of encoding a tree.
type numbering struct {
	blocks []block
	slots  []int // a number plus 1, or 0; at most half are taken
}

// slot returns that of b, or the free one for it.
func (t *numbering) slot(b block) *int {
	const golden = 0x9e3779b97f4a7c15
	i, _ := bits.Mul64((uint64(b.start())+uint64(b.n)<<32)*golden, uint64(len(t.slots)))
	for t.slots[i] != 0 && t.blocks[t.slots[i]-1] != b {
		i = (i + 1) & uint64(len(t.slots)-1)
	}
	return &t.slots[i]
}

// numberOf returns -1 for a block that has not been added.
func (t *numbering) numberOf(b block) int {
	if len(t.blocks) == 0 {
		return -1
	}
	return *t.slot(b) - 1
}

func (t *numbering) add(b block) {
	if 2*len(t.blocks) >= len(t.slots) {
		size := max(16, 4*len(t.slots))
		t.slots = slices.Grow(t.slots[:0], size)[:size]
		clear(t.slots)
		for number, known := range t.blocks {
			*t.slot(known) = number + 1
		}
	}
	t.blocks = append(t.blocks, b)
	*t.slot(b) = len(t.blocks)
}
