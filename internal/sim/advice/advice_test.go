package advice

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/sim/machine"
)

// stencil has a byte cross each edge of a grid, whose points are shuffled among the ranks.
func stencil(lengths ...int) (t Traffic, ranks int) {
	t, ranks = Traffic{}, 1
	for _, length := range lengths {
		ranks *= length
	}
	rankAt, stride := rand.New(rand.NewPCG(1, 2)).Perm(ranks), 1
	for _, length := range lengths {
		for point := range ranks {
			if point/stride%length < length-1 {
				t.Add(int32(rankAt[point]), int32(rankAt[point+stride]), 1, 1)
			}
		}
		stride *= length
	}
	return t, ranks
}

func wired(nodes, cores int, change func(*machine.Description)) machine.Description {
	d := machine.Flat("test", nodes, cores)
	change(&d)
	return d
}

func torus(cores int, shape ...int) machine.Description {
	return wired(1, cores, func(d *machine.Description) { d.FatTree, d.Torus = nil, &machine.Torus{Shape: shape} })
}

func sites(cores int, nodes ...int) machine.Description {
	return wired(slices.Max(nodes), cores, func(d *machine.Description) { d.Sites = &machine.Sites{Nodes: nodes, Link: d.Link} })
}

func filled(t testing.TB, d machine.Description, ranks int) *machine.Machine {
	m, err := machine.New(d, "", ranks)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAShuffledStencilIsPlacedNearlyAsWellAsCanBe(t *testing.T) {
	tree := wired(1, 4, func(d *machine.Description) { d.FatTree = &machine.FatTree{Down: []int{16, 4}, Up: []int{4}} })
	for name, c := range map[string]struct {
		machine.Description
		grid  []int
		least Load // zero where it is not the point
		slack float64
	}{
		"hosts":         {machine.Flat("test", 16, 16), []int{16, 16}, Load{BetweenNodes: 96}, 1.1},
		"cubes":         {machine.Flat("test", 8, 64), []int{8, 8, 8}, Load{BetweenNodes: 192}, 1},
		"two sites":     {sites(4, 8, 8), []int{8, 8}, Load{BetweenSites: 8, BetweenNodes: 48}, 1},
		"unequal sites": {sites(4, 12, 4), []int{16, 4}, Load{BetweenSites: 4}, 1},
		"fat tree":      {tree, []int{16, 16}, Load{OnLinks: 2 * 32}, 1},
		"torus":         {torus(4, 8, 8), []int{16, 16}, Load{OnLinks: 224}, 1.25},
		"torus of 3":    {torus(1, 8, 8, 8), []int{8, 8, 8}, Load{OnLinks: 1344}, 1.25},
	} {
		traffic, ranks := stencil(c.grid...)
		got := traffic.LoadOn(Place(filled(t, c.Description, ranks), traffic))
		for _, pair := range [][2]float64{{got.BetweenNodes, c.least.BetweenNodes}, {got.BetweenSites, c.least.BetweenSites}, {got.OnLinks, c.least.OnLinks}} {
			if pair[1] > 0 && pair[0] > c.slack*pair[1] {
				t.Errorf("%s: the load is %+v, and could be %+v", name, got, c.least)
			}
		}
	}
}

func TestAdviceKeepsEachNodesLoadAndNeverCostsMore(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 40 {
		d := []machine.Description{machine.Flat("test", 15, 5), torus(5, 3, 5), sites(5, 7, 1, 7)}[random.IntN(3)]
		hosts := random.Perm(75)[:1+random.IntN(75)]
		for rank := range hosts {
			hosts[rank] /= 5
		}
		traffic := Traffic{}
		for range random.IntN(200) {
			traffic.Add(random.Int32N(int32(len(hosts))), random.Int32N(int32(len(hosts))), 1, 1<<random.IntN(30))
		}
		m, err := machine.NewPlaced(d, hosts)
		if err != nil {
			t.Fatal(err)
		}
		g := traffic.graph(len(hosts))
		slices.Sort(hosts)
		if got := slices.Sorted(slices.Values(halve(m, g))); !slices.Equal(got, hosts) {
			t.Fatalf("the hosts %v became %v", hosts, got)
		}
		if advised := Place(m, traffic); cost(advised, g) > cost(m, g) {
			t.Fatalf("the cost rose from %v to %v", cost(m, g), cost(advised, g))
		}
	}
}

func BenchmarkTorus(b *testing.B) {
	traffic, ranks := stencil(128, 128)
	m := filled(b, torus(4, 16, 16, 16), ranks)
	for b.Loop() {
		b.ReportMetric(traffic.LoadOn(Place(m, traffic)).OnLinks/float64(len(traffic)), "hops")
	}
}
