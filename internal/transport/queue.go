package transport

// A Queue is first in, first out, and reuses its memory. The zero value is empty.
type Queue[T any] struct {
	items []T
	head  int
}

// Len returns the number of items.
func (q *Queue[T]) Len() int { return len(q.items) - q.head }

// Empty reports whether there is no item.
func (q *Queue[T]) Empty() bool { return q.head == len(q.items) }

// All returns the items, oldest first. They stay in place until the queue changes.
func (q *Queue[T]) All() []T { return q.items[q.head:] }

// Front returns the place of the oldest item, which must exist.
func (q *Queue[T]) Front() *T { return &q.items[q.head] }

// Peek returns the oldest item, or the zero value if there is none.
func (q *Queue[T]) Peek() (item T) {
	if q.head < len(q.items) {
		item = q.items[q.head]
	}
	return item
}

// Push adds an item.
func (q *Queue[T]) Push(item T) {
	if len(q.items) == cap(q.items) {
		q.compact()
	}
	q.items = append(q.items, item)
}

// PushAll adds items.
func (q *Queue[T]) PushAll(items []T) {
	if len(q.items)+len(items) > cap(q.items) {
		q.compact()
	}
	q.items = append(q.items, items...)
}

// compact moves no more items than have left since it last did.
func (q *Queue[T]) compact() {
	if q.head > len(q.items)/2 {
		kept := copy(q.items, q.All())
		clear(q.items[kept:])
		q.items, q.head = q.items[:kept], 0
	}
}

// Pop removes and returns the oldest item, which must exist.
func (q *Queue[T]) Pop() (item T) {
	item, q.items[q.head] = q.items[q.head], item
	if q.head++; q.head == len(q.items) {
		q.items, q.head = q.items[:0], 0
	}
	return item
}

// Drop removes the n oldest items.
func (q *Queue[T]) Drop(n int) {
	clear(q.All()[:n])
	if q.head += n; q.Empty() {
		q.items, q.head = q.items[:0], 0
	}
}
