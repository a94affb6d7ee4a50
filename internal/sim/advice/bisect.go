package advice

import (
	"math"
	"math/rand/v2"
	"slices"
)

// A graph has each edge at both of its ends.
type graph struct {
	edges [][]edge
	size  []int     // how many ranks a vertex stands for
	lean  []float64 // what it costs a vertex to be on side 0, beyond side 1
}

type edge struct {
	to     int32
	weight float64
}

func newGraph(vertices int) *graph {
	return &graph{make([][]edge, vertices), slices.Repeat([]int{1}, vertices), make([]float64, vertices)}
}

// bisect returns the side of each vertex, with so many on side 0 and light edges between the sides.
// It merges neighbours until the graph is small, cuts that, and improves the cut on the way back.
func (g *graph) bisect(first int) []uint8 {
	const mostTrials, effort = 8, 1 << 16
	work := len(g.edges)
	for _, edges := range g.edges {
		work += len(edges)
	}
	trials := min(1+effort/work, mostTrials)
	if len(g.edges) <= smallGraph {
		trials = 1
	}
	return g.bestOf(trials, func(trial int) []uint8 {
		if trial == 0 { // the order of ranks tends to follow the program's grid
			return g.bisectByLevels(first, nil)
		}
		return g.bisectByLevels(first, rand.New(rand.NewPCG(uint64(trial), 0)))
	})
}

const smallGraph = 16

func (g *graph) bisectByLevels(first int, random *rand.Rand) []uint8 {
	if n := len(g.edges); n > smallGraph {
		if coarse, merged := g.coarsen(random); len(coarse.edges) < n-n/8 {
			coarseSides, sides := coarse.bisectByLevels(first, random), make([]uint8, n)
			for v := range sides {
				sides[v] = coarseSides[merged[v]]
			}
			return g.refine(sides, first)
		}
	}
	const mostSeeds = 8
	seeds := min(len(g.edges), mostSeeds)
	return g.bestOf(seeds, func(seed int) []uint8 {
		sides := slices.Repeat([]uint8{1}, len(g.edges))
		sides[seed*len(sides)/seeds] = 0
		return g.refine(sides, first)
	})
}

func (g *graph) bestOf(trials int, try func(trial int) []uint8) (best []uint8) {
	lowest := math.Inf(1)
	for trial := range trials {
		sides, cost := try(trial), 0.0
		for v, edges := range g.edges {
			if sides[v] == 0 {
				cost += g.lean[v]
				for _, e := range edges {
					cost += float64(sides[e.to]) * e.weight
				}
			}
		}
		if cost < lowest {
			best, lowest = sides, cost
		}
	}
	return best
}

// coarsen merges each vertex with the free neighbour of its heaviest edge, and says into which.
func (g *graph) coarsen(random *rand.Rand) (coarse *graph, merged []int32) {
	order := make([]int32, len(g.edges))
	for v := range order {
		order[v] = int32(v)
	}
	if random != nil {
		random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
	}
	merged = slices.Repeat([]int32{-1}, len(order))
	var pairs [][]int32
	for _, v := range order {
		if merged[v] >= 0 {
			continue
		}
		heaviest := edge{to: v}
		for _, e := range g.edges[v] {
			if merged[e.to] < 0 && e.weight > heaviest.weight {
				heaviest = e
			}
		}
		merged[v], merged[heaviest.to] = int32(len(pairs)), int32(len(pairs))
		pairs = append(pairs, slices.Compact([]int32{v, heaviest.to}))
	}
	return g.contract(pairs, merged), merged
}

func (g *graph) contract(pairs [][]int32, merged []int32) *graph {
	coarse, place := newGraph(len(pairs)), make([]int, len(pairs)) // of an edge in the list at hand, if it is there
	for c, pair := range pairs {
		var edges []edge
		coarse.size[c] = 0
		for _, v := range pair {
			coarse.size[c], coarse.lean[c] = coarse.size[c]+g.size[v], coarse.lean[c]+g.lean[v]
			for _, e := range g.edges[v] {
				switch to := merged[e.to]; {
				case int(to) == c:
				case place[to] < len(edges) && edges[place[to]].to == to:
					edges[place[to]].weight += e.weight
				default:
					place[to], edges = len(edges), append(edges, edge{to, e.weight})
				}
			}
		}
		coarse.edges[c] = edges
	}
	return coarse
}
