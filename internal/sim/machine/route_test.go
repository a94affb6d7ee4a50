package machine

import (
	"slices"
	"testing"
)

func withFatTree(d *Description) { d.FatTree = &FatTree{Down: []int{4, 3, 2}, Up: []int{4, 3}} }

func withDragonfly(groups int) func(*Description) {
	return func(d *Description) {
		d.Dragonfly = &Dragonfly{Groups: groups, Routers: 2, Nodes: 2, GlobalLinks: 2, Global: d.Link}
	}
}

// load returns how many routes take each link, if each node sends to those that pick accepts.
func load(m *Machine, pick func(from, to int) bool) []int {
	routes := make([]int, m.Links())
	for from := range m.Nodes() {
		for to := range m.Nodes() {
			if pick(from, to) {
				for _, link := range m.Route(nil, from, to) {
					routes[link]++
				}
			}
		}
	}
	return routes
}

func everyPair(int, int) bool { return true }

func TestATorusRouteIsAShortestWalkToItsGoal(t *testing.T) {
	shape, strides := []int{4, 3, 5}, []int{1, 4, 12}
	for _, wraps := range []bool{true, false} {
		network := &torus{shape, wraps}
		for pair := range 60 * 60 {
			from, to, shortest := pair/60, pair%60, 0
			for axis, length := range shape {
				apart := from/strides[axis]%length - to/strides[axis]%length
				if apart = max(apart, -apart); wraps {
					apart = min(apart, length-apart)
				}
				shortest += apart
			}
			at, route := from, network.route(nil, from, to)
			for _, link := range route {
				node, axis, step := int(link)/6, link/2%3, 1-2*int(link%2)
				if node != at {
					t.Fatalf("%v: the route %v from %d jumps", network, route, from)
				}
				digit := at / strides[axis] % shape[axis]
				at += ((digit+step+shape[axis])%shape[axis] - digit) * strides[axis]
			}
			if at != to || len(route) != shortest {
				t.Fatalf("%v: the route from %d to %d ends at %d after %d hops, of %d needed", network, from, to, at, len(route), shortest)
			}
		}
	}
}

func TestAllToAllLoadsTheLinksOfATorusEvenly(t *testing.T) {
	if routes := load(build(t, "", 1, withTorus(8, 8)), everyPair); slices.Min(routes) != slices.Max(routes) {
		t.Errorf("from %d to %d routes a link", slices.Min(routes), slices.Max(routes))
	}
}

func TestAFullFatTreeCarriesEveryShiftWithoutContention(t *testing.T) {
	m := build(t, "", 1, withFatTree)
	for shift := 1; shift < m.Nodes(); shift++ {
		if most := slices.Max(load(m, func(from, to int) bool { return to == (from+shift)%m.Nodes() })); most != 1 {
			t.Errorf("a shift by %d puts %d routes on a link", shift, most)
		}
	}
}

func TestADragonflyRouteCrossesOneGlobalLinkAndAllAreUsedEvenly(t *testing.T) {
	for _, groups := range []int{3, 5} { // with two links between groups, and with one
		m := build(t, "", 1, withDragonfly(groups))
		for pair := range m.Nodes() * m.Nodes() {
			from, to := pair/m.Nodes(), pair%m.Nodes()
			route := m.Route(nil, from, to)
			local := slices.DeleteFunc(slices.Clone(route), func(link int32) bool { return m.KindOf(link) == Global })
			if global := len(route) - len(local); global > 1 || (global == 0) != (from/4 == to/4) || len(local) > 1+global {
				t.Fatalf("%d groups: the route from %d to %d is %v", groups, from, to, route)
			}
		}
		if global := load(m, everyPair)[m.Dragonfly.localLinks():]; slices.Min(global) != slices.Max(global) {
			t.Errorf("%d groups: the global links carry %v routes", groups, global)
		}
	}
}
