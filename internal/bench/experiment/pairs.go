package experiment

import (
	"fmt"
	"maps"
	"slices"

	"github.com/navette-mpi/navette/internal/bench/results"
	"github.com/navette-mpi/navette/mpi"
)

const bytesAxis, ranksAxis = "bytes", "ranks"

var messageSizes = []int{16, 256, 1 << 10, 4 << 10, 16 << 10, 64 << 10, 1 << 20}

// pointToPoint pairs rank 0 with a rank of its own node, the next node and another site, where there are such.
func pointToPoint(world *mpi.Comm, o Options) ([]Series, error) {
	choose := func(s nodeMap) []int {
		ranks := slices.Clone(s.nodes[0][:min(2, len(s.nodes[0]))])
		if around := s.nearest(0); around != nil {
			ranks = append(ranks, s.nodes[around[0]][0])
		}
		away := slices.IndexFunc(s.nodes, func(node []int) bool { return !sameSite(world, 0, node[0]) })
		if away >= 0 && sameSite(world, 0, ranks[len(ranks)-1]) {
			ranks = append(ranks, s.nodes[away][0])
		}
		return ranks
	}
	return withSubset(world, 1, choose, func(c subset) (all []Series, err error) {
		for partner := 1; partner < len(c.roles); partner++ {
			where := "between nodes"
			if !sameSite(c.Comm, c.roles[0], c.roles[partner]) {
				where = "between sites"
			} else if c.hops(0, partner) == 0 {
				where = "within a node"
			}
			series, err := c.pairSeries(o, partner, where)
			if err != nil {
				return nil, err
			}
			all = append(all, series...)
		}
		return all, nil
	})
}

func (c subset) pairSeries(o Options, partner int, where string) ([]Series, error) {
	reused, fresh := timesBy(bytesAxis, "latency "+where+", reused buffer"), timesBy(bytesAxis, "latency "+where+", fresh buffer")
	for _, size := range o.sizes(append([]int{0}, messageSizes...)...) {
		if err := c.addLatency(&reused, size, o, partner, c.plain(make([]byte, size))); err != nil {
			return nil, err
		}
		if err := c.addLatency(&fresh, size, o, partner, c.fresh(size)); err != nil {
			return nil, err
		}
	}
	bandwidth := Series{Label: "bandwidth " + where, Axis: bytesAxis, Unit: results.GigabitsPerSecond}
	for _, size := range o.sizes(messageSizes...) {
		if err := c.addTotal(&bandwidth, size, o, size, flow{0, partner}); err != nil {
			return nil, err
		}
	}
	return []Series{reused, fresh, bandwidth}, nil
}

// hops pairs rank 0 with nodes at distances that about double, up to the farthest.
func hops(world *mpi.Comm, o Options) ([]Series, error) {
	choose := func(s nodeMap) []int {
		at := map[int]int{}
		for node := len(s.nodes) - 1; node > 0; node-- {
			at[s.hops(0, node)] = node
		}
		nodes, next := []int{0}, 0
		distances := slices.Sorted(maps.Keys(at))
		for i, distance := range distances {
			if distance >= next || i == len(distances)-1 {
				nodes, next = append(nodes, at[distance]), 2*distance
			}
		}
		return s.firstRanks(nodes...)
	}
	return withSubset(world, 2, choose, func(c subset) ([]Series, error) {
		all := []Series{timesBy("hops", "latency of an empty message")}
		for partner := 1; partner < len(c.roles); partner++ {
			if err := c.addLatency(&all[0], c.hops(0, partner), o, partner, c.plain(nil)); err != nil {
				return nil, err
			}
		}
		for _, size := range o.sizes(1 << 20) {
			bandwidth := Series{Label: fmt.Sprintf("bandwidth at %d bytes", size), Axis: "hops", Unit: results.GigabitsPerSecond}
			for partner := 1; partner < len(c.roles); partner++ {
				if err := c.addTotal(&bandwidth, c.hops(0, partner), o, size, flow{0, partner}); err != nil {
					return nil, err
				}
			}
			all = append(all, bandwidth)
		}
		return all, nil
	})
}

// multiStream chooses the two ends of each pair in turn.
func multiStream(world *mpi.Comm, o Options) ([]Series, error) {
	const most = 4
	choose := func(s nodeMap) (ranks []int) {
		here, there := s.nodes[0], []int(nil)
		if around := s.nearest(0); around != nil {
			there = s.nodes[around[0]]
		} else {
			here, there = here[:len(here)/2], here[len(here)/2:]
		}
		for i := range min(len(here), len(there), most) {
			ranks = append(ranks, here[i], there[i])
		}
		return ranks
	}
	return withSubset(world, 1, choose, func(c subset) (all []Series, err error) {
		var flows []flow
		for pair := range len(c.roles) / 2 {
			flows = append(flows, flow{2 * pair, 2*pair + 1})
			series := Series{Label: fmt.Sprintf("pairs: %d", pair+1), Axis: bytesAxis, Unit: results.GigabitsPerSecond}
			for _, size := range o.sizes(16, 64, 128, 256, 512, 1<<10, 4<<10, 64<<10, 1<<20) {
				if err := c.addTotal(&series, size, o, size, flows...); err != nil {
					return nil, err
				}
			}
			all = append(all, series)
		}
		return all, nil
	})
}
