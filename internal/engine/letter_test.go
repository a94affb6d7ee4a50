package engine

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
)

func FuzzLetter(f *testing.F) {
	f.Add((&letter{ballotLetter, 7, 1, 2, 3, vote{5, group.World(1, 9), group.Single(4)}}).encode())
	f.Add(make([]byte, letterHead-1))
	f.Fuzz(func(t *testing.T, data []byte) {
		l, err := parseLetter(data)
		if err != nil {
			return
		}
		again, err := parseLetter(l.encode())
		if err != nil || !slices.Equal(again.encode(), l.encode()) || !slices.Equal(l.encode()[:letterHead-8], data[:letterHead-8]) {
			t.Errorf("%+v came back as %+v, %v", l, again, err)
		}
	})
}

func TestTheTreeReachesEachLiveMemberOnceWhoeverIsDead(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		tree, share := memberTree{new(Process), group.World(1, 1+random.IntN(200))}, random.Float64()
		tree.process.dead = map[placement.Endpoint]*Death{}
		var live []int
		for i, e := range tree.members.All() {
			if random.Float64() < share {
				tree.process.dead[e] = &Death{certain: true}
			} else {
				live = append(live, i)
			}
		}
		reached := slices.DeleteFunc(slices.Clone(live), func(i int) bool { return tree.parent(i) != noParent })
		roots := len(reached)
		for next := 0; next < len(reached) && next <= len(live); next++ {
			for _, child := range tree.children(reached[next]) {
				if reached = append(reached, child); tree.parent(child) != reached[next] {
					t.Fatalf("seed %d: %d is a child of %d, but has the parent %d", seed, child, reached[next], tree.parent(child))
				}
			}
		}
		if slices.Sort(reached); roots > 1 || !slices.Equal(reached, live) {
			t.Fatalf("seed %d: %d roots reach %v, want %v", seed, roots, reached, live)
		}
	}
}
