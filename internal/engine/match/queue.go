package match

import (
	"iter"
	"math/bits"

	"github.com/navette-mpi/navette/internal/base/prefetch"
)

// Entry is a place in a queue. Its owner embeds it, so queueing allocates nothing.
type Entry[T any] struct {
	Key    Key                        `c:"shared"`
	Owner  *T                         `c:"opaque"`
	binned uint8                      `c:"shared"` // a bit per view
	order  links[T]                   `c:"shared"`
	exact  binLinks[T]                `c:"shared"`
	age    uint64                     `c:"shared"`
	wild   *[patterns - 1]binLinks[T] `c:"shared"` // made when first needed
}

type links[T any] struct {
	previous, next *Entry[T] `c:"shared"`
}

type queue[T any] struct {
	oldest, newest *Entry[T]          `c:"shared"`
	length         int                `c:"shared"`
	added          uint64             `c:"shared"`
	bins           *[patterns]bins[T] `c:"shared"` // by view; made when first needed
}

// Len returns the number of entries.
func (q *queue[T]) Len() int { return q.length }

// Oldest returns the owner of the oldest entry, or nil.
func (q *queue[T]) Oldest() *T {
	if q.oldest == nil {
		return nil
	}
	return q.oldest.Owner
}

// Prefetch starts to load the entries at both ends.
func (q *queue[T]) Prefetch() {
	prefetch.Of(q.oldest)
	prefetch.Of(q.newest)
}

// Add queues e as the newest entry. Its Key and Owner must be set.
func (q *queue[T]) Add(e *Entry[T]) {
	e.order = links[T]{previous: q.newest}
	e.age = q.added
	q.added++
	q.length++
	if q.newest == nil {
		q.oldest = e
	} else {
		q.newest.order.next = e
	}
	q.newest = e
}

// Remove takes out an entry of this queue.
func (q *queue[T]) Remove(e *Entry[T]) {
	previous, next := e.order.previous, e.order.next
	if previous == nil {
		q.oldest = next
	} else {
		previous.order.next = next
	}
	if next == nil {
		q.newest = previous
	} else {
		next.order.previous = previous
	}
	q.length--
	for ; e.binned != 0; e.binned &= e.binned - 1 {
		view := pattern(bits.TrailingZeros8(e.binned)) % patterns
		q.bins[view].remove(e, view)
	}
}

// All yields the owners from oldest to newest. The one yielded may be removed.
func (q *queue[T]) All() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for e := q.oldest; e != nil; {
			next := e.order.next
			if !yield(e.Owner) {
				return
			}
			e = next
		}
	}
}

// bin brings the bins of a view up to date. They must lack an entry; those that they lack are always the newest.
// It returns a bit for each pattern among their keys.
func (q *queue[T]) bin(view pattern) (seen uint8) {
	if q.bins == nil {
		q.bins = new([patterns]bins[T])
	}
	first := q.oldest
	if first.binned&(1<<view) != 0 {
		for first = q.newest; first.order.previous.binned&(1<<view) == 0; {
			first = first.order.previous
		}
	}
	for e := first; e != nil; e = e.order.next {
		q.bins[view].add(e, view)
		seen |= 1 << e.Key.pattern()
	}
	return seen
}
