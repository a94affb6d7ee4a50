package datatype

import "slices"

// A Storage works out how types lie in a file. Its methods are for one goroutine.
type Storage struct {
	// Size returns the bytes that a predefined type, or Unit, takes. If it is nil,
	// data lies as it does in memory.
	Size func(*Type) (int, error)
	// Unit, unless nil, is an element in whole steps of which all distances are given.
	Unit *Type

	layouts map[*Type]*Type
}

// Layout returns the bytes that t takes in the file, as a type made of Byte. As
// the standard says, distances that were given in elements follow the elements'
// size, and those given in bytes stay.
func (s *Storage) Layout(t *Type) (layout *Type, err error) {
	if known := s.layouts[t]; known != nil {
		return known, nil
	}
	switch {
	case s.isAtom(t):
		layout, err = s.atom(t)
	case s.Size == nil:
		layout, err = s.rebuild(t, unchanged, true, s.Layout)
	case s.Unit != nil && t.BuiltFrom(s.Unit):
		layout, err = s.scaled(t, s.Unit)
	case t.countsInElements():
		layout, err = s.scaled(t, t.recipe.types[0])
	default:
		layout, err = s.rebuild(t, unchanged, t.Combiner() == CombinerResized || slices.ContainsFunc(t.recipe.types, isMarker), s.Layout)
	}
	if err != nil {
		return nil, err
	}
	if s.layouts == nil {
		s.layouts = map[*Type]*Type{}
	}
	s.layouts[t] = layout
	return layout, nil
}

// isMarker reports whether t has bounds but no data, and so is in no shape.
func isMarker(t *Type) bool { return t.size == 0 && t.marks != 0 }

func (s *Storage) isAtom(t *Type) bool {
	return t.isBasic() || s.Size != nil && (t.Predefined() || t == s.Unit)
}

func (s *Storage) atom(t *Type) (*Type, error) {
	if s.Size == nil {
		return Contiguous(t.extent, Byte)
	}
	size, err := s.Size(t)
	if err != nil {
		return nil, err
	}
	return Contiguous(size, Byte)
}

func (t *Type) countsInElements() bool {
	switch t.Combiner() {
	case CombinerVector, CombinerIndexed, CombinerIndexedBlock, CombinerSubarray, CombinerDarray:
		return true
	}
	return false
}

// scaled is Layout for a type whose distances are all multiples of unit's extent.
func (s *Storage) scaled(t, unit *Type) (*Type, error) {
	stored, err := s.Layout(unit)
	if err != nil || t == unit {
		return stored, err
	}
	scale := unchanged
	if unit.extent != 0 {
		scale = ratio{unit.extent, stored.extent}
	}
	// The bounds of a vector or an indexed type are those of its parts, which may be any bytes.
	framed := t.marks != 0 && (unit == s.Unit || !slices.Contains([]Combiner{CombinerVector, CombinerIndexed, CombinerIndexedBlock}, t.Combiner()))
	return s.rebuild(t, scale, framed, func(part *Type) (*Type, error) { return s.scaled(part, unit) })
}

// rebuild returns t's shape with other parts. If framed, its bounds are scaled and not worked out.
func (s *Storage) rebuild(t *Type, scale ratio, framed bool, layoutOf func(*Type) (*Type, error)) (*Type, error) {
	var c checked
	moved := func(bytes int) int { return c.mul(bytes/scale.there, scale.here) }
	stored := shape{t.shape.count, moved(t.shape.stride), slices.Clone(t.shape.blocks)}
	for i, b := range t.shape.blocks {
		if i > 0 && b.of == t.shape.blocks[i-1].of {
			stored.blocks[i].of = stored.blocks[i-1].of
		} else if part, err := layoutOf(b.of); err == nil {
			stored.blocks[i].of = part
		} else {
			return nil, err
		}
		stored.blocks[i].displacement = moved(b.displacement)
	}
	layout, err := build(stored, recipe{})
	if err != nil {
		return nil, err
	}
	if framed {
		layout.resize(moved(t.lower), moved(t.extent))
	}
	return layout, c.err()
}

// Whole measures the whole elements in the first so many stored bytes of an array
// of t, in the file and on the wire. Layout must have succeeded for t.
func (s *Storage) Whole(t *Type, bytes int) (stored, wire int) {
	layout, _ := s.Layout(t)
	if layout.size == 0 {
		return 0, 0
	}
	if s.isAtom(t) || bytes%layout.size == 0 {
		return bytes - bytes%layout.size, bytes / layout.size * t.size
	}
	round := layout.size / t.shape.count
	stored, wire = bytes-bytes%round, bytes/round*(t.size/t.shape.count)
	for _, b := range t.shape.blocks {
		part, _ := s.Layout(b.of)
		if bytes-stored < b.length*part.size {
			moreStored, moreWire := s.Whole(b.of, bytes-stored)
			return stored + moreStored, wire + moreWire
		}
		stored, wire = stored+b.length*part.size, wire+b.length*b.of.size
	}
	panic("datatype: a layout is larger than its blocks")
}

// Verbatim reports whether t's elements have the same bytes in memory and on the wire.
func (t *Type) Verbatim() bool { return t.wire.verbatim() }

func (p plan) verbatim() bool {
	switch {
	case p.isRun():
		return p.node == nil
	case p.isLoop():
		return p.node.body.verbatim()
	}
	return p.node.width != 0 || !slices.ContainsFunc(p.node.parts, func(part plan) bool { return !part.verbatim() })
}

// UnpackExternal stores the start of b's data, given in external32.
func (b Buffer) UnpackExternal(start []byte) error { return b.moveExternal(start, true) }
