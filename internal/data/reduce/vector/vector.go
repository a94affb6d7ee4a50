// Package vector holds the reduction kernels that use vector instructions.
// They are written by tools/kernels.
package vector

import "unsafe"

//go:generate go run -C ../../../../tools/kernels . ../../internal/data/reduce/vector

// Func sets dst[i] = left[i] op right[i] over a number of bytes that is a
// multiple of its set's Width. dst may be left or right; no alignment is needed.
type Func func(dst, left, right unsafe.Pointer, bytes int)

// Operation is what a Func computes. On floating point, Min and Max agree with
// Go's min and max.
type Operation int

// The operations.
const (
	Sum Operation = iota
	Prod
	Min
	Max
	And
	Or
	Xor
	Operations // their number
)

// Element is what a Func computes on.
type Element int

// The elements.
const (
	Int8 Element = iota
	Int16
	Int32
	Int64
	Uint8
	Uint16
	Uint32
	Uint64
	Float16
	BFloat16
	Float32
	Float64
	Elements // their number
)

// Set is the kernels of one instruction set. An entry is nil where the
// operation is undefined or the set has no instructions for it.
type Set struct {
	Name  string
	Width int // of a register in bytes, a power of two
	Funcs [Operations][Elements]Func
}
