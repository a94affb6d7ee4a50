package softnum

import (
	"math"
	"math/big"
)

const (
	digitBits = 32
	digitMask = 1<<digitBits - 1
	// digitCount covers the 2098 bits of float64 and 2^76 terms.
	digitCount = 67
	// unitExponent is the power of two that the lowest bit stands for.
	unitExponent = -1074
	// maxPending additions of less than 2^52 each cannot overflow a carried digit.
	maxPending = 1<<11 - 1
)

// What a sum has met that its digits cannot hold.
const (
	sawPlusInfinity = 1 << iota
	sawMinusInfinity
	sawMinusZero
	sawOtherFinite

	sawNaN = sawPlusInfinity | sawMinusInfinity
)

// ExactSum is an exact sum of float64 values. The zero value is empty. It has neither
// pointers nor padding, so it travels as it is.
//
// The method is the small superaccumulator of Neal, "Fast exact summation using
// small and large superaccumulators" (2015): one fixed-point number that spans
// every float64, kept as digits with room for carries.
type ExactSum struct {
	digits  [digitCount]int64 // lowest first; the last carries the sign
	pending int64             // additions since the last carry
	saw     int64
}

// Add adds the values.
func (s *ExactSum) Add(values []float64) {
	for len(values) > 0 {
		if s.pending >= maxPending {
			s.carry()
		}
		n := min(len(values), maxPending-int(s.pending))
		s.addWithoutCarry(values[:n])
		s.pending += int64(n)
		values = values[n:]
	}
}

func (s *ExactSum) addWithoutCarry(values []float64) {
	saw := s.saw
	for _, x := range values {
		bits := math.Float64bits(x)
		position, significand := bits>>52&0x7ff-1, bits&(1<<52-1)
		if position < 0x7fe {
			significand |= 1 << 52
		} else if x != 0 && math.Abs(x) < 1 {
			position = 0 // subnormal
		} else {
			saw |= classify(x)
			continue
		}
		saw |= sawOtherFinite
		digit, shift, sign := position/digitBits, position%digitBits, int64(bits)>>63
		s.digits[digit] += (int64(significand<<shift&digitMask) ^ sign) - sign
		s.digits[digit+1] += (int64(significand>>(digitBits-shift)) ^ sign) - sign
	}
	s.saw = saw
}

// classify returns the mark that a zero, an infinity or a NaN leaves.
func classify(x float64) int64 {
	switch {
	case x > 0:
		return sawPlusInfinity
	case x < 0:
		return sawMinusInfinity
	case x != 0:
		return sawNaN
	case math.Signbit(x):
		return sawMinusZero
	}
	return sawOtherFinite
}

// carry brings every digit but the last into [0, 2^32).
func (s *ExactSum) carry() {
	for i := range digitCount - 1 {
		s.digits[i+1] += s.digits[i] >> digitBits
		s.digits[i] &= digitMask
	}
	s.pending = 0
}

// Merge sets s to a + b; s may be either. The bytes of the result depend only
// on the values that were added, not on their order or grouping.
func (s *ExactSum) Merge(a, b *ExactSum) {
	var carry int64
	for i := range digitCount - 1 {
		x, y := a.digits[i], b.digits[i]
		low := x&digitMask + y&digitMask + carry
		s.digits[i] = low & digitMask
		carry = x>>digitBits + y>>digitBits + low>>digitBits
	}
	s.digits[digitCount-1] = a.digits[digitCount-1] + b.digits[digitCount-1] + carry
	s.pending, s.saw = 0, a.saw|b.saw
}

// Float64 returns the float64 nearest to the sum, the even one on a tie.
func (s *ExactSum) Float64() float64 {
	if s.saw&sawNaN == sawNaN {
		return math.NaN()
	}
	x, _ := s.value().Float64()
	return x
}

// Float32 returns the float32 nearest to the sum, rounding only once.
func (s *ExactSum) Float32() float32 {
	if s.saw&sawNaN == sawNaN {
		return float32(math.NaN())
	}
	x, _ := s.value().Float32()
	return x
}

// value returns a sum that is not NaN, unrounded.
func (s *ExactSum) value() *big.Float {
	value := new(big.Float)
	switch {
	case s.saw&(sawPlusInfinity|sawMinusInfinity) != 0:
		return value.SetInf(s.saw&sawMinusInfinity != 0)
	case s.saw == sawMinusZero:
		return value.Neg(value)
	}
	var units, digit big.Int
	low := 0
	for low < digitCount && s.digits[low] == 0 {
		low++
	}
	for i := digitCount - 1; i >= low; i-- {
		units.Add(units.Lsh(&units, digitBits), digit.SetInt64(s.digits[i]))
	}
	return value.SetMantExp(value.SetInt(&units), unitExponent+low*digitBits)
}
