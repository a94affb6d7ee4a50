package topology

import (
	"math"
	"slices"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
)

// DimsCreate replaces the zeros in dims so that the product is ranks. The new
// lengths do not increase, and the longest exceeds the shortest by as little as
// possible; among such grids the shortest is as long as can be, then the next.
// After an error dims is unchanged.
func DimsCreate(ranks int, dims []int) error {
	if ranks < 1 || ranks > placement.MaxRanks {
		return fault.New(fault.Arg, "a grid has 1 to %d ranks, not %d", placement.MaxRanks, ranks)
	}
	rest, free := ranks, 0
	for _, length := range dims {
		switch {
		case length < 0:
			return fault.New(fault.Dims, "the grid %v has a negative dimension", dims)
		case length == 0:
			free++
		case rest%length != 0:
			return fault.New(fault.Dims, "the fixed dimensions of %v do not divide %d ranks", dims, ranks)
		default:
			rest /= length
		}
	}
	if free == 0 && rest != 1 {
		return fault.New(fault.Dims, "the grid %v does not have %d ranks, and no dimension is 0", dims, ranks)
	}
	lengths := balance(rest, free)
	for d := range dims {
		if dims[d] == 0 {
			dims[d], lengths = lengths[0], lengths[1:]
		}
	}
	return nil
}

// balance searches the factorisations of n in dictionary order.
// The caller must not change the result.
func balance(n, factors int) []int {
	if last := lastBalance.Load(); last != nil && last.n == n && len(last.lengths) == factors {
		return last.lengths
	}
	s := search{divisors: divisors(n), trial: make([]int, factors), best: make([]int, factors), spread: n}
	if factors > 0 {
		s.extend(0, n, n)
	}
	lastBalance.Store(&factorisation{n, s.best})
	return s.best
}

type factorisation struct {
	n       int
	lengths []int
}

// lastBalance spares each of a process's ranks the same search, whose cost grows with their number.
var lastBalance atomic.Pointer[factorisation]

type search struct {
	divisors    []int
	trial, best []int
	spread      int // of best
}

// extend tries every way to write rest with the factors from at on, none above limit.
func (s *search) extend(at, rest, limit int) {
	left := len(s.trial) - at
	if left == 1 || rest == 1 {
		for i := at; i < len(s.trial); i++ {
			s.trial[i] = rest
		}
		if spread := s.trial[0] - rest; rest <= limit && (spread < s.spread || spread == s.spread && s.winsTie()) {
			s.spread = spread
			copy(s.best, s.trial)
		}
		return
	}
	least := max(2, root(rest, left))
	for _, d := range s.divisors {
		if d > limit || d > rest {
			return
		}
		if d < least || rest%d != 0 {
			continue
		}
		s.trial[at] = d
		if s.trial[0]-root(rest/d, left-1) > s.spread {
			return // a larger d only leaves less for the last factor
		}
		s.extend(at+1, rest/d, d)
	}
}

func (s *search) winsTie() bool {
	for i, length := range slices.Backward(s.trial) {
		if length != s.best[i] {
			return length > s.best[i]
		}
	}
	return false
}

// root returns the k-th root of n, rounded down. The margin is above the error
// of Pow and below the gap between the roots of neighbouring 31-bit numbers.
func root(n, k int) int { return int(math.Pow(float64(n), 1/float64(k)) * (1 + 1e-13)) }

func divisors(n int) []int {
	var all []int
	for d := 1; d <= n/d; d++ {
		if n%d == 0 {
			all = append(all, d, n/d)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}
