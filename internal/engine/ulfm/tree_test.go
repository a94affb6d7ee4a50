package ulfm

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
)

func TestTheTreeReachesEachLiveMemberOnceWhoeverIsDead(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		dead, share := map[placement.Endpoint]bool{}, random.Float64()
		tree := tree{group.World(1, 1+random.IntN(200)), func(e placement.Endpoint) bool { return dead[e] }}
		var live []int
		for i, e := range tree.members.All() {
			if random.Float64() < share {
				dead[e] = true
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
