package route

import (
	"math"
	"slices"
)

// MaxPaths is the most paths that a pair of sites uses at once.
const MaxPaths = 8

// A Path leads from a gateway of one site to a gateway of another.
type Path struct {
	Gateways []int // one more than Links
	Links    []int
	Cost     int
}

// Reversed returns the way back.
func (p Path) Reversed() Path {
	back := Path{slices.Clone(p.Gateways), slices.Clone(p.Links), p.Cost}
	slices.Reverse(back.Gateways)
	slices.Reverse(back.Links)
	return back
}

// Paths returns paths of the least cost between two different sites, over the
// links that are usable; nil means all. Each path adds a link to those before
// it. Both directions get the same paths, reversed. Direct pairs play no part.
func (p *Plan) Paths(from, to int, usable func(link int) bool) []Path {
	return p.Router(usable).Paths(from, to)
}

// A Router answers for many pairs of sites, and does the work for each site once.
type Router struct {
	graph
	trees map[int]tree
}

// Router returns a router over the links that are usable now; nil means all.
func (p *Plan) Router(usable func(link int) bool) Router {
	return Router{p.graph(usable), map[int]tree{}}
}

// Paths is as for a Plan.
func (r Router) Paths(from, to int) (paths []Path) {
	if from > to {
		paths = r.Paths(to, from)
		for i := range paths {
			paths[i] = paths[i].Reversed()
		}
		return paths
	}
	t, known := r.trees[from]
	if !known {
		t = r.treeFrom(from)
		r.trees[from] = t
	}
	least := unreached
	for _, gateway := range r.of[to] {
		least = min(least, t.costs[gateway])
	}
	if least == unreached || from == to {
		return nil
	}
	used := load{map[int]int{}, map[int]int{}}
	for len(paths) < MaxPaths {
		path := r.leastUsed(t, to, least, used)
		if !slices.ContainsFunc(path.Links, func(link int) bool { return used.links[link] == 0 }) {
			break
		}
		used.add(path)
		paths = append(paths, path)
	}
	return paths
}

// Joined returns a test of whether usable links, or all if that is nil, lead from one site to another.
func (p *Plan) Joined(usable func(link int) bool) func(a, b int) bool {
	g, island := p.graph(usable), make([]int, len(p.Gateways)) // numbered from 1
	for start := range island {
		for next := []int{start}; len(next) > 0; {
			here := next[len(next)-1]
			if next = next[:len(next)-1]; island[here] != 0 {
				continue
			}
			island[here] = start + 1
			for _, link := range g.at[here] {
				next = append(next, p.Links[link].Other(here))
			}
		}
	}
	return func(a, b int) bool {
		return slices.ContainsFunc(g.of[a], func(x int) bool {
			return slices.ContainsFunc(g.of[b], func(y int) bool { return island[x] == island[y] })
		})
	}
}

// Follow returns the path that starts at a gateway and takes the given links,
// and whether there is one that meets no gateway twice.
func (p *Plan) Follow(start int, links []int) (Path, bool) {
	if !within(start, p.Gateways) || len(links) == 0 {
		return Path{}, false
	}
	path := Path{Gateways: []int{start}, Links: links}
	for i, link := range links {
		here := path.Gateways[i]
		if !within(link, p.Links) || !p.Links[link].Touches(here) || slices.Contains(path.Gateways, p.Links[link].Other(here)) {
			return Path{}, false
		}
		path.Gateways = append(path.Gateways, p.Links[link].Other(here))
		path.Cost += p.Links[link].Cost
	}
	return path, true
}

const unreached = math.MaxInt

// A graph holds the usable links of each gateway, and the gateways of each site.
type graph struct {
	*Plan
	at, of   [][]int
	cheapest int // the least cost of a link
}

func (p *Plan) graph(usable func(link int) bool) graph {
	g := graph{p, make([][]int, len(p.Gateways)), make([][]int, len(p.Sites)), MaxCost}
	for i, gateway := range p.Gateways {
		g.of[gateway.Site] = append(g.of[gateway.Site], i)
	}
	for i, l := range p.Links {
		if usable == nil || usable(i) {
			g.cheapest = min(g.cheapest, l.Cost)
			g.at[l.Dialer], g.at[l.Listener] = append(g.at[l.Dialer], i), append(g.at[l.Listener], i)
		}
	}
	return g
}

// A tree has, for each gateway, the least cost from one site and the last links of the paths that cost so much.
type tree struct {
	costs []int
	last  [][]int
}

// treeFrom follows Dijkstra's method. It stops once no link can matter, which
// is after one step where all sites are linked to all.
func (g graph) treeFrom(site int) tree {
	t := tree{slices.Repeat([]int{unreached}, len(g.Gateways)), make([][]int, len(g.Gateways))}
	frontier := slices.Clone(g.of[site])
	for _, gateway := range frontier {
		t.costs[gateway] = 0
	}
	for len(frontier) > 0 {
		here := slices.MinFunc(frontier, func(a, b int) int { return t.costs[a] - t.costs[b] })
		if t.costs[here]+g.cheapest > slices.Max(t.costs) {
			break
		}
		frontier = slices.DeleteFunc(frontier, func(gateway int) bool { return gateway == here })
		for _, link := range g.at[here] {
			next, cost := g.Links[link].Other(here), t.costs[here]+g.Links[link].Cost
			if t.costs[next] == unreached {
				frontier = append(frontier, next)
			}
			if cost < t.costs[next] {
				t.costs[next], t.last[next] = cost, t.last[next][:0]
			}
			if cost == t.costs[next] {
				t.last[next] = append(t.last[next], link)
			}
		}
	}
	for _, links := range t.last {
		slices.Sort(links)
	}
	return t
}

// A load counts the paths over each gateway and link.
type load struct{ gateways, links map[int]int }

func (l load) add(path Path) {
	for _, gateway := range path.Gateways {
		l.gateways[gateway]++
	}
	for _, link := range path.Links {
		l.links[link]++
	}
}

// leastUsed walks back from a site along links that lie on a cheapest path,
// each time by the one that has the fewest paths, and then whose ends have.
func (g graph) leastUsed(t tree, site, least int, used load) Path {
	ends := slices.DeleteFunc(slices.Clone(g.of[site]), func(gateway int) bool { return t.costs[gateway] != least })
	back := Path{Cost: least}
	for t.costs[ends[0]] > 0 {
		best, from, lightest := 0, 0, unreached
		for _, here := range ends {
			for _, link := range t.last[here] {
				before := g.Links[link].Other(here)
				weight := used.links[link]*(2*MaxPaths+1) + used.gateways[here] + used.gateways[before]
				if weight < lightest {
					best, from, lightest = link, here, weight
				}
			}
		}
		back.Gateways, back.Links = append(back.Gateways, from), append(back.Links, best)
		ends = []int{g.Links[best].Other(from)}
	}
	back.Gateways = append(back.Gateways, ends[0])
	return back.Reversed()
}
