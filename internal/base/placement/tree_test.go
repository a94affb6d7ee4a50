package placement

import "testing"

func TestEveryNodeButTheRootIsTheChildOfItsParent(t *testing.T) {
	for size := 1; size < 100; size++ {
		next := 1
		for node := range size {
			for child, end := TreeChildren(node, size); child < end; child, next = child+1, next+1 {
				if child != next || TreeParent(child) != node {
					t.Fatalf("among %d, node %d has the child %d, whose parent is %d", size, node, child, TreeParent(child))
				}
			}
		}
		if next != size {
			t.Errorf("the tree reaches %d of %d nodes", next, size)
		}
	}
	if first, end := TreeChildren(MaxRanks-1, MaxRanks); first != end {
		t.Errorf("the last node of the largest job has the children %d to %d", first, end)
	}
}
