package mpi

import (
	"fmt"
	"sync"

	"github.com/navette-mpi/navette/internal/data/reduce"
	"github.com/navette-mpi/navette/internal/data/reduce/softnum"
)

// ExactSum adds floating-point numbers without rounding, so that the total has
// the same bits for any number of ranks, any order and any division of the data.
// Add the local values, reduce with Sum, and round once at the end:
//
//	var mine mpi.ExactSum
//	mine.Add(values...)
//	total, err := world.AllreduceOne(mine, mpi.Sum)
//	fmt.Println(total.Float64())
//
// The zero value is an empty sum. An ExactSum is a plain value of 552 bytes.
type ExactSum struct{ sum softnum.ExactSum }

// Add adds the values. Many at a time are faster than one.
func (s *ExactSum) Add(values ...float64) { s.sum.Add(values) }

// Merge adds everything that other holds, as from another goroutine's share.
func (s *ExactSum) Merge(other *ExactSum) { s.sum.Merge(&s.sum, &other.sum) }

// Float64 returns the float64 nearest to the true sum, the even one on a tie.
// It is infinite if that is out of range or an infinity was added, and NaN if a
// NaN or both infinities were. Partial sums never overflow.
func (s ExactSum) Float64() float64 { return s.sum.Float64() }

// Float32 is Float64 for float32; it too rounds only once.
func (s ExactSum) Float32() float32 { return s.sum.Float32() }

// Format prints s as its Float64 is printed.
func (s ExactSum) Format(to fmt.State, verb rune) {
	fmt.Fprintf(to, fmt.FormatString(to, verb), s.Float64())
}

var sumExactly = sync.OnceValue(func() *reduce.Op { return reduce.SumExactly(typeOfNumbers[ExactSum]()) })
