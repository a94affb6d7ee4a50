// Package datatype describes data in memory and moves it to and from its wire
// form: the basic elements in order, little-endian and unpadded, with Go's int
// and uint as 64 bits and long double as IEEE binary128.
//
// Every constructor reduces to one shape, a repeated list of blocks, which is
// compiled to a plan whose size follows the constructor's arguments and not the
// number of elements. Displacements, bounds and extents are in bytes.
package datatype

import (
	"sync/atomic"
)

// Type is a type map. Its layout never changes, so goroutines may share it.
type Type struct {
	size     int `c:"shared"`
	extent   int
	wireUpTo int  `c:"shared"` // how many consecutive instances have wire form in memory
	wire     plan `c:"shared"` // to wire form

	lower    int
	data     interval // the true bounds
	marks    marks    // the bounds that a marker or Resized has set, here or in a part
	align    int
	elements int `c:"shared"` // basic elements, of which a pair has two
	external int // size in external32

	kind    Kind  `c:"shared"` // of every element, or none
	element *Type // the one predefined type that it is made of, or nil
	shape   shape // empty for a basic type
	name    string
	recipe  recipe
	ofGo    bool // Of has made it

	committed    atomic.Bool                 `c:"shared"`
	digest       atomic.Uint32               // of mixed kinds, once known
	tolerated    atomic.Bool                 // some instances share a byte, and have been let receive
	disjointUpTo atomic.Int64                // instances that CheckWritable has passed
	plans        [forms]atomic.Pointer[plan] // compiled on first use
	scratch      any                         // see Scratch
	twin         atomic.Pointer[Type]        // see On
	residence    *residence                  // of such a twin
}

// marks is a set of bounds.
type marks uint8

const (
	lowerMark marks = 1 << iota
	upperMark
)

// shape is a list of blocks, repeated count times at a stride.
type shape struct {
	count, stride int
	blocks        []block
}

// block is length instances of a type, one extent apart.
type block struct {
	displacement, length int
	of                   *Type
}

// interval is the bytes from low up to, but not including, high.
type interval struct{ low, high int }

func (i interval) length() int           { return i.high - i.low }
func (i interval) shift(by int) interval { return interval{i.low + by, i.high + by} }
func (i interval) meets(j interval) bool { return i.low < j.high && j.low < i.high }

func (i interval) hull(j interval) interval {
	return interval{min(i.low, j.low), max(i.high, j.high)}
}

// Size returns the bytes of one instance on the wire.
func (t *Type) Size() int { return t.size }

// Extent returns the distance between consecutive instances. It may be zero or negative.
func (t *Type) Extent() int { return t.extent }

// Bounds returns the lower bound and the extent, as MPI_Type_get_extent does.
func (t *Type) Bounds() (lower, extent int) { return t.lower, t.extent }

// TrueBounds returns the first byte and the span of the data itself, as
// MPI_Type_get_true_extent does.
func (t *Type) TrueBounds() (lower, extent int) { return t.data.low, t.data.length() }

// Basic returns the kind of t's elements, if they all have the same.
func (t *Type) Basic() (Kind, bool) { return t.kind, t.kind != none }

// Element returns the predefined type, perhaps a pair, of which t is wholly
// made, or nil. A predefined type is its own element.
func (t *Type) Element() *Type { return t.element }

// Predefined reports whether t is a basic type or a pair, which cannot be freed.
func (t *Type) Predefined() bool { return t.element == t }

// String names t for messages.
func (t *Type) String() string {
	switch {
	case t.name != "":
		return t.name
	case t.element != nil && t.element != t:
		return "a datatype derived from " + t.element.String()
	}
	return "a derived datatype"
}

// Commit allows t in NewBuffer, and returns t.
func (t *Type) Commit() *Type {
	t.committed.Store(true)
	return t
}

// Committed reports whether t is predefined or has been committed.
func (t *Type) Committed() bool { return t.committed.Load() }

func (t *Type) isBasic() bool { return t.Predefined() && t.shape.blocks == nil }
