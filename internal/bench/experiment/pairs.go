package experiment

import (
	"fmt"
	"maps"
	"slices"

	"github.com/navette-mpi/navette/mpi"
)

const bytesAxis = "bytes"

var messageSizes = []int{16, 256, 1 << 10, 4 << 10, 16 << 10, 64 << 10, 1 << 20}

// pointToPoint pairs rank 0 with a rank of the next node and one of its own, where there are such.
func pointToPoint(world *mpi.Comm, o Options) ([]Series, error) {
	choose := func(s survey) []int {
		ranks := []int{0}
		if around := s.nearest(0); around != nil {
			ranks = s.firstRanks(0, around[0])
		}
		return append(ranks, s.nodes[0][1:min(2, len(s.nodes[0]))]...)
	}
	return withCast(world, 1, choose, func(c cast) (all []Series, err error) {
		for partner := 1; partner < len(c.roles); partner++ {
			where := "between nodes"
			if c.hops(0, partner) == 0 {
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

func (c cast) pairSeries(o Options, partner int, where string) (all []Series, err error) {
	for _, buffer := range []string{"reused", "fresh"} {
		latency := Series{Label: fmt.Sprintf("latency %s, %s buffer", where, buffer), Axis: bytesAxis, Unit: Microseconds}
		for _, size := range o.sizes(append([]int{0}, messageSizes...)...) {
			seconds, err := c.pingPong(o, 0, partner, size, buffer == "fresh")
			if err != nil {
				return nil, err
			}
			latency.add(size, seconds, microseconds)
		}
		all = append(all, latency)
	}
	bandwidth := Series{Label: "bandwidth " + where, Axis: bytesAxis, Unit: GigabitsPerSecond}
	for _, size := range o.sizes(messageSizes...) {
		if err := c.addTotal(&bandwidth, size, o, size, flow{0, partner}); err != nil {
			return nil, err
		}
	}
	return append(all, bandwidth), nil
}

// hops pairs rank 0 with nodes at distances that about double, up to the farthest.
func hops(world *mpi.Comm, o Options) ([]Series, error) {
	choose := func(s survey) []int {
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
	return withCast(world, 2, choose, func(c cast) ([]Series, error) {
		all := []Series{{Label: "latency of an empty message", Axis: "hops", Unit: Microseconds}}
		for partner := 1; partner < len(c.roles); partner++ {
			seconds, err := c.pingPong(o, 0, partner, 0, false)
			if err != nil {
				return nil, err
			}
			all[0].add(c.hops(0, partner), seconds, microseconds)
		}
		for _, size := range o.sizes(1 << 20) {
			bandwidth := Series{Label: fmt.Sprintf("bandwidth at %d bytes", size), Axis: "hops", Unit: GigabitsPerSecond}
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

// multiStream casts the two ends of each pair in turn.
func multiStream(world *mpi.Comm, o Options) ([]Series, error) {
	const most = 4
	choose := func(s survey) (ranks []int) {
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
	return withCast(world, 1, choose, func(c cast) (all []Series, err error) {
		var flows []flow
		for pair := range len(c.roles) / 2 {
			flows = append(flows, flow{2 * pair, 2*pair + 1})
			series := Series{Label: fmt.Sprintf("pairs: %d", pair+1), Axis: bytesAxis, Unit: GigabitsPerSecond}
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
