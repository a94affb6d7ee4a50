package datatype

import "encoding/binary"

func (s scalar) halves() (low, high uint64) {
	return binary.LittleEndian.Uint64(s[:]), binary.LittleEndian.Uint64(s[8:])
}

func scalarOf(low, high uint64) (s scalar) {
	binary.LittleEndian.PutUint64(s[:], low)
	binary.LittleEndian.PutUint64(s[8:], high)
	return s
}

// quadOfExtended widens an x87 number, exactly. The formats have the same sign
// and exponent; the x87's fraction is shorter and shows its leading bit.
func quadOfExtended(s scalar) scalar {
	significand, signAndExponent := s.halves()
	fraction := significand << 1
	return scalarOf(fraction<<48, signAndExponent<<48|fraction>>16)
}

// extendedOfQuad rounds towards zero, which lets each byte be converted without
// the others.
func extendedOfQuad(s scalar) scalar {
	low, high := s.halves()
	significand, signAndExponent := (high<<16|low>>48)>>1, high>>48
	if signAndExponent&0x7fff != 0 {
		significand |= 1 << 63
	}
	return scalarOf(significand, signAndExponent)
}
