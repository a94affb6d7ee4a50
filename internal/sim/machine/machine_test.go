package machine

import (
	"errors"
	"math"
	"slices"
	"strings"
	"testing"
)

// describe returns a good description of nodes with two cores, which lacks a network.
func describe(change func(*Description)) Description {
	wire := Wire{Latency: Nanosecond, Bandwidth: 1e9}
	d := Description{Version: Version, Name: "test", Cores: 2, ReceiveOverhead: Nanosecond, Memory: wire, Injection: wire, Link: wire, PacketPayload: 256}
	change(&d)
	return d
}

func build(t testing.TB, mapping string, ranks int, change func(*Description)) *Machine {
	t.Helper()
	m, err := New(describe(change), mapping, ranks)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func withTorus(shape ...int) func(*Description) {
	return func(d *Description) { d.Torus = &Torus{Shape: shape} }
}

func TestAJobGetsTheSmallestPartitionThatHoldsIt(t *testing.T) {
	for ranks, want := range map[int]string{8: "2x2 mesh", 9: "4x2 mesh", 17: "4x4 torus", 32: "4x4 torus"} {
		m := build(t, "", ranks, func(d *Description) {
			d.Torus = &Torus{Shape: []int{4, 4}, Partitions: [][]int{{4, 2}, {2, 2}}, MeshBelow: 16}
		})
		if !strings.Contains(m.String(), want) {
			t.Errorf("%d ranks get %v, want a %s", ranks, m, want)
		}
	}
	if _, err := New(describe(withTorus(4, 4)), "", 33); err == nil || !strings.Contains(err.Error(), "cannot hold 33 ranks") {
		t.Errorf("one rank too many: %v", err)
	}
}

func TestEveryMappingFillsEachNodeOfAFullMachine(t *testing.T) {
	for _, mapping := range []string{"TXY", "TYX", "XTY", "YTX", "XYT", "YXT"} {
		m, ranks := build(t, mapping, 30, withTorus(3, 5)), make([]int, 15)
		for rank := range m.Ranks() {
			ranks[m.NodeOf(rank)]++
		}
		if slices.Min(ranks) != 2 || slices.Max(ranks) != 2 {
			t.Errorf("%s gives the nodes %v ranks", mapping, ranks)
		}
	}
}

func TestPlacesNameEachRanksNodeByItsCoordinates(t *testing.T) {
	places, err := build(t, "YXT", 7, withTorus(3, 2)).Places(1)
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for rank := range places.Ranks() {
		names = append(names, places.Hosts()[places.BlockOf(places.ProcessOf(rank)).Host].Name)
	}
	if got := strings.Join(names, " "); got != "x0y0 x0y1 x1y0 x1y1 x2y0 x2y1 x0y0" {
		t.Error(got)
	}
}

func TestABadValueIsRefusedByItsKey(t *testing.T) {
	for key, change := range map[string]func(*Description){
		"version":               func(d *Description) { d.Version++ },
		"name":                  func(d *Description) { d.Name = "a\nb" },
		"node.cores":            func(d *Description) { d.Cores = 0 },
		"node.receive-overhead": func(d *Description) { d.ReceiveOverhead = 0 },
		"link.bandwidth":        func(d *Description) { d.Link.Bandwidth = math.NaN() },
		"link.packet-overhead":  func(d *Description) { d.PacketOverhead = 257 },
		"torus.shape":           withTorus(1<<16, 1<<16, 1<<16, 1<<16),
		"torus.partitions":      func(d *Description) { d.Torus = &Torus{Shape: []int{4}, Partitions: [][]int{{5}}} },
		"fat-tree.up":           func(d *Description) { d.FatTree = &FatTree{Down: []int{4, 4}} },
		"dragonfly.global-links": func(d *Description) {
			d.Dragonfly = &Dragonfly{Groups: 6, Routers: 2, Nodes: 1, GlobalLinks: 2, Global: d.Link}
		},
	} {
		d := describe(change)
		if bad, is := errors.AsType[*KeyError](d.Check()); !is || bad.Key != key {
			t.Errorf("%s: got %v", key, d.Check())
		}
	}
}

func FuzzDecode(f *testing.F) {
	for _, network := range []func(*Description){withTorus(3, 2), withFatTree, withDragonfly(5)} {
		text, _ := build(f, "", 4, network).Encode()
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		m, err := Decode(text, 4)
		if err != nil {
			return
		}
		text, _ = m.Encode()
		if again, err := Decode(text, 4); err != nil || again.String() != m.String() || !slices.Equal(again.nodeOf, m.nodeOf) {
			t.Errorf("%v came back as %v, %v", m, again, err)
		}
		if route := m.Route(nil, 0, m.Nodes()-1); len(route) > 0 && (slices.Min(route) < 0 || int(slices.Max(route)) >= m.Links()) {
			t.Errorf("%v has the route %v, and %d links", m, route, m.Links())
		}
	})
}

func twoSites() Description {
	d := Flat("two", 1, 2)
	d.FatTree, d.Torus, d.Sites = nil, &Torus{Shape: []int{4}}, &Sites{Nodes: []int{3, 2}, Link: d.Link}
	return d
}

func TestRanksSkipTheNodesThatASmallSiteLacks(t *testing.T) {
	m, err := New(twoSites(), "CXT", 10)
	if want := []int{0, 3, 1, 4, 2, 0, 3, 1, 4, 2}; err != nil || !slices.Equal(m.Placement(), want) {
		t.Fatalf("got %v, %v", m, err)
	}
	var kinds []LinkKind
	for _, link := range m.Route(nil, m.NodeOf(4), m.NodeOf(3)) {
		kinds = append(kinds, m.KindOf(link))
	}
	if !slices.Equal(kinds, []LinkKind{Local, Local, BetweenSites, Local}) {
		t.Errorf("the way from the last node of one site to that of the other is %v", kinds)
	}
	if places, _ := m.Places(1); places.BlockOf(places.ProcessOf(3)).Site != 1 {
		t.Error("rank 3 is not at the second site")
	}
}

func TestAPlacementReachesTheJobOrIsRefused(t *testing.T) {
	hosts := []int{4, 0, 4, 2}
	m, _ := NewPlaced(twoSites(), hosts)
	text, _ := m.Encode()
	if m, err := Decode(text, len(hosts)); err != nil || !slices.Equal(m.Placement(), hosts) {
		t.Errorf("got %v, %v", m, err)
	}
	for cause, hosts := range map[string][]int{"has nodes 0 to 4": {5}, "rank 2 is one too many for node 1": {1, 1, 1}} {
		if _, err := NewPlaced(twoSites(), hosts); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %s", err, cause)
		}
	}
}
