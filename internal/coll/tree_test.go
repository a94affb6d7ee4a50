package coll

import (
	"math/bits"
	"slices"
	"testing"
)

func TestBinomialTreeReachesEveryMemberInLogarithmicDepth(t *testing.T) {
	for size := 1; size <= 40; size++ {
		for root := range size {
			reached := 0
			var descend func(above, me, depth int)
			descend = func(above, me, depth int) {
				parent, children := Binomial(size, root, me)
				if reached++; parent != above || depth > bits.Len(uint(size-1)) {
					t.Fatalf("among %d from %d, %d is a child of %d at depth %d, and names the parent %d", size, root, me, above, depth, parent)
				}
				for i, child := range children {
					descend(me, child, depth+i+1)
				}
			}
			if descend(-1, root, 0); reached != size {
				t.Fatalf("the tree from %d reaches %d of %d", root, reached, size)
			}
		}
	}
}

func TestLeavesFindTheParentThatTheirPlansWould(t *testing.T) {
	for _, radix := range []int{2, wideRadix} {
		for _, size := range slices.Concat(rankCounts, []int{wideRadix, wideRadix + 1, wideRadix*wideRadix + 1}) {
			for me := range size {
				g := subgroup{size: size, root: size * 2 / 3, me: me}
				var b subtree
				b.locate(&g, radix)
				if parent, childless := parentOfLeaf(&g, radix); childless != (b.depth == 0) || childless && parent != b.parent {
					t.Fatalf("in %+v with radix %d: parent %d and childless %v, but the subtree has %d and depth %d", g, radix, parent, childless, b.parent, b.depth)
				}
			}
		}
	}
}
