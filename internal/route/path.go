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
func (p *Plan) Paths(from, to int, usable func(link int) bool) (paths []Path) {
	if from > to {
		paths = p.Paths(to, from, usable)
		for i := range paths {
			paths[i] = paths[i].Reversed()
		}
		return paths
	}
	g := p.graph(usable)
	costs := g.costsFrom(from)
	least := g.least(costs, to)
	if least == unreached || from == to {
		return nil
	}
	used := load{make([]int, len(p.Gateways)), make([]int, len(p.Links))}
	for len(paths) < MaxPaths {
		path := g.leastUsed(costs, to, least, used)
		if !slices.ContainsFunc(path.Links, func(link int) bool { return used.links[link] == 0 }) {
			break
		}
		used.add(path)
		paths = append(paths, path)
	}
	return paths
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

// A graph holds the usable links of each gateway.
type graph struct {
	*Plan
	at [][]int
}

func (p *Plan) graph(usable func(link int) bool) graph {
	g := graph{p, make([][]int, len(p.Gateways))}
	for i, l := range p.Links {
		if usable == nil || usable(i) {
			g.at[l.Dialer], g.at[l.Listener] = append(g.at[l.Dialer], i), append(g.at[l.Listener], i)
		}
	}
	return g
}

// costsFrom returns the least cost from a site to each gateway, by Dijkstra's method.
func (g graph) costsFrom(site int) []int {
	costs := slices.Repeat([]int{unreached}, len(g.Gateways))
	frontier := g.GatewaysOf(site)
	for _, gateway := range frontier {
		costs[gateway] = 0
	}
	for len(frontier) > 0 {
		here := slices.MinFunc(frontier, func(a, b int) int { return costs[a] - costs[b] })
		frontier = slices.DeleteFunc(frontier, func(gateway int) bool { return gateway == here })
		for _, link := range g.at[here] {
			next := g.Links[link].Other(here)
			if costs[next] == unreached {
				frontier = append(frontier, next)
			}
			costs[next] = min(costs[next], costs[here]+g.Links[link].Cost)
		}
	}
	return costs
}

func (g graph) least(costs []int, site int) int {
	least := unreached
	for _, gateway := range g.GatewaysOf(site) {
		least = min(least, costs[gateway])
	}
	return least
}

// A load counts the paths over each gateway and link.
type load struct{ gateways, links []int }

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
func (g graph) leastUsed(costs []int, site, least int, used load) Path {
	ends := slices.DeleteFunc(g.GatewaysOf(site), func(gateway int) bool { return costs[gateway] != least })
	back := Path{Cost: least}
	for costs[ends[0]] > 0 {
		best, from, lightest := 0, 0, unreached
		for _, here := range ends {
			for _, link := range g.at[here] {
				before := g.Links[link].Other(here)
				weight := used.links[link]*(2*MaxPaths+1) + used.gateways[here] + used.gateways[before]
				if costs[before] == costs[here]-g.Links[link].Cost && weight < lightest {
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
