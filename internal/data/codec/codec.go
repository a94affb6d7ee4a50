// Package codec turns whole Go values into messages and back. A value arrives
// equal, with its unexported fields, its nils and its shared memory, or is refused.
//
// A message is
//
//	magic, type, regions, value, blocks
//
// A type is its name and a fingerprint of its structure. Numbers are little-endian
// and of fixed width, with int as 64 bits; lengths and tags are uvarints.
//
// A block is what a pointer, slice or map refers to. A reference holds only a tag
// and a length, and each block follows once, in the order of first reference, with
// the blocks that refer to nothing last. So cycles end, and a long list needs no
// deep stack. A region is memory that several different blocks overlap.
//
// The package reads and writes memory through unsafe pointers. That is sound
// because each pointer goes with the plan of the type that it points to, and the
// decoder compares plans wherever a message makes two references share memory.
package codec

import (
	"fmt"
	"reflect"
	"unsafe"
)

// magic opens every message, and changes with the format.
const magic = "\xc7\x01"

// The tags of a reference.
const (
	nilReference    = iota
	newBlock        // and the length of a slice or map
	insideRegion    // and the length of a slice, the region, and the path in it
	firstKnownBlock // plus the block's number
)

// The tags of an interface.
const (
	nilInterface   = iota
	standardError  // and its index in sentinels
	describedError // see errors.go
	newType        // and the type, and the value
	firstKnownType // plus the type's number; and the value
)

// maxDepth bounds the nesting of interfaces, which alone deepens the stack.
const maxDepth = 100_000

// Append appends value's message. After an error it returns to as it was.
func Append[T any](to []byte, value T) ([]byte, error) {
	p := planOf(reflect.TypeFor[T]())
	message, err := appendMessage(to, p, unsafe.Pointer(&value), false)
	if err != nil {
		return to, fmt.Errorf("a %v cannot be sent: %w", p.t, err)
	}
	return message, nil
}

// Decode returns the value of a message, and keeps none of its memory. The type
// that was sent must be assignable to T, apart from one pointer or interface around either.
func Decode[T any](message []byte) (T, error) {
	var value T
	if err := decodeMessage(message, planOf(reflect.TypeFor[T]()), unsafe.Pointer(&value), false); err != nil {
		return *new(T), err
	}
	return value, nil
}

// A refusal unwinds the encoder or decoder.
type refusal struct{ error }

func refuse(format string, args ...any) { panic(refusal{fmt.Errorf(format, args...)}) }

// catch is deferred. Any other panic, as of a marshalling method, goes on.
func catch(err *error) {
	switch value := recover().(type) {
	case nil:
	case refusal:
		*err = value.error
	default:
		panic(value)
	}
}

// A block is n values in a row, or the n entries of a map.
type block struct {
	at      unsafe.Pointer
	plan    *plan // of the values, or of the map
	n       int
	entries bool
}

func (b *block) isLeaf() bool { return b.plan.leaf }

// least returns the fewest bytes that one value or entry takes in a message.
func (b *block) least() int {
	if b.entries {
		return b.plan.key().least + b.plan.elem().least
	}
	return b.plan.least
}

// asMap is for a block of entries.
func (b *block) asMap() reflect.Value { return b.plan.valueAt(unsafe.Pointer(&b.at)) }

type sliceHeader struct {
	at       unsafe.Pointer
	len, cap int
}

// reused empties a list for the next message, and lets a long one go.
func reused[T any](list []T) []T {
	if cap(list) > 1024 {
		return nil
	}
	clear(list)
	return list[:0]
}
