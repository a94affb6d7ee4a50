package hang

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func setOf(ranks ...int) (s rankSet) {
	for _, rank := range ranks {
		s.add(rank)
	}
	return s
}

func TestRanksAreNamedBriefly(t *testing.T) {
	for want, ranks := range map[string][]int{
		"rank 3":           {3, 3},
		"ranks 0-3,9":      {0, 1, 2, 3, 9},
		"ranks 0,2,4":      {0, 2, 4},
		"ranks 1,5,...,17": {1, 5, 9, 13, 17},
		"ranks 0,7-9":      {0, 7, 8, 9},
		"ranks 0-1,3-4,6-7,9-10,12-13,15-16 and 3 more": {0, 1, 3, 4, 6, 7, 9, 10, 12, 13, 15, 16, 18, 19, 21},
	} {
		if got := setOf(ranks...).String(); got != want {
			t.Errorf("%v: got %q, want %q", ranks, got, want)
		}
	}
}

func TestTheRunsThatAreShownAreTheFirstRanks(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 500 {
		ranks := random.Perm(40)[:1+random.IntN(40)]
		slices.Sort(ranks)
		s := setOf(ranks...)
		var shown []int
		for _, r := range s.runs[:min(len(s.runs), shownRuns)] {
			for i := range r.count {
				shown = append(shown, r.first+i*r.step)
			}
		}
		if s.count != len(ranks) || !slices.Equal(shown, ranks[:len(shown)]) || len(s.runs) <= shownRuns && len(shown) < len(ranks) {
			t.Fatalf("%v became %v", ranks, s)
		}
	}
}
