package shm

// fifo is a queue that reuses its memory.
type fifo[T any] struct {
	items []T
	head  int
}

func (q *fifo[T]) empty() bool { return q.head == len(q.items) }
func (q *fifo[T]) front() *T   { return &q.items[q.head] }

func (q *fifo[T]) push(items ...T) {
	if q.head > len(q.items)/2 && len(q.items)+len(items) > cap(q.items) {
		kept := copy(q.items, q.items[q.head:])
		clear(q.items[kept:])
		q.items, q.head = q.items[:kept], 0
	}
	q.items = append(q.items, items...)
}

func (q *fifo[T]) pop(n int) {
	clear(q.items[q.head : q.head+n])
	if q.head += n; q.empty() {
		q.items, q.head = q.items[:0], 0
	}
}
