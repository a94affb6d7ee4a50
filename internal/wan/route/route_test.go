package route

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
)

// planOf takes the site of each gateway, and links as dialer, listener and cost.
func planOf(sites []int, links ...[3]int) *Plan {
	plan := &Plan{Sites: strings.Split("abcdefgh", "")[:slices.Max(sites)+1]}
	for _, site := range sites {
		plan.Gateways = append(plan.Gateways, Gateway{site, "login"})
	}
	for _, l := range links {
		plan.Links = append(plan.Links, Link{Dialer: l[0], Listener: l[1], Cost: l[2]})
	}
	return plan
}

func TestPathsAreTheCheapestAndUseEveryLink(t *testing.T) {
	for name, test := range map[string]struct {
		plan *Plan
		want string // the links of each path from a to b
	}{
		"one link":            {planOf([]int{0, 1}, [3]int{1, 0, 1}), "[0]"},
		"a dearer link":       {planOf([]int{0, 1}, [3]int{1, 0, 2}, [3]int{1, 0, 1}), "[1]"},
		"1:2":                 {planOf([]int{0, 1, 1}, [3]int{1, 0, 1}, [3]int{2, 0, 1}), "[0][1]"},
		"2:2, disjoint first": {planOf([]int{0, 0, 1, 1}, [3]int{2, 0, 1}, [3]int{2, 1, 1}, [3]int{3, 0, 1}, [3]int{3, 1, 1}), "[0][3][1][2]"},
		"a cheaper way round": {planOf([]int{0, 1, 2}, [3]int{0, 1, 3}, [3]int{0, 2, 1}, [3]int{1, 2, 1}), "[1 2]"},
		"two ways to a third": {planOf([]int{0, 1, 2}, [3]int{0, 2, 1}, [3]int{0, 2, 1}, [3]int{1, 2, 1}), "[0 2][1 2]"},
		"across a third site": {planOf([]int{0, 1, 2, 2}, [3]int{0, 2, 1}, [3]int{2, 3, 1}, [3]int{1, 3, 1}), "[0 1 2]"},
	} {
		got := ""
		for _, path := range test.plan.Paths(0, 1, nil) {
			got += fmt.Sprint(path.Links)
		}
		if err := test.plan.Check(); got != test.want || err != nil {
			t.Errorf("%s: got %s, %v; want %s", name, got, err, test.want)
		}
	}
}

// cheapest tries every walk from a gateway.
func cheapest(p *Plan, path Path, site int, usable func(int) bool) int {
	if p.Gateways[path.Gateways[len(path.Links)]].Site == site {
		return path.Cost
	}
	least := unreached
	for link := range p.Links {
		if longer, ok := p.Follow(path.Gateways[0], append(slices.Clone(path.Links), link)); ok && usable(link) {
			least = min(least, cheapest(p, longer, site, usable))
		}
	}
	return least
}

func TestRandomPlansAgreeWithExhaustiveSearch(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 500 {
		plan := planOf([]int{0, 1, 2, 3, random.IntN(4), random.IntN(4)})
		for range random.IntN(10) {
			ends := random.Perm(len(plan.Gateways))
			plan.Links = append(plan.Links, Link{Dialer: ends[0], Listener: ends[1], Cost: 1 + random.IntN(3)})
		}
		broken := random.IntN(10)
		usable := func(link int) bool { return link != broken }
		want := unreached
		for _, start := range plan.GatewaysOf(0) {
			want = min(want, cheapest(plan, Path{Gateways: []int{start}}, 1, usable))
		}
		paths, back := plan.Paths(0, 1, usable), plan.Paths(1, 0, usable)
		if (len(paths) == 0) != (want == unreached) || len(back) != len(paths) {
			t.Fatalf("%+v has %d paths and %d back, at a cost of %d", plan, len(paths), len(back), want)
		}
		for i, path := range paths {
			followed, _ := plan.Follow(path.Gateways[0], path.Links)
			if path.Cost != want || slices.Contains(path.Links, broken) || !reflect.DeepEqual(followed, path) || !reflect.DeepEqual(back[i].Reversed(), path) {
				t.Fatalf("%+v gives %+v and back %+v; want a cost of %d", plan, path, back[i], want)
			}
		}
	}
}

func TestCheckNamesTheFault(t *testing.T) {
	for want, plan := range map[string]*Plan{
		"1 to 256 sites":             {},
		"does not join two gateways": planOf([]int{0, 1}, [3]int{1, 1, 1}),
		"has the cost 0":             planOf([]int{0, 1}, [3]int{1, 0, 0}),
		`site "a" to site "c"`:       planOf([]int{0, 1, 2}, [3]int{1, 0, 1}),
	} {
		if err := plan.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want %q", err, want)
		}
	}
	plan := planOf([]int{0, 1, 2}, [3]int{1, 0, 1})
	plan.Direct = [][2]int{{2, 0}}
	if apart, ok := errors.AsType[*UnreachableError](plan.Check()); !ok || apart.From != 1 || apart.To != 2 {
		t.Errorf("a direct pair is taken for a way through, or for none: %v", apart)
	}
}

func TestGatewaysOnOneHostHaveDifferentNames(t *testing.T) {
	plan := planOf([]int{0, 1, 1})
	if got, want := plan.Describe(0)+", "+plan.Describe(2), `gateway login of site "a", gateway 2 on login of site "b"`; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
}
