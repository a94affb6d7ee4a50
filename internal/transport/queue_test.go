package transport

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestQueueBehavesLikeASliceInBoundedMemory(t *testing.T) {
	const longest = 40
	random := rand.New(rand.NewPCG(1, 2))
	var q Queue[int]
	var want []int
	for item := 1; item < 20000; item++ {
		switch step := random.IntN(4); {
		case step == 0 && len(want) < longest:
			q.Push(item)
			want = append(want, item)
		case step == 1 && len(want) < longest:
			q.PushAll([]int{item, -item})
			want = append(want, item, -item)
		case step == 2 && len(want) > 0:
			front := *q.Front()
			if peeked, popped := q.Peek(), q.Pop(); front != want[0] || peeked != front || popped != front {
				t.Fatalf("the front is %d, Peek gives %d and Pop %d; want %d", front, peeked, popped, want[0])
			}
			want = want[1:]
		case step == 3:
			n := min(len(want), random.IntN(4))
			q.Drop(n)
			want = want[n:]
		}
		if !slices.Equal(q.All(), want) || q.Len() != len(want) || q.Empty() != (len(want) == 0) || q.Empty() && q.Peek() != 0 {
			t.Fatalf("the queue holds %v, want %v", q.All(), want)
		}
		gone := slices.Concat(q.items[:q.head], q.items[len(q.items):cap(q.items)])
		if cap(q.items) > 8*longest || slices.ContainsFunc(gone, func(item int) bool { return item != 0 }) {
			t.Fatalf("%d items take room for %d, and keep %v alive", len(want), cap(q.items), gone)
		}
	}
}
