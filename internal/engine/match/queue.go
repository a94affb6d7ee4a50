package match

import "iter"

// Entry is a place in a queue. Its owner embeds it, so queueing allocates nothing.
type Entry[T any] struct {
	Key    Key
	Owner  *T
	order  links[T]
	age    uint64
	binned uint8 // a bit per pattern
	inBin  [patterns]links[T]
}

type links[T any] struct{ previous, next *Entry[T] }

type queue[T any] struct {
	oldest, newest *Entry[T]
	length         int
	added          uint64
	bins           bins[T]
}

// Len returns the number of entries.
func (q *queue[T]) Len() int { return q.length }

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
	if e.binned != 0 {
		q.bins.remove(e)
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

// firstUnbinned returns the oldest entry that is binned under no pattern of the
// mask. Such entries are always the newest, so the walk pays for binning them.
func (q *queue[T]) firstUnbinned(mask uint8) (first *Entry[T]) {
	for e := q.newest; e != nil && e.binned&mask == 0; e = e.order.previous {
		first = e
	}
	return first
}
