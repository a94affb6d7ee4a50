package experiment

import (
	"fmt"
	"slices"

	"github.com/navette-mpi/navette/internal/bench/results"
	"github.com/navette-mpi/navette/mpi"
)

// flowThrough streams from the middle of three nodes in a line to a node beside
// them, without and then with a flow between the outer two.
func flowThrough(world *mpi.Comm, o Options) ([]Series, error) {
	choose := func(s nodeMap) []int {
		line := s.line()
		if beside := slices.DeleteFunc(s.nearest(line[1]), func(node int) bool { return slices.Contains(line[:3], node) }); len(beside) > 0 {
			line[3] = beside[0]
		}
		return s.firstRanks(line...)
	}
	return withSubset(world, 4, choose, func(c subset) ([]Series, error) {
		alone, err := c.eachFlow(o, []flow{{1, 3}}, "alone")
		if err != nil {
			return nil, err
		}
		crossed, err := c.eachFlow(o, []flow{{1, 3}, {0, 2}}, "while a flow crosses", "the flow that crosses")
		return append(alone, crossed...), err
	})
}

func congestion(world *mpi.Comm, o Options) ([]Series, error) {
	choose := func(s nodeMap) []int { return s.firstRanks(s.line()...) }
	return withSubset(world, 4, choose, func(c subset) ([]Series, error) {
		nested, err := c.eachFlow(o, []flow{{0, 3}, {1, 2}}, "0→3, with 1→2", "1→2, with 0→3")
		if err != nil {
			return nil, err
		}
		staggered, err := c.eachFlow(o, []flow{{0, 2}, {1, 3}}, "0→2, with 1→3", "1→3, with 0→2")
		return append(nested, staggered...), err
	})
}

// eachFlow streams flows together, and returns the rate of each by size.
func (c subset) eachFlow(o Options, flows []flow, labels ...string) (all []Series, err error) {
	for _, label := range labels {
		all = append(all, Series{Label: label, Axis: bytesAxis, Unit: results.GigabitsPerSecond})
	}
	for _, size := range o.sizes(messageSizes...) {
		seconds, err := c.stream(o, size, flows...)
		if err != nil {
			return nil, err
		}
		for i := range all {
			all[i].Add(size, seconds[i], rateOf(size))
		}
	}
	return all, nil
}

func fan(world *mpi.Comm, o Options) ([]Series, error) {
	const rays = 6
	choose := func(s nodeMap) []int { return s.firstRanks(s.star(rays)...) }
	return withSubset(world, 2, choose, func(c subset) (all []Series, err error) {
		for _, size := range o.sizes(1 << 20) {
			in := Series{Label: fmt.Sprintf("fan-in at %d bytes", size), Axis: "neighbours", Unit: results.GigabitsPerSecond}
			out := Series{Label: fmt.Sprintf("fan-out at %d bytes", size), Axis: in.Axis, Unit: in.Unit}
			var inward, outward []flow
			for neighbor := 1; neighbor < len(c.roles); neighbor++ {
				inward, outward = append(inward, flow{neighbor, 0}), append(outward, flow{0, neighbor})
				if err := c.addTotal(&in, neighbor, o, size, inward...); err != nil {
					return nil, err
				}
				if err := c.addTotal(&out, neighbor, o, size, outward...); err != nil {
					return nil, err
				}
			}
			all = append(all, in, out)
		}
		return all, nil
	})
}
