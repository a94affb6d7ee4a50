package bind

import (
	"errors"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/navette-mpi/navette/internal/base/fault"
)

func TestOnlyLiveHandlesAreFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		objects, others := &table[int]{kind: groupKind}, &table[int]{kind: infoKind}
		var issued []handle
		live := map[handle]int{}
		for step, action := range rapid.SliceOf(rapid.IntRange(0, 2)).Draw(t, "actions") {
			if action == 0 || len(issued) == 0 {
				h := objects.add(step)
				issued, live[h] = append(issued, h), step
				others.add(step)
			} else if h := rapid.SampledFrom(issued).Draw(t, "handle"); objects.find(h) != nil {
				[]func(handle){objects.recycle, objects.remove}[action-1](rapid.SampledFrom([]handle{h, h % oneUse}).Draw(t, "form"))
				if objects.find(h%oneUse) != nil || objects.find(h%oneUse^vacancy) != nil {
					t.Fatalf("the short form of %#x outlives it", h)
				}
				delete(live, h)
			}
		}
		for _, h := range append(issued, 0, MPI_GROUP_NULL, handle(rapid.Uint64Min(1<<40).Draw(t, "noise"))) {
			object, err := objects.get(h)
			want, isLive := live[h]
			if isLive && (err != nil || *object != want || objects.whole(h%oneUse) != h || objects.find(h%oneUse) != object) || !isLive && !errors.Is(err, fault.Group) {
				t.Fatalf("%#x (live: %t): %v, %v", h, isLive, object, err)
			}
			if others.find(h) != nil {
				t.Fatalf("%#x is found among another kind", h)
			}
		}
	})
}

func TestTableGrowsUnderConcurrentUse(t *testing.T) {
	objects := &table[int]{kind: requestKind}
	var threads sync.WaitGroup
	for range 4 {
		threads.Go(func() {
			var mine []handle
			for i := range 3 * predefinedSlots {
				mine = append(mine, objects.add(i))
			}
			for i, h := range mine {
				if object := objects.find(h); object == nil || *object != i {
					t.Errorf("%#x gives %v, want %d", h, object, i)
					return
				}
				objects.recycle(h)
			}
		})
	}
	threads.Wait()
}
