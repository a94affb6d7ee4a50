package placement

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEveryProcessKeepsItsNUMANode(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var blocks []Block
		var want []int
		nodes := make([][]int, 2)
		for range 1 + random.IntN(5) {
			b, node := Block{Processes: 1 + random.IntN(4), RanksPerProcess: 2, Host: random.IntN(2)}, random.IntN(3)-1
			same := slices.Repeat([]int{node}, b.Processes)
			blocks, want, nodes[b.Host] = append(blocks, b), append(want, same...), append(nodes[b.Host], same...)
		}
		m, err := New(1, blocks, []Host{{NUMA: OnNodes(nodes[0]...)}, {NUMA: OnNodes(nodes[1]...)}})
		if err != nil {
			t.Fatal(err)
		}
		for i, node := range want {
			if got := m.NUMANode(m.Process(i)); got != node {
				t.Fatalf("%+v on %v: process %d is on node %d, not %d", blocks, nodes, i, got, node)
			}
		}
	}
}

func TestUsualBindingsHaveShortPatterns(t *testing.T) {
	for name, nodeOf := range map[string]func(int) int{
		"unbound":  func(int) int { return UnknownNode },
		"by core":  func(i int) int { return i / 32 },
		"in turns": func(i int) int { return i % 4 },
	} {
		nodes := make([]int, 125)
		for i := range nodes {
			nodes[i] = nodeOf(i)
		}
		if n := OnNodes(nodes...); len(n.Cycle) > 4 {
			t.Errorf("%s: %+v", name, n)
		}
	}
}
