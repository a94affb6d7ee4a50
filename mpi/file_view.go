package mpi

import (
	"cmp"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/object/mpiio"
)

// DisplacementCurrent starts the view of a sequential file at the shared pointer.
const DisplacementCurrent = mpiio.Current

// A View is the elements of type T that a rank sees of a file.
type View[T any] struct {
	// Displacement is the byte at which the file's array of T starts.
	Displacement int64
	// Layout picks this rank's elements of the array, in rising order, and repeats at
	// its extent. The zero Datatype picks all.
	Layout Datatype[T]
	// Representation must be the same on all ranks.
	Representation Representation[T]
}

// A Representation says how a file stores a T. The zero value is little-endian and
// unpadded, with int and uint as 64 bits, on every architecture; C calls it "internal".
type Representation[T any] struct {
	stored *mpiio.Representation
	err    error
}

// Native stores a T as this host's memory does. Padding is skipped.
func Native[T any]() Representation[T] { return Representation[T]{stored: mpiio.Native} }

// External32 stores a T in the standard's portable form: big-endian and unpadded.
func External32[T any]() Representation[T] { return Representation[T]{stored: mpiio.External32} }

// Converted stores each T as the S that encode returns, such as a float64 as a float32.
// The name tells representations apart. The functions may run on any goroutine.
func Converted[T, S any](name string, encode func(T) S, decode func(S) T) Representation[T] {
	element, badElement := datatype.Of[T]()
	stored, badStored := datatype.Of[S]()
	return Representation[T]{err: cmp.Or(badElement, badStored), stored: &mpiio.Representation{
		Name: name,
		Size: func(*datatype.Type) (int, error) { return stored.Size(), nil },
		Encode: func(to []byte, from datatype.Buffer) error {
			converted, err := convertAll(from, element, encode)
			converted.Pack(to, 0)
			return err
		},
		Decode: func(to datatype.Buffer, _ int, from []byte) error {
			converted, err := convertAll(datatype.BytesOf(from), stored, decode)
			return cmp.Or(err, datatype.Copy(to, converted))
		},
	}}
}

// convertAll applies a function to the elements of a buffer, whose type From has been checked.
func convertAll[From, To any](b datatype.Buffer, from *datatype.Type, convert func(From) To) (datatype.Buffer, error) {
	given := make([]From, b.Size()/from.Size())
	room, _ := datatype.Slice(given)
	err := datatype.Copy(room, b)
	results := make([]To, len(given))
	for i, value := range given {
		results[i] = convert(value)
	}
	converted, _ := datatype.Slice(results)
	return converted, err
}

// SetView makes offsets count the elements of a view, and rewinds both pointers.
// Buffers must then be of T. All ranks call it, each with its own layout.
func (f *File) SetView[T any](view View[T]) error {
	element, refusal := datatype.Of[T]()
	tile := cmp.Or(view.Layout.t, element)
	if refusal = cmp.Or(refusal, view.Layout.err, view.Representation.err); refusal == nil && !tile.BuiltFrom(element) {
		refusal = fault.New(fault.Type, "the layout of a view must pick whole elements, not fields")
	}
	return f.manage("File.SetView", func() error {
		return f.file.SetView(mpiio.View{
			Displacement: view.Displacement, Element: element, Tile: tile, Typed: true,
			Representation: cmp.Or(view.Representation.stored, mpiio.Internal),
		}, nil, refusal)
	})
}
