package mpi

import (
	"fmt"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce/softnum"
)

// Float16 is an IEEE 754 half-precision number, with 11 bits of precision and
// a greatest value of 65504.
type Float16 struct{ Bits uint16 }

// BFloat16 is the upper half of a float32: the same range, with 8 bits of precision.
type BFloat16 struct{ Bits uint16 }

func init() {
	datatype.Declare[Float16](datatype.Float16.Type())
	datatype.Declare[BFloat16](datatype.BFloat16.Type())
}

// NewFloat16 returns the Float16 nearest to x, the even one on a tie.
func NewFloat16[F ~float32 | ~float64](x F) Float16 {
	return Float16{uint16(softnum.NewHalf(float64(x)))}
}

// NewBFloat16 returns the BFloat16 nearest to x, the even one on a tie.
func NewBFloat16[F ~float32 | ~float64](x F) BFloat16 {
	return BFloat16{uint16(softnum.NewBrain(float64(x)))}
}

// Float32 returns h exactly.
func (h Float16) Float32() float32 { return softnum.Half(h.Bits).Float32() }

// Float32 returns h exactly.
func (h BFloat16) Float32() float32 { return softnum.Brain(h.Bits).Float32() }

// Format prints h as a float32 is printed.
func (h Float16) Format(to fmt.State, verb rune) {
	fmt.Fprintf(to, fmt.FormatString(to, verb), h.Float32())
}

// Format prints h as a float32 is printed.
func (h BFloat16) Format(to fmt.State, verb rune) {
	fmt.Fprintf(to, fmt.FormatString(to, verb), h.Float32())
}
