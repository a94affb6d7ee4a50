package handle

import (
	"errors"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/internal/base/fault"
)

func TestOnlyLiveHandlesAreFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		objects, others := &Table[int]{Kind: Group}, &Table[int]{Kind: Info}
		var issued []abi.Handle
		live := map[abi.Handle]int{}
		for step, action := range rapid.SliceOf(rapid.IntRange(0, 2)).Draw(t, "actions") {
			if action == 0 || len(issued) == 0 {
				h := objects.Add(step)
				issued, live[h] = append(issued, h), step
				others.Add(step)
			} else if h := rapid.SampledFrom(issued).Draw(t, "handle"); objects.Find(h) != nil {
				[]func(abi.Handle){objects.Recycle, objects.Remove}[action-1](rapid.SampledFrom([]abi.Handle{h, h % oneUse}).Draw(t, "form"))
				if objects.Find(h%oneUse) != nil || objects.Find(h%oneUse^vacancy) != nil {
					t.Fatalf("the short form of %#x outlives it", h)
				}
				delete(live, h)
			}
		}
		for _, h := range append(issued, 0, abi.MPI_GROUP_NULL, abi.Handle(rapid.Uint64Min(1<<40).Draw(t, "noise"))) {
			object, err := objects.Get(h)
			want, isLive := live[h]
			if isLive && (err != nil || *object != want || objects.Whole(h%oneUse) != h || objects.Find(h%oneUse) != object) || !isLive && !errors.Is(err, fault.Group) {
				t.Fatalf("%#x (live: %t): %v, %v", h, isLive, object, err)
			}
			if others.Find(h) != nil {
				t.Fatalf("%#x is found among another kind", h)
			}
		}
	})
}

func TestTableGrowsUnderConcurrentUse(t *testing.T) {
	objects := &Table[int]{Kind: Request}
	var threads sync.WaitGroup
	for range 4 {
		threads.Go(func() {
			var mine []abi.Handle
			for i := range 3 * abi.PredefinedSlots {
				mine = append(mine, objects.Add(i))
			}
			for i, h := range mine {
				if object := objects.Find(h); object == nil || *object != i {
					t.Errorf("%#x gives %v, want %d", h, object, i)
					return
				}
				objects.Recycle(h)
			}
		})
	}
	threads.Wait()
}

func TestAHiddenHandleIsFoundOnlyOncePublished(t *testing.T) {
	objects := &Table[int]{Kind: Comm}
	kept, object, publish := objects.ReserveHidden()
	dropped, _, _ := objects.ReserveHidden()
	if objects.Find(kept) != nil || kept == dropped {
		t.Fatalf("%#x is found, or is %#x", kept, dropped)
	}
	publish()
	objects.Remove(dropped)
	next := objects.Add(1)
	if objects.Find(kept) != object || objects.Find(dropped) != nil || uint32(next) != uint32(dropped) {
		t.Errorf("after %#x and the removed %#x comes %#x", kept, dropped, next)
	}
}
