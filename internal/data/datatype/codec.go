package datatype

import (
	"bytes"
	"slices"
)

// scalarClass says how a scalar changes when its width does.
type scalarClass uint8

const (
	unsigned scalarClass = iota // and any scalar that keeps its width
	signed
	extended // x87 in memory, binary128 when packed
)

// codec converts one scalar between memory and a packed form.
type codec struct {
	memory, packed int // bytes
	class          scalarClass
	bigEndian      bool // the packed form is
}

// scalar is a value of up to 128 bits, little-endian.
type scalar [16]byte

func (c codec) isIdentity() bool {
	swaps := c.bigEndian
	if bigEndian {
		swaps = !swaps
	}
	return c.memory == c.packed && c.class != extended && (!swaps || c.memory == 1)
}

func load(from []byte, bigEndian bool) (s scalar) {
	copy(s[:], from)
	if bigEndian {
		slices.Reverse(s[:len(from)])
	}
	return s
}

func (s *scalar) store(to []byte, bigEndian bool) {
	copy(to, s[:])
	if bigEndian {
		slices.Reverse(to)
	}
}

// resize changes the width of an integer, and reports whether it keeps its value.
func (s *scalar) resize(from, to int, class scalarClass) bool {
	narrow, fill := min(from, to), byte(0)
	if class == signed && s[narrow-1] >= 0x80 {
		fill = 0xff
	}
	for i := from; i < to; i++ {
		s[i] = fill
	}
	for i := to; i < from; i++ {
		if s[i] != fill {
			return false
		}
	}
	return true
}

func (c codec) encode(packed, memory []byte) (fits bool) {
	s, fits := load(memory, bigEndian), true
	if c.class == extended {
		s = quadOfExtended(s)
	} else {
		fits = s.resize(c.memory, c.packed, c.class)
	}
	s.store(packed, c.bigEndian)
	return fits
}

func (c codec) decode(memory, packed []byte) (fits bool) {
	s, fits := load(packed, c.bigEndian), true
	if c.class == extended {
		s = extendedOfQuad(s)
	} else {
		fits = s.resize(c.packed, c.memory, c.class)
	}
	s.store(memory, bigEndian)
	return fits
}

// encodePart writes the packed scalar's bytes from skip on.
func (c codec) encodePart(packed, memory []byte, skip int) (fits bool) {
	if len(packed) == c.packed {
		return c.encode(packed, memory)
	}
	var whole scalar
	fits = c.encode(whole[:c.packed], memory)
	copy(packed, whole[skip:])
	return fits
}

// decodePart takes the packed scalar's bytes from skip on. Memory itself holds
// the bytes that came earlier, so no state is kept between the parts.
func (c codec) decodePart(memory, packed []byte, skip int) (fits bool) {
	if len(packed) == c.packed {
		return c.decode(memory, packed)
	}
	var whole scalar
	c.encode(whole[:c.packed], memory)
	copy(whole[skip:], packed)
	c.decode(memory, whole[:c.packed])
	c.encode(whole[:c.packed], memory)
	return c.class == extended || bytes.HasPrefix(whole[skip:], packed)
}
