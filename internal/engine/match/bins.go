package match

import "math/bits"

// bins is a hash table from key to list, chained through the entries. It takes
// a fraction of the time of a Go map here, where most keys are added and deleted once.
//
// An entry is in at most one bin per view. A view is a pattern that is laid
// over the entry's key; view 0 is the key as it is.
type bins[T any] struct {
	buckets []*Entry[T] `c:"shared"` // a power of two
	used    int         `c:"shared"`
	found   **Entry[T]  `c:"opaque"` // by oldest, until the table changes: a removal mostly follows
}

// binLinks make a bin a ring, whose oldest entry also chains to the next bin of the bucket.
type binLinks[T any] struct {
	links[T]
	chain *Entry[T] `c:"shared"`
}

const (
	tagRun      = 8
	minBuckets  = 64
	keptBuckets = 1 << 16 // an empty table larger than this is given back
)

// hash keeps runs of tags side by side, as programs count through them.
func (k Key) hash() uint64 {
	const golden, run = 0x9e3779b97f4a7c15, tagRun
	high, low := bits.Mul64(k.Context^uint64(uint32(k.Source))<<32^uint64(uint32(k.Tag)/run), golden)
	return (high^low>>32)*run + uint64(uint32(k.Tag)%run) + low>>61
}

func (e *Entry[T]) linksIn(view pattern) *binLinks[T] {
	if view == 0 {
		return &e.exact
	}
	return &e.wild[view-1]
}

// find returns the pointer to the oldest entry of a key's bin, or to the nil that ends its bucket.
func (b *bins[T]) find(key Key, view pattern) **Entry[T] {
	at := &b.buckets[int(key.hash())&(len(b.buckets)-1)]
	for *at != nil && (*at).Key.under(view) != key {
		at = &(*at).linksIn(view).chain
	}
	return at
}

// oldest returns the oldest entry of a key's bin, or nil.
func (b *bins[T]) oldest(key Key, view pattern) *Entry[T] {
	b.found = b.find(key, view)
	return *b.found
}

func (b *bins[T]) add(e *Entry[T], view pattern) {
	b.found = nil
	if b.used >= len(b.buckets)/2 {
		b.grow(view)
	}
	if view != 0 && e.wild == nil {
		e.wild = new([patterns - 1]binLinks[T])
	}
	e.binned |= 1 << view
	at, l := b.find(e.Key.under(view), view), e.linksIn(view)
	if oldest := *at; oldest != nil {
		first := oldest.linksIn(view)
		l.previous, l.next = first.previous, oldest
		first.previous.linksIn(view).next, first.previous = e, e
		return
	}
	l.previous, l.next, l.chain, *at = e, e, nil, e
	b.used++
}

func (b *bins[T]) grow(view pattern) {
	old := b.buckets
	b.buckets = make([]*Entry[T], max(minBuckets, 2*len(old)))
	for _, e := range old {
		for e != nil {
			l := e.linksIn(view)
			*b.find(e.Key.under(view), view) = e
			e, l.chain = l.chain, nil
		}
	}
}

func (b *bins[T]) remove(e *Entry[T], view pattern) {
	at, l := b.found, e.linksIn(view)
	if b.found = nil; at == nil || *at != e {
		at = b.find(e.Key.under(view), view)
	}
	if l.next == e {
		*at = l.chain
		if b.used--; b.used == 0 && len(b.buckets) > keptBuckets {
			b.buckets = nil
		}
		return
	}
	next := l.next.linksIn(view)
	l.previous.linksIn(view).next, next.previous = l.next, l.previous
	if *at == e {
		*at, next.chain = l.next, l.chain
	}
}
