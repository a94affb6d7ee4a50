package model

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/internal/sim/modelfile"
)

func TestRoutesAreShortAndUseNoLinkTwice(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for name, diameter := range map[string]int{"bgp": 12, "fat-tree": 5, "dragonfly": 4} {
		m, longest := preset(t, name, "", 2048), 0
		for range 20000 {
			from, to := random.IntN(m.Nodes()), random.IntN(m.Nodes())
			links := slices.Sorted(slices.Values(m.Route(nil, from, to)))
			if n := len(links); n > 0 && (links[0] < 0 || int(links[n-1]) >= m.Links() || len(slices.Compact(links)) < n) {
				t.Fatalf("%s: the route from %d to %d is %v", name, from, to, m.Route(nil, from, to))
			}
			longest = max(longest, m.Hops(from, to))
		}
		if longest != diameter {
			t.Errorf("%s: the longest route has %d hops, want %d", name, longest, diameter)
		}
	}
}

func TestAMappingNamesTheFastestAxisFirst(t *testing.T) {
	for mapping, want := range map[string][2]int{"": {0, 1}, "xyzt": {1, 4}, "TZYX": {0, 64}, "ZYXT": {64, 256}} {
		m := preset(t, "bgp", mapping, 2048)
		if got := [2]int{m.NodeOf(1), m.NodeOf(4)}; got != want {
			t.Errorf("%q puts ranks 1 and 4 on nodes %v, want %v", mapping, got, want)
		}
	}
}

func TestABadMappingIsRefusedWithItsCause(t *testing.T) {
	d, _ := modelfile.Load("bgp")
	for mapping, want := range map[string]string{"XYZ": "lacks T", "TXXYZ": "repeats X", "TXYW": "unknown axis 'W'", "T,X,Y,Z": "unknown axis ','"} {
		if _, err := machine.New(d, mapping, 8); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", mapping, err, want)
		}
	}
}
