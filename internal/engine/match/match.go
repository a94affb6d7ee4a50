// Package match pairs messages with receives in the standard's order, at a cost
// that does not depend on how many are queued.
//
// A queue is a list from oldest to newest. Short queues, and traffic that is
// taken in order, need nothing more. Otherwise entries are also put in bins,
// one per key, each oldest first. Binning is lazy, and happens at most once per
// entry and pattern of wildcards.
package match

import "math/bits"

// Wildcards, numbered as in the standard's ABI.
const (
	AnySource = -1
	AnyTag    = -2
)

// scanLimit is the longest queue that is searched faster than it is binned.
const scanLimit = 16

// Key is the envelope of a message, or what a receive asks for.
type Key struct {
	Context     uint64 `c:"shared"`
	Source, Tag int32  `c:"shared"`
}

// A pattern says which fields of a key are wildcards.
type pattern uint8

const (
	anySource pattern = 1 << iota
	anyTag
	patterns = 4
)

func (k Key) pattern() (p pattern) {
	if k.Source == AnySource {
		p |= anySource
	}
	if k.Tag == AnyTag {
		p |= anyTag
	}
	return p
}

func (k Key) under(p pattern) Key {
	if p&anySource != 0 {
		k.Source = AnySource
	}
	if p&anyTag != 0 {
		k.Tag = AnyTag
	}
	return k
}

// Accepts reports whether a receive with key k matches a message.
func (k Key) Accepts(message Key) bool {
	return (k.Tag == message.Tag || k.Tag == AnyTag) &&
		(k.Source == message.Source || k.Source == AnySource) &&
		k.Context == message.Context
}

// Acceptors returns the keys of all receives that accept a message with key k.
func (k Key) Acceptors() [patterns]Key {
	return [...]Key{k, k.under(anySource), k.under(anyTag), k.under(anySource | anyTag)}
}

// Posted holds receives, whose keys may have wildcards. The zero value is empty.
type Posted[T any] struct {
	queue[T] `c:"shared"`
	used     uint8 `c:"shared"` // the patterns binned since the queue was last empty
}

// Take removes and returns the oldest receive that accepts a message, or nil.
func (q *Posted[T]) Take(message Key) *T {
	e := q.oldest
	if e != nil && !e.Key.Accepts(message) {
		e = q.search(message)
	}
	if e == nil {
		return nil
	}
	q.Remove(e)
	return e.Owner
}

// Find is Take, but leaves the receive queued.
func (q *Posted[T]) Find(message Key) *T {
	if e := q.search(message); e != nil {
		return e.Owner
	}
	return nil
}

func (q *Posted[T]) search(message Key) (oldest *Entry[T]) {
	if q.length <= scanLimit {
		e := q.oldest
		for e != nil && !e.Key.Accepts(message) {
			e = e.order.next
		}
		return e
	}
	if q.oldest.binned == 0 {
		q.used = 0
	}
	if q.newest.binned == 0 {
		q.used |= q.bin(0)
	}
	for used := q.used; used != 0; used &= used - 1 {
		key := message.under(pattern(bits.TrailingZeros8(used)))
		if e := q.bins[0].oldest(key, 0); e != nil && (oldest == nil || e.age < oldest.age) {
			oldest = e
		}
	}
	return oldest
}

// Unexpected holds messages, whose keys have no wildcards. The zero value is empty.
type Unexpected[T any] struct {
	queue[T] `c:"shared"`
}

// Find returns the oldest message that a receive accepts, or nil, and leaves it queued.
func (q *Unexpected[T]) Find(receive Key) *T {
	e := q.oldest
	if e != nil && !receive.Accepts(e.Key) {
		e = q.search(receive)
	}
	if e == nil {
		return nil
	}
	return e.Owner
}

func (q *Unexpected[T]) search(receive Key) *Entry[T] {
	if q.length <= scanLimit {
		e := q.oldest
		for e != nil && !receive.Accepts(e.Key) {
			e = e.order.next
		}
		return e
	}
	view := receive.pattern()
	if q.newest.binned&(1<<view) == 0 {
		q.bin(view)
	}
	return q.bins[view].oldest(receive, view)
}

// SharedConstants returns the numbers that the C twin of this package, capi/fast/match.h, needs.
func SharedConstants() map[string]int {
	return map[string]int{"SCAN_LIMIT": scanLimit, "PATTERN_ANY_SOURCE": int(anySource), "PATTERN_ANY_TAG": int(anyTag), "TAG_RUN": tagRun}
}
