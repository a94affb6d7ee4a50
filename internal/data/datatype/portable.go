package datatype

import (
	"encoding/binary"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// A portable description lets a process on any architecture rebuild a type, as
// the target of a one-sided access must. It is signed varints: the extent of the
// element, then one entry for each distinct part, after those that it refers to.
//
// Where the extents of the innermost parts differ between the two ends, distances
// are scaled. That works for a type that is built from one part, in whole steps.
const (
	elementEntry = iota // the element that both ends know; then its size
	basicEntry          // then kind and extent
	pairEntry           // then the kinds of value and index, and the extent
	shapeEntry          // then bounds, count, stride, and the number of blocks; for each, displacement, length and entry
)

// AppendPortable appends a description of t. Element may be nil; otherwise the
// reader supplies its own version of it.
func (t *Type) AppendPortable(to []byte, element *Type) []byte {
	d := describer{data: to, element: element}
	if element == nil || element.Predefined() {
		d.element = nil
		d.put(0)
	} else {
		d.put(element.extent)
	}
	d.describe(t)
	return d.data
}

type describer struct {
	data    []byte
	element *Type
	entries map[*Type]int // of parts
	count   int
}

func (d *describer) put(values ...int) {
	for _, value := range values {
		d.data = binary.AppendVarint(d.data, int64(value))
	}
}

func (d *describer) describe(t *Type) {
	value, index, _, isPair := t.Pair()
	switch {
	case t == d.element:
		d.put(elementEntry, t.size)
	case isPair:
		d.put(pairEntry, int(value), int(index), t.extent)
	case t.isBasic():
		d.put(basicEntry, int(t.kind), t.extent)
	default:
		d.describeShape(t)
	}
	d.count++
}

func (d *describer) describeShape(t *Type) {
	if d.entries == nil {
		d.entries = map[*Type]int{}
	}
	for _, b := range t.shape.blocks {
		if _, done := d.entries[b.of]; !done {
			d.describe(b.of)
			d.entries[b.of] = d.count - 1
		}
	}
	d.put(shapeEntry, t.lower, t.extent, t.shape.count, t.shape.stride, len(t.shape.blocks))
	for _, b := range t.shape.blocks {
		d.put(b.displacement, b.length, d.entries[b.of])
	}
}

var (
	errBadDescription = fault.New(fault.Type, "the description of the datatype is malformed, or too large for this host")
	errNotPortable    = fault.New(fault.Type,
		"the datatype's byte offsets do not hold on the target's architecture: build it from whole elements of one type")
)

// A ratio is the extent of a type's innermost part at its two ends.
type ratio struct{ there, here int }

var unchanged = ratio{1, 1}

type describedPart struct {
	*Type
	ratio
}

type descriptionReader struct {
	data  []byte
	parts []describedPart
	err   error
}

// ParsePortable returns the committed type that a description stands for on this host.
func ParsePortable(data []byte, element *Type) (*Type, error) {
	r := descriptionReader{data: data}
	theirElement := r.next()
	for r.err == nil && (len(r.data) > 0 || len(r.parts) == 0) {
		part := r.entry(element, theirElement)
		if part.there == part.here {
			part.ratio = unchanged
		}
		r.parts = append(r.parts, part)
	}
	if r.err != nil {
		return nil, r.err
	}
	t := r.parts[len(r.parts)-1].Type
	if theirElement != 0 && element != nil && theirElement != element.extent && !t.BuiltFrom(element) {
		return nil, errNotPortable
	}
	return t.Commit(), nil
}

func (r *descriptionReader) require(ok bool, otherwise error) bool {
	if !ok && r.err == nil {
		r.err = otherwise
	}
	return r.err == nil
}

func (r *descriptionReader) next() int {
	value, n := binary.Varint(r.data)
	if !r.require(n > 0 && int64(int(value)) == value, errBadDescription) {
		return 0
	}
	r.data = r.data[n:]
	return int(value)
}

// below reads a number from 0 up to a limit.
func (r *descriptionReader) below(limit int) int {
	if value := r.next(); r.require(0 <= value && value < limit, errBadDescription) {
		return value
	}
	return 0
}

func (r *descriptionReader) basic() *Type {
	if t := ofKind[r.below(int(Kinds))]; r.require(t != nil, errBadDescription) {
		return t
	}
	return Byte
}

func (r *descriptionReader) entry(element *Type, theirElement int) describedPart {
	var t *Type
	switch r.below(shapeEntry + 1) {
	case elementEntry:
		if size := r.next(); !r.require(element != nil && size == element.size && theirElement > 0, errNotPortable) {
			return describedPart{}
		}
		return describedPart{element, ratio{theirElement, element.extent}}
	case basicEntry:
		t = r.basic()
	case pairEntry:
		t = newPair(r.basic(), r.basic())
	default:
		return r.shape()
	}
	extent := r.next()
	r.require(extent > 0, errBadDescription)
	return describedPart{t, ratio{extent, t.extent}}
}

func (r *descriptionReader) shape() describedPart {
	lower, extent, s := r.next(), r.next(), shape{count: r.next(), stride: r.next()}
	s.blocks = make([]block, r.below(len(r.data)))
	r.require(s.count >= 0, errBadDescription)
	scale, made := unchanged, recipe{combiner: CombinerStruct}
	for i := range s.blocks {
		displacement, length, entry := r.next(), r.next(), r.below(len(r.parts))
		if !r.require(length >= 0, errBadDescription) || !r.require(i == 0 || r.parts[entry].ratio == scale, errNotPortable) {
			return describedPart{}
		}
		scale = r.parts[entry].ratio
		s.blocks[i] = block{r.scaled(displacement, scale), length, r.parts[entry].Type}
		if i == 0 || s.blocks[i].of != s.blocks[i-1].of {
			made.types = append(made.types, s.blocks[i].of)
		}
	}
	s.stride, lower, extent = r.scaled(s.stride, scale), r.scaled(lower, scale), r.scaled(extent, scale)
	if r.err != nil {
		return describedPart{}
	}
	t, err := framed(s, lower, extent, made)
	r.require(err == nil, err)
	return describedPart{t, scale}
}

func (r *descriptionReader) scaled(bytes int, by ratio) int {
	var c checked
	scaled := c.mul(bytes/by.there, by.here)
	r.require(bytes%by.there == 0, errNotPortable)
	r.require(!c.overflowed, errBadDescription)
	return scaled
}

// CheckedSpan is Span for a count that may be negative or overflow. Base is not used.
func (b Buffer) CheckedSpan() (low, high int, err error) {
	if err := checkBlock("count", b.Count, b.Type); err != nil {
		return 0, 0, err
	}
	span, err := b.checkedSpan()
	return span.low, span.high, err
}

// IsWireForm reports whether Bytes would succeed. Base is not used.
func (b Buffer) IsWireForm() bool { return b.Count == 0 || b.Count <= b.Type.wireUpTo }
