package softnum

import "math/bits"

// Uint128 is a 128-bit integer. Its arithmetic wraps around.
type Uint128 struct{ High, Low uint64 }

// Add returns a + b.
func (a Uint128) Add(b Uint128) Uint128 {
	low, carry := bits.Add64(a.Low, b.Low, 0)
	return Uint128{a.High + b.High + carry, low}
}

func (a Uint128) sub(b Uint128) Uint128 {
	low, borrow := bits.Sub64(a.Low, b.Low, 0)
	return Uint128{a.High - b.High - borrow, low}
}

// Mul returns a × b.
func (a Uint128) Mul(b Uint128) Uint128 {
	high, low := bits.Mul64(a.Low, b.Low)
	return Uint128{high + a.High*b.Low + a.Low*b.High, low}
}

// mulHigh returns the upper half of the full product, with its lowest bit set
// if the lower half is not zero.
func (a Uint128) mulHigh(b Uint128) Uint128 {
	product := func(x, y uint64) Uint128 {
		high, low := bits.Mul64(x, y)
		return Uint128{high, low}
	}
	low := product(a.Low, b.Low)
	first := product(a.High, b.Low).Add(Uint128{Low: low.High})
	second := product(a.Low, b.High).Add(Uint128{Low: first.Low})
	high := product(a.High, b.High).Add(Uint128{Low: first.High}).Add(Uint128{Low: second.High})
	if second.Low|low.Low != 0 {
		high.Low |= 1
	}
	return high
}

func (a Uint128) less(b Uint128) bool {
	return a.High < b.High || a.High == b.High && a.Low < b.Low
}

// LessSigned reports whether a < b in two's complement.
func (a Uint128) LessSigned(b Uint128) bool {
	return int64(a.High) < int64(b.High) || a.High == b.High && a.Low < b.Low
}

// IsZero reports whether a is 0.
func (a Uint128) IsZero() bool { return a.High|a.Low == 0 }

func (a Uint128) leadingZeros() int {
	if a.High == 0 {
		return 64 + bits.LeadingZeros64(a.Low)
	}
	return bits.LeadingZeros64(a.High)
}

func (a Uint128) shiftLeft(n int) Uint128 {
	if n >= 64 {
		return Uint128{a.Low << (n - 64), 0}
	}
	return Uint128{a.High<<n | a.Low>>(64-n), a.Low << n}
}

func (a Uint128) shiftRight(n int) Uint128 {
	if n >= 64 {
		return Uint128{0, a.High >> (n - 64)}
	}
	return Uint128{a.High >> n, a.Low>>n | a.High<<(64-n)}
}

// shiftRightSticky sets the lowest bit of the result if it drops a set bit, so
// that later rounding still tells a tie from a near tie.
func (a Uint128) shiftRightSticky(n int) Uint128 {
	shifted := a.shiftRight(n)
	if shifted.shiftLeft(n) != a {
		shifted.Low |= 1
	}
	return shifted
}
