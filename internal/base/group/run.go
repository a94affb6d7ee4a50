package group

import "github.com/navette-mpi/navette/internal/base/placement"

// Run is Count evenly spaced endpoints of one job. Stride is never 0.
type Run struct {
	First  placement.Endpoint `c:"shared"`
	Stride int                `c:"shared"`
	Count  int
}

// run is a Run in its place in a group.
type run struct {
	Run
	rank int `c:"shared"` // of First
}

// At returns the run's i-th endpoint.
func (r Run) At(i int) placement.Endpoint { return r.First + placement.Endpoint(i*r.Stride) }

func (r Run) indexOf(e placement.Endpoint) (int, bool) {
	if e.Job() != r.First.Job() {
		return 0, false
	}
	i := e.Rank() - r.First.Rank()
	if r.Stride != 1 {
		if i%r.Stride != 0 {
			return 0, false
		}
		i /= r.Stride
	}
	return i, i >= 0 && i < r.Count
}

func (r Run) worldRanks() progression { return progression{r.First.Rank(), r.Stride, r.Count} }

// progression is count evenly spaced ranks. stride is never 0.
type progression struct{ first, stride, count int }

func (p progression) at(i int) int { return p.first + i*p.stride }
func (p progression) last() int    { return p.at(p.count - 1) }

func (p progression) ascending() progression {
	if p.stride < 0 {
		return progression{p.last(), -p.stride, p.count}
	}
	return p
}

// meet returns, in ascending order, the indexes of p's terms that are also in q.
func (p progression) meet(q progression) progression {
	q = q.ascending()
	first, stride := int64(p.first), int64(p.stride)
	low, high := int64(q.first), int64(q.last())
	if stride < 0 {
		first, stride, low, high = -first, -stride, -high, -low
	}
	// Solve first + i*stride = low modulo q.stride, for i from least to most.
	divisor, inverse := euclid(stride, int64(q.stride))
	if high < first || (low-first)%divisor != 0 {
		return progression{stride: 1}
	}
	period := int64(q.stride) / divisor
	least := max(0, (low-first+stride-1)/stride)
	most := min(int64(p.count-1), (high-first)/stride)
	solution := (low - first) / divisor % period * inverse
	least += ((solution-least)%period + period) % period
	if least > most {
		return progression{stride: 1}
	}
	return progression{int(least), int(period), int((most-least)/period) + 1}
}

// euclid returns the greatest common divisor of a and b, and an x for which
// a*x equals it modulo b.
func euclid(a, b int64) (divisor, x int64) {
	x, next := int64(1), int64(0)
	for b != 0 {
		a, b, x, next = b, a%b, next, x-a/b*next
	}
	return a, x
}
