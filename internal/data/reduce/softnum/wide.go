// Package softnum computes in software what Go lacks: 16-bit floating point, x87 extended
// precision, IEEE 754 binary128, 128-bit integers, and sums without rounding.
package softnum

// Format is a floating-point format with a 15-bit exponent. Its value is the
// precision in bits. Numbers are passed as their bit patterns, and results are
// rounded to nearest, ties to even.
type Format int

// The formats.
const (
	Extended Format = 64 // in the low 80 bits; the others are ignored
	Quad     Format = 113
)

const (
	bias        = 16383
	maxExponent = 0x7fff // of infinities and NaNs
	// point is the place of a normal number's leading bit while it is unpacked.
	// The bit above takes the carry of an addition.
	point = 126
)

// number is ±significand × 2^(exponent-bias-point). The significand of an
// infinity is zero.
type number struct {
	negative    bool
	exponent    int
	significand Uint128
}

var (
	leadingBit = Uint128{High: 1 << (point - 64)}
	nan        = number{exponent: maxExponent, significand: leadingBit.shiftRight(1)}
)

func (n number) isFinite() bool { return n.exponent != maxExponent }
func (n number) isNaN() bool    { return !n.isFinite() && !n.significand.IsZero() }
func (n number) isZero() bool   { return n.isFinite() && n.significand.IsZero() }

func (n number) smallerThan(m number) bool {
	return n.exponent < m.exponent || n.exponent == m.exponent && n.significand.less(m.significand)
}

// spareBits is how many bits of an unpacked significand lie below the precision.
func (f Format) spareBits() int { return point + 1 - int(f) }

func (f Format) unpack(x Uint128) number {
	head, fraction := x.High>>48, Uint128{x.High & (1<<48 - 1), x.Low}
	if f == Extended {
		head, fraction = x.High, Uint128{Low: x.Low &^ (1 << 63)}
	}
	n := number{head&0x8000 != 0, int(head & maxExponent), fraction.shiftLeft(f.spareBits())}
	if n.exponent == 0 {
		n.exponent = 1
	} else if n.isFinite() {
		n.significand.High |= leadingBit.High
	}
	return n
}

// pack encodes a number that needs no rounding.
func (f Format) pack(n number) Uint128 {
	if !n.isFinite() {
		n.significand.High |= leadingBit.High
	} else if n.significand.less(leadingBit) {
		n.exponent = 0
	}
	head, significand := uint64(n.exponent), n.significand.shiftRight(f.spareBits())
	if n.negative {
		head |= 0x8000
	}
	if f == Extended {
		return Uint128{head, significand.Low}
	}
	return Uint128{head<<48 | significand.High&(1<<48-1), significand.Low}
}

// round encodes a finite number with any exponent and significand.
func (f Format) round(n number) Uint128 {
	if n.significand.IsZero() {
		return f.pack(number{negative: n.negative})
	}
	shift := min(n.significand.leadingZeros()-(127-point), n.exponent-1)
	if n.exponent -= shift; shift >= 0 {
		n.significand = n.significand.shiftLeft(shift)
	} else {
		n.significand = n.significand.shiftRightSticky(-shift)
	}
	spare := f.spareBits()
	odd := n.significand.Low >> spare & 1
	n.significand = n.significand.Add(Uint128{Low: 1<<(spare-1) - 1 + odd})
	if n.significand.leadingZeros() == 0 {
		n.exponent, n.significand = n.exponent+1, leadingBit
	}
	if n.exponent >= maxExponent {
		n.exponent, n.significand = maxExponent, Uint128{}
	}
	return f.pack(n)
}

// Add returns x + y.
func (f Format) Add(x, y Uint128) Uint128 { return f.add(f.unpack(x), f.unpack(y)) }

// Sub returns x - y.
func (f Format) Sub(x, y Uint128) Uint128 {
	b := f.unpack(y)
	b.negative = !b.negative
	return f.add(f.unpack(x), b)
}

func (f Format) add(a, b number) Uint128 {
	if a.smallerThan(b) {
		a, b = b, a
	}
	if !a.isFinite() {
		if a.isNaN() || !b.isFinite() && a.negative != b.negative {
			a = nan
		}
		return f.pack(a)
	}
	aligned := b.significand.shiftRightSticky(a.exponent - b.exponent)
	if a.negative == b.negative {
		a.significand = a.significand.Add(aligned)
	} else if a.significand = a.significand.sub(aligned); a.isZero() {
		a.negative = false
	}
	return f.round(a)
}

// Mul returns x × y.
func (f Format) Mul(x, y Uint128) Uint128 {
	a, b := f.unpack(x), f.unpack(y)
	if a.smallerThan(b) {
		a, b = b, a
	}
	a.negative = a.negative != b.negative
	if !a.isFinite() {
		if a.isNaN() || b.isZero() {
			a = nan
		}
		return f.pack(a)
	}
	shiftA, shiftB := a.significand.leadingZeros(), b.significand.leadingZeros()
	a.significand = a.significand.shiftLeft(shiftA).mulHigh(b.significand.shiftLeft(shiftB))
	a.exponent += b.exponent - bias - shiftA - shiftB + 128 - point
	return f.round(a)
}

// IsNaN reports whether x is not a number.
func (f Format) IsNaN(x Uint128) bool { return f.unpack(x).isNaN() }

// Less reports whether x < y. It is false for a NaN and for zeros of either sign.
func (f Format) Less(x, y Uint128) bool {
	a, b := f.unpack(x), f.unpack(y)
	return !a.isNaN() && !b.isNaN() && (!a.isZero() || !b.isZero()) && a.below(b)
}

// below orders numbers that are not NaN, with -0 below +0.
func (n number) below(m number) bool {
	switch {
	case n.negative != m.negative:
		return n.negative
	case n.negative:
		return m.smallerThan(n)
	}
	return n.smallerThan(m)
}

// Min returns the lesser of x and y, as Go's min does.
func (f Format) Min(x, y Uint128) Uint128 {
	if a, b := f.unpack(x), f.unpack(y); a.isNaN() || !b.isNaN() && a.below(b) {
		return x
	}
	return y
}

// Max returns the greater of x and y, as Go's max does.
func (f Format) Max(x, y Uint128) Uint128 {
	if a, b := f.unpack(x), f.unpack(y); a.isNaN() || !b.isNaN() && b.below(a) {
		return x
	}
	return y
}
