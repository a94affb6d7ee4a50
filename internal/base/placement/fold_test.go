package placement

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

func TestAFoldedMapPlacesEveryProcessAlike(t *testing.T) {
	random, hosts := rand.New(rand.NewPCG(3, 4)), make([]Host, 5)
	for range 500 {
		var blocks []Block
		for range 1 + random.IntN(4) {
			b := Block{Processes: 1 + random.IntN(2), RanksPerProcess: 1 + random.IntN(2), Program: random.IntN(2)}
			lap := random.Perm(len(hosts))[:1+random.IntN(len(hosts))]
			for i := range 1 + random.IntN(12) {
				b.Host = lap[i%len(lap)]
				blocks = append(blocks, b)
			}
		}
		plain, _ := New(1, blocks, hosts)
		folded, err := New(1, Fold(slices.Values(blocks)), hosts)
		if err != nil {
			t.Fatal(err)
		}
		facts := func(m *Map) (all []any) {
			for rank := range m.Ranks() {
				p := m.ProcessOf(rank)
				b := m.BlockOf(p)
				all = append(all, p, b.Host, b.Program, m.PlaceOnHost(p), m.Describe(p))
			}
			for host := range hosts {
				all = append(all, m.ProcessesOn(host), slices.Collect(m.ProcessesOf(host)))
			}
			return all
		}
		if !reflect.DeepEqual(facts(plain), facts(folded)) {
			t.Fatalf("%+v became %+v", blocks, folded.Blocks())
		}
		for place, p := range slices.Collect(folded.ProcessesOf(0)) {
			if plain.HostOf(p) != 0 || plain.PlaceOnHost(p) != place {
				t.Fatalf("%+v has process %d at place %d of host 0", blocks, p.Index, place)
			}
		}
	}
}
