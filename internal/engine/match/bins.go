package match

import "math/bits"

// bins is a hash table from key to list, with linear probing. It takes a third
// of the time of a Go map here, where most keys are added and deleted once.
type bins[T any] struct {
	slots []bin[T] // a power of two, at most half full
	used  int
}

// A bin is free when it has no entries.
type bin[T any] struct {
	key            Key
	oldest, newest *Entry[T]
}

const (
	minSlots  = 64
	keptSlots = 1 << 15 // an empty table larger than this is given back
)

func (k Key) hash() uint64 {
	const golden = 0x9e3779b97f4a7c15
	high, low := bits.Mul64(k.Context^uint64(uint32(k.Source))<<32^uint64(uint32(k.Tag)), golden)
	return high ^ low>>32
}

// slot returns the index of the key's bin, or of the free slot where it belongs.
func (b *bins[T]) slot(key Key) int {
	mask := len(b.slots) - 1
	i := int(key.hash()) & mask
	for b.slots[i].oldest != nil && b.slots[i].key != key {
		i = (i + 1) & mask
	}
	return i
}

func (b *bins[T]) first(key Key) *Entry[T] { return b.slots[b.slot(key)].oldest }

func (b *bins[T]) add(e *Entry[T], p pattern) {
	if 2*b.used >= len(b.slots) {
		b.grow()
	}
	key := e.Key.under(p)
	s := &b.slots[b.slot(key)]
	e.binned |= 1 << p
	e.inBin[p] = links[T]{previous: s.newest}
	if s.oldest == nil {
		s.key, s.oldest = key, e
		b.used++
	} else {
		s.newest.inBin[p].next = e
	}
	s.newest = e
}

func (b *bins[T]) grow() {
	old := b.slots
	b.slots = make([]bin[T], max(minSlots, 2*len(old)))
	for _, s := range old {
		if s.oldest != nil {
			b.slots[b.slot(s.key)] = s
		}
	}
}

// remove takes e out of all its bins.
func (b *bins[T]) remove(e *Entry[T]) {
	for ; e.binned != 0; e.binned &= e.binned - 1 {
		p := pattern(bits.TrailingZeros8(e.binned))
		i := b.slot(e.Key.under(p))
		s, l := &b.slots[i], e.inBin[p]
		if l.previous == nil {
			s.oldest = l.next
		} else {
			l.previous.inBin[p].next = l.next
		}
		if l.next == nil {
			s.newest = l.previous
		} else {
			l.next.inBin[p].previous = l.previous
		}
		if s.oldest == nil {
			b.free(i)
		}
	}
}

// free closes the gap at a slot, so that probing needs no tombstones.
func (b *bins[T]) free(gap int) {
	mask := len(b.slots) - 1
	for i := (gap + 1) & mask; b.slots[i].oldest != nil; i = (i + 1) & mask {
		if home := int(b.slots[i].key.hash()); (i-home)&mask >= (i-gap)&mask {
			b.slots[gap], b.slots[i] = b.slots[i], bin[T]{}
			gap = i
		}
	}
	if b.used--; b.used == 0 && len(b.slots) > keptSlots {
		b.slots = nil
	}
}
