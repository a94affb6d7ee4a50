package softnum

import "math"

// Half is an IEEE 754 binary16 number: 5 bits of exponent, 11 of precision.
type Half uint16

// Brain is a bfloat16 number: the upper half of a float32.
type Brain uint16

const signBit = 0x8000

// NewHalf returns the Half nearest to x, the even one on a tie.
func NewHalf(x float64) Half { return Half(narrow(x, 10, 15)) }

// NewBrain returns the Brain nearest to x, the even one on a tie.
func NewBrain(x float64) Brain { return Brain(narrow(x, 7, 127)) }

// narrow rounds x to a 16-bit format with the given fraction width and bias.
func narrow(x float64, fractionBits, bias int) uint16 {
	bits := math.Float64bits(x)
	sign := uint16(bits>>48) & signBit
	infinity := uint64(2*bias+1) << fractionBits
	if math.IsNaN(x) {
		return sign | uint16(infinity) | 1<<(fractionBits-1)
	}
	exponent := int(bits>>52&0x7ff) - 1023 + bias
	significand := bits&(1<<52-1) | 1<<52
	dropped := 52 - fractionBits
	if exponent < 1 {
		dropped = min(dropped+1-exponent, 63)
		exponent = 1
	}
	rounded := (significand + 1<<(dropped-1) - 1 + significand>>dropped&1) >> dropped
	// The leading bit, and a carry out of it, add themselves to the exponent.
	return sign | uint16(min(uint64(exponent-1)<<fractionBits+rounded, infinity))
}

// Float32 returns h exactly.
func (h Half) Float32() float32 {
	sign, magnitude := uint32(h&signBit)<<16, uint32(h&^signBit)
	switch {
	case magnitude >= 0x7c00:
		magnitude = magnitude<<13 | 0xff<<23
	case magnitude >= 0x0400:
		magnitude = magnitude<<13 + (127-15)<<23
	default:
		magnitude = math.Float32bits(float32(magnitude) * 0x1p-24)
	}
	return math.Float32frombits(sign | magnitude)
}

// Float32 returns h exactly.
func (h Brain) Float32() float32 { return math.Float32frombits(uint32(h) << 16) }
