package advice

import (
	"cmp"
	"math"
	"slices"

	"github.com/navette-mpi/navette/internal/sim/machine"
)

// A region is some ranks, and the nodes of as many cores for them.
type region struct {
	ranks  []int32
	nodes  []int
	centre []float64 // by axis
}

// A halving knows the region of every rank, so that one which is cut can lean towards its neighbours.
type halving struct {
	*machine.Machine
	traffic  *graph
	shape    []int
	strides  []int
	regionOf []*region
	index    []int32 // of each rank in its region
}

// halve returns the host of each rank.
func halve(m *machine.Machine, traffic *graph) []int {
	h := &halving{Machine: m, traffic: traffic, shape: m.Shape(), regionOf: make([]*region, m.Ranks()), index: make([]int32, m.Ranks())}
	stride := 1
	for _, length := range h.shape {
		h.strides, stride = append(h.strides, stride), stride*length
	}
	nodes, hosts := make([]int, m.Ranks()), make([]int, m.Ranks())
	for rank := range nodes {
		nodes[rank] = m.NodeOf(rank)
	}
	whole := h.newRegion(nodes)
	for rank := range nodes {
		h.assign(int32(rank), whole)
	}
	for queue := []*region{whole}; len(queue) > 0; queue = queue[1:] {
		r := queue[0]
		if axis := h.axisToCut(r); axis >= 0 {
			queue = append(queue, h.cut(r, axis)...)
			continue
		}
		for _, rank := range r.ranks {
			hosts[rank] = m.HostOf(r.nodes[0])
		}
	}
	return hosts
}

func (h *halving) coordinate(node, axis int) int { return node / h.strides[axis] % h.shape[axis] }

func (h *halving) newRegion(nodes []int) *region {
	r := &region{nodes: nodes, centre: make([]float64, len(h.shape))}
	for axis := range h.shape {
		for _, node := range nodes {
			r.centre[axis] += float64(h.coordinate(node, axis))
		}
		r.centre[axis] /= float64(len(nodes))
	}
	return r
}

func (h *halving) assign(rank int32, r *region) {
	h.regionOf[rank], h.index[rank], r.ranks = r, int32(len(r.ranks)), append(r.ranks, rank)
}

// isLine reports whether distance along an axis counts. Along any other, places are merely the same or not.
func (h *halving) isLine(axis int) bool { return h.Torus != nil && axis < len(h.Torus.Shape) }

// axisToCut returns the highest level at which the nodes differ, or the longest side of a piece of torus; or -1 for one node.
func (h *halving) axisToCut(r *region) int {
	best, longest := -1, 0
	for axis, length := range slices.Backward(h.shape) {
		low, high := length, 0
		for _, node := range r.nodes {
			low, high = min(low, h.coordinate(node, axis)), max(high, h.coordinate(node, axis))
		}
		if high > low && !h.isLine(axis) {
			return axis
		}
		if high-low > longest {
			best, longest = axis, high-low
		}
	}
	return best
}

func (h *halving) cut(r *region, axis int) []*region {
	slices.SortStableFunc(r.nodes, func(a, b int) int { return cmp.Compare(h.coordinate(a, axis), h.coordinate(b, axis)) })
	at, n := 0, len(r.nodes)
	for i := 1; i < n; i++ {
		if h.coordinate(r.nodes[i-1], axis) != h.coordinate(r.nodes[i], axis) && min(i, n-i) > min(at, n-at) {
			at = i
		}
	}
	halves := []*region{h.newRegion(r.nodes[:at]), h.newRegion(r.nodes[at:])}
	for i, side := range h.graphOf(r, halves, axis).bisect(at) {
		h.assign(r.ranks[i], halves[side])
	}
	return halves
}

// graphOf returns the traffic within a region. On a line, that to ranks outside draws a rank to the
// nearer half. It ignores that a torus wraps: both halves would often be as near, and the grid would twist.
func (h *halving) graphOf(r *region, halves []*region, axis int) *graph {
	g := newGraph(len(r.ranks))
	low, high := halves[0].centre[axis], halves[1].centre[axis]
	for i, rank := range r.ranks {
		for _, e := range h.traffic.edges[rank] {
			if other := h.regionOf[e.to]; other == r {
				g.edges[i] = append(g.edges[i], edge{h.index[e.to], e.weight})
			} else if at := other.centre[axis]; h.isLine(axis) && h.SiteOf(other.nodes[0]) == h.SiteOf(r.nodes[0]) {
				g.lean[i] += e.weight * (math.Abs(at-low) - math.Abs(at-high)) / (high - low)
			}
		}
	}
	return g
}
