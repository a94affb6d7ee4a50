package advice

import (
	"container/heap"
	"math"
	"slices"
)

// refine improves a bisection in the manner of Fiduccia and Mattheyses, and brings side 0 to
// within less than the largest vertex of the given size.
func (g *graph) refine(sides []uint8, first int) []uint8 {
	const mostPasses = 8
	for range mostPasses {
		if !newPass(g, sides, first).run() {
			break
		}
	}
	return sides
}

// A pass moves each vertex at most once, always the best of the side that is too large,
// and then goes back to the best balanced state that it has seen.
type pass struct {
	*graph
	sides  []uint8
	gain   []float64 // of moving each vertex
	moved  []bool
	queues [2]queue
	excess int // of side 0
}

func newPass(g *graph, sides []uint8, first int) *pass {
	p := &pass{graph: g, sides: sides, gain: make([]float64, len(sides)), moved: make([]bool, len(sides)), excess: -first}
	for side := range p.queues {
		p.queues[side] = queue{gain: p.gain, place: make([]int32, len(sides))}
	}
	for v, side := range sides {
		if p.gain[v] = -g.lean[v]; side == 0 {
			p.gain[v], p.excess = g.lean[v], p.excess+g.size[v]
		}
		for _, e := range g.edges[v] {
			p.gain[v] += e.weight * sign(sides[e.to] != side)
		}
		p.queues[side].Push(int32(v))
	}
	heap.Init(&p.queues[0])
	heap.Init(&p.queues[1])
	return p
}

func sign(positive bool) float64 {
	if positive {
		return 1
	}
	return -1
}

// run reports whether it has changed anything.
func (p *pass) run() bool {
	const patience = 128 // moves that gain nothing
	largest := slices.Max(p.size)
	var moves []int32
	gained, best, kept := 0.0, math.Inf(-1), 0
	for {
		if max(p.excess, -p.excess) < largest && gained > best {
			best, kept = gained, len(moves)
		}
		q := &p.queues[p.sideToLeave()]
		if q.Len() == 0 || !math.IsInf(best, -1) && len(moves) > kept+patience {
			break
		}
		v := heap.Pop(q).(int32)
		gained, moves = gained+p.gain[v], append(moves, v)
		p.move(v)
	}
	for _, v := range moves[kept:] {
		p.sides[v] ^= 1
	}
	return kept > 0
}

func (p *pass) sideToLeave() int {
	if p.excess > 0 || p.excess == 0 && p.queues[0].top() >= p.queues[1].top() {
		return 0
	}
	return 1
}

func (p *pass) move(v int32) {
	p.sides[v], p.moved[v] = p.sides[v]^1, true
	p.excess += p.size[v] * (1 - 2*int(p.sides[v]))
	for _, e := range p.edges[v] {
		if side := p.sides[e.to]; !p.moved[e.to] {
			p.gain[e.to] += 2 * e.weight * sign(side != p.sides[v])
			heap.Fix(&p.queues[side], int(p.queues[side].place[e.to]))
		}
	}
}

// A queue is a heap of vertices, the greatest gain first.
type queue struct {
	vertices []int32
	gain     []float64
	place    []int32 // in vertices
}

func (q *queue) top() float64 {
	if q.Len() == 0 {
		return math.Inf(-1)
	}
	return q.gain[q.vertices[0]]
}

func (q *queue) Len() int { return len(q.vertices) }

func (q *queue) Less(i, j int) bool {
	a, b := q.vertices[i], q.vertices[j]
	return q.gain[a] > q.gain[b] || q.gain[a] == q.gain[b] && a < b
}

func (q *queue) Swap(i, j int) {
	a, b := q.vertices[i], q.vertices[j]
	q.vertices[i], q.vertices[j], q.place[a], q.place[b] = b, a, int32(j), int32(i)
}

func (q *queue) Push(v any) {
	q.place[v.(int32)], q.vertices = int32(q.Len()), append(q.vertices, v.(int32))
}

func (q *queue) Pop() any {
	v := q.vertices[q.Len()-1]
	q.vertices = q.vertices[:q.Len()-1]
	return v
}
