package mpi

import (
	"reflect"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// Contiguous picks the first count elements.
func Contiguous[T any](count int) Datatype[T] {
	return newDatatype[T]("Contiguous", func(element *datatype.Type) (*datatype.Type, error) {
		return datatype.Contiguous(count, element)
	})
}

// Vector picks count blocks of length elements, which start stride elements apart.
func Vector[T any](count, length, stride int) Datatype[T] {
	return newDatatype[T]("Vector", func(element *datatype.Type) (*datatype.Type, error) {
		return datatype.Vector(count, length, stride, element)
	})
}

// Indexed picks, for each i, lengths[i] elements from index starts[i].
func Indexed[T any](lengths, starts []int) Datatype[T] {
	return newDatatype[T]("Indexed", func(element *datatype.Type) (*datatype.Type, error) {
		return datatype.Indexed(lengths, starts, element)
	})
}

// IndexedBlock picks length elements from each index in starts.
func IndexedBlock[T any](length int, starts []int) Datatype[T] {
	return newDatatype[T]("IndexedBlock", func(element *datatype.Type) (*datatype.Type, error) {
		return datatype.IndexedBlock(length, starts, element)
	})
}

// Subarray picks the box of subsizes at starts out of a grid of sizes. Grids are
// row-major: the last index varies fastest. The extent is the whole grid.
func Subarray[T any](sizes, subsizes, starts []int) Datatype[T] {
	return newDatatype[T]("Subarray", func(element *datatype.Type) (*datatype.Type, error) {
		return datatype.Subarray(sizes, subsizes, starts, datatype.OrderC, element)
	})
}

// Face picks the elements of a row-major grid of sizes whose coordinate along
// axis is index: a plane of a 3-D grid, or a row or column of a 2-D one.
// The extent is the whole grid.
func Face[T any](sizes []int, axis, index int) Datatype[T] {
	return newDatatype[T]("Face", func(element *datatype.Type) (*datatype.Type, error) {
		if axis < 0 || axis >= len(sizes) {
			return nil, fault.New(fault.Arg, "a grid of %d dimensions has no axis %d", len(sizes), axis)
		}
		if index < 0 || index >= sizes[axis] {
			return nil, fault.New(fault.Arg, "index %d is outside axis %d, whose size is %d", index, axis, sizes[axis])
		}
		subsizes, starts := slices.Clone(sizes), make([]int, len(sizes))
		subsizes[axis], starts[axis] = 1, index
		return datatype.Subarray(sizes, subsizes, starts, datatype.OrderC, element)
	})
}

// Distribution says how Darray divides one dimension of a grid.
type Distribution struct {
	Size  int // elements along the dimension
	Ranks int // ranks along the dimension
	Block int // elements dealt to each rank in turn; 0 gives each rank one block, as even as can be
}

// Darray picks what rank owns of a row-major grid that is distributed, by blocks
// or block-cyclically, over a row-major grid of ranks. The extent is the whole grid.
func Darray[T any](rank int, dimensions ...Distribution) Datatype[T] {
	return newDatatype[T]("Darray", func(element *datatype.Type) (*datatype.Type, error) {
		var sizes, blocks, grid []int
		var ways []datatype.Distribution
		ranks := 1
		for i, d := range dimensions {
			if d.Ranks < 1 || d.Block < 0 {
				return nil, fault.New(fault.Arg, "dimension %d is %+v: Ranks must be positive, and Block not negative", i, d)
			}
			way := datatype.DistributeCyclic
			if d.Block == 0 {
				way, d.Block = datatype.DistributeBlock, datatype.DefaultBlock
			}
			sizes, blocks, grid, ways = append(sizes, d.Size), append(blocks, d.Block), append(grid, d.Ranks), append(ways, way)
			ranks *= d.Ranks
		}
		return datatype.Darray(ranks, rank, sizes, ways, blocks, grid, datatype.OrderC, element)
	})
}

// Fields picks the named fields, in that order, of one struct T. A name such as
// "Position.X" reaches into a nested struct. Use Repeat for several elements:
//
//	positions := mpi.Fields[Particle]("X", "Y").Repeat(len(particles))
//
// Whole structs need no Datatype. T itself must hold no pointers.
func Fields[T any](names ...string) Datatype[T] {
	return newDatatype[T]("Fields", func(*datatype.Type) (*datatype.Type, error) {
		offsets, types := make([]int, len(names)), make([]*datatype.Type, len(names))
		for i, name := range names {
			var err error
			if offsets[i], types[i], err = findField(reflect.TypeFor[T](), name); err != nil {
				return nil, err
			}
		}
		t, err := oneOfEach(offsets, types)
		if err != nil {
			return nil, err
		}
		return datatype.Resized(t, 0, sizeOf[T]())
	})
}

func findField(within reflect.Type, path string) (offset int, t *datatype.Type, err error) {
	for name := range strings.SplitSeq(path, ".") {
		if within.Kind() != reflect.Struct {
			return 0, nil, fault.New(fault.Type, "%v is not a struct, so it has no field %q", within, name)
		}
		found, ok := within.FieldByName(name)
		if !ok || name == "_" {
			return 0, nil, fault.New(fault.Arg, "%v has no field %q", within, name)
		}
		for _, index := range found.Index {
			field := within.Field(index)
			offset, within = offset+int(field.Offset), field.Type
		}
	}
	t, err = datatype.OfType(within)
	return offset, t, err
}

// Concat picks the elements of each part in turn, as MPI_Type_create_struct
// does. All parts count from the start of the slice; move one with At.
func Concat[T any](parts ...Datatype[T]) Datatype[T] {
	return newDatatype[T]("Concat", func(*datatype.Type) (*datatype.Type, error) {
		types := make([]*datatype.Type, len(parts))
		for i, part := range parts {
			if err := part.usableAsPart(); err != nil {
				return nil, err
			}
			types[i] = part.t
		}
		return oneOfEach(make([]int, len(parts)), types)
	})
}

func oneOfEach(offsets []int, types []*datatype.Type) (*datatype.Type, error) {
	return datatype.Struct(slices.Repeat([]int{1}, len(types)), offsets, types)
}

// Repeat returns count copies of d, each one extent after the last.
func (d Datatype[T]) Repeat(count int) Datatype[T] {
	return d.derive("Repeat", nil, func([]int) (*datatype.Type, error) { return datatype.Contiguous(count, d.t) })
}

// Strided returns count copies of d, each stride elements after the last.
func (d Datatype[T]) Strided(count, stride int) Datatype[T] {
	return d.derive("Strided", []int{stride}, func(bytes []int) (*datatype.Type, error) {
		return datatype.Hvector(count, 1, bytes[0], d.t)
	})
}

// At returns a copy of d at each of the indices.
func (d Datatype[T]) At(indices ...int) Datatype[T] {
	return d.derive("At", indices, func(bytes []int) (*datatype.Type, error) { return datatype.HindexedBlock(1, bytes, d.t) })
}

// Resized returns d with other bounds. It picks the same elements, but Repeat
// places its copies extent elements apart.
func (d Datatype[T]) Resized(lower, extent int) Datatype[T] {
	return d.derive("Resized", []int{lower, extent}, func(bytes []int) (*datatype.Type, error) {
		return datatype.Resized(d.t, bytes[0], bytes[1])
	})
}

// derive calls construct with distances converted from elements to bytes.
func (d Datatype[T]) derive(call string, distances []int, construct func(bytes []int) (*datatype.Type, error)) Datatype[T] {
	if d.err != nil {
		return d
	}
	return newDatatype[T](call, func(element *datatype.Type) (*datatype.Type, error) {
		if err := d.usableAsPart(); err != nil {
			return nil, err
		}
		size, bytes := element.Extent(), make([]int, len(distances))
		for i, n := range distances {
			if bytes[i] = n * size; size > 0 && bytes[i]/size != n {
				return nil, fault.New(fault.ValueTooLarge, "a distance of %d elements overflows", n)
			}
		}
		return construct(bytes)
	})
}

func (d Datatype[T]) usableAsPart() error {
	if d.t == nil && d.err == nil {
		return fault.New(fault.Type, "the zero Datatype has no layout to build on: start from Contiguous")
	}
	return d.err
}

// newDatatype calls construct with the type of a T, and names the call in any error.
func newDatatype[T any](call string, construct func(element *datatype.Type) (*datatype.Type, error)) Datatype[T] {
	t, err := datatype.Of[T]()
	if err == nil {
		t, err = construct(t)
	}
	if err != nil {
		return Datatype[T]{err: fault.New(fault.ClassOf(err), "datatype %s: %w", call, err)}
	}
	return Datatype[T]{t: t.Commit()}
}
