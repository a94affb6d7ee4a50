package mpi

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// Pack appends buf, or the elements that a layout picks from it, to packed, and
// returns the extended slice. The bytes are those of a message, the same on
// every host, so packed data may be sent as bytes and received as elements.
func Pack[T any](packed []byte, buf []T, layout ...Datatype[T]) ([]byte, error) {
	b, err := buffer(buf, layout)
	if err != nil {
		return packed, packError("Pack", err)
	}
	return appendPacked(packed, b.Size(), b.PackAt)
}

// Unpack fills buf, or the elements that a layout picks from it, from the start
// of packed, and returns the bytes that are left.
func Unpack[T any](packed []byte, buf []T, layout ...Datatype[T]) (rest []byte, err error) {
	rest, err = consumePacked(packed, buf, layout, datatype.Buffer.UnpackAt)
	return rest, packError("Unpack", err)
}

// PackExternal is Pack in external32, the standard's big-endian representation,
// which every MPI can read. An int or uint takes 8 bytes.
func PackExternal[T any](packed []byte, buf []T, layout ...Datatype[T]) ([]byte, error) {
	b, err := buffer(buf, layout)
	if err != nil {
		return packed, packError("PackExternal", err)
	}
	return appendPacked(packed, b.ExternalSize(), b.PackExternalAt)
}

// UnpackExternal is Unpack from external32.
func UnpackExternal[T any](packed []byte, buf []T, layout ...Datatype[T]) (rest []byte, err error) {
	rest, err = consumePacked(packed, buf, layout, datatype.Buffer.UnpackExternalAt)
	return rest, packError("UnpackExternal", err)
}

func appendPacked(packed []byte, size int, packAt func([]byte, int) (int, error)) ([]byte, error) {
	grown := slices.Grow(packed, size)[:len(packed)+size]
	end, err := packAt(grown, len(packed))
	return grown[:end], err
}

func consumePacked[T any](packed []byte, buf []T, layout []Datatype[T],
	unpackAt func(datatype.Buffer, []byte, int) (int, error)) ([]byte, error) {
	b, err := buffer(buf, layout)
	if err == nil {
		err = b.CheckWritable()
	}
	if err != nil {
		return packed, err
	}
	end, err := unpackAt(b, packed, 0)
	return packed[end:], err
}

func packError(call string, err error) error {
	if err == nil {
		return nil
	}
	return fault.New(fault.ClassOf(err), "mpi: %s: %w", call, err)
}
