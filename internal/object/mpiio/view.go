package mpiio

import (
	"cmp"
	"hash/crc32"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/object/info"
)

// Current is the displacement of a view that starts at the shared pointer.
const Current = -1

// A View is the part of the file that a rank sees: Tile, repeated from Displacement on.
type View struct {
	Displacement   int64
	Element, Tile  *datatype.Type // the standard's etype and filetype
	Representation *Representation

	// Typed says that all of Tile's distances are in elements, and that buffers must hold those too.
	Typed bool
}

// view never changes, so an access keeps the one that it began with.
type view struct {
	View
	datatype.Tiling
	elementSize, elementExtent int // in the file

	sieved bool // some rank's writes gain by sieving; equal on all

	// description returns the layout in portable form, which takes as long as the layout has blocks.
	description func() []byte
}

func (v View) storage() *datatype.Storage {
	s := &datatype.Storage{Size: v.Representation.Size}
	if v.Typed {
		s.Unit = v.Element
	}
	return s
}

func newView(given View, mode Mode) (*view, error) {
	storage := given.storage()
	var tilings [2]datatype.Tiling
	for i, t := range []*datatype.Type{given.Element, given.Tile} {
		if !t.Committed() {
			return nil, fault.New(fault.Type, "a datatype of the view is not committed: call MPI_Type_commit first")
		}
		layout, err := storage.Layout(t)
		if err != nil {
			return nil, err
		}
		// The class is the one that programs written for ROMIO expect.
		switch tilings[i] = datatype.Tile(0, layout); {
		case tilings[i].Descends() || layout.Extent() < 0:
			return nil, fault.New(fault.IO, "the displacements of a view must not be negative or decrease: sort them, and reorder the data in memory")
		case tilings[i].Overlaps() && mode&ReadOnly == 0:
			return nil, fault.New(fault.IO, "the view shows some bytes twice, which only a read-only file allows")
		}
	}
	element, tile := tilings[0].Layout(), tilings[1].Layout()
	if element.Size() == 0 || tile.Size()%element.Size() != 0 {
		return nil, fault.New(fault.Type, "the view's layout has %d bytes, which are not whole elements of %d", tile.Size(), element.Size())
	}
	description := sync.OnceValue(func() []byte { return tile.AppendPortable(nil, nil) })
	return &view{given, tilings[1], element.Size(), element.Extent(), false, description}, nil
}

// View returns the view in force.
func (f *File) View() View {
	v, _ := f.state() // a closed file still has its last
	return v.View
}

// SetView sets this rank's view, and rewinds both pointers. It is collective.
// Refusal is as in Spec; with one, the view is not looked at.
func (f *File) SetView(given View, hints *info.Info, refusal error) error {
	return f.collectively(func() error {
		changed, badHint := f.hintsInForce().with(hints, f.comm.Size())
		arguments := changed.arguments()
		var next *view
		if refusal = cmp.Or(refusal, badHint, f.checkDisplacement(given.Displacement)); refusal == nil {
			next, refusal = newView(given, f.mode)
		}
		if refusal == nil {
			arguments = append(arguments, argument{"extent of the view's element", int64(next.elementExtent), func(int64) {}},
				argument{name: "data representation", value: int64(crc32.ChecksumIEEE([]byte(given.Representation.Name)))})
		}
		if err := f.agree(refusal, arguments...); err != nil {
			return err
		}
		shared, err := f.onRankZero(func() (int, error) { return f.ask(command{opcode: setPointer}) })
		if err == nil && next.Displacement == Current {
			next.Displacement, err = f.ByteOffset(int64(shared))
		}
		if err != nil {
			return err
		}
		if f.mode&UniqueOpen != 0 {
			if next.sieved, err = f.agreeToSieve(next); err != nil {
				return err
			}
		}
		next.Tiling = next.At(int(next.Displacement))
		f.mu.Lock()
		defer f.mu.Unlock()
		f.view, f.hints, f.pointer = next, changed, 0
		return nil
	})
}

func (f *File) checkDisplacement(displacement int64) error {
	switch sequential := f.mode&Sequential != 0; {
	case sequential != (displacement == Current):
		return fault.New(fault.Arg, "the displacement is %d: a sequential file, and no other, takes the current one (%d)", displacement, Current)
	case displacement < Current || displacement > maxOffset:
		return fault.New(fault.Arg, "a view cannot start at byte %d", displacement)
	}
	return nil
}

// locate returns the position of an index, having checked that size bytes from there can be addressed.
func (v *view) locate(index int64, size int) (int, error) {
	if index < 0 {
		return 0, fault.New(fault.Arg, "the offset is negative (%d)", index)
	}
	if !addressable(v.Tiling, float64(index)*float64(v.elementSize)+float64(size)) {
		return 0, errTooFar
	}
	return int(index) * v.elementSize, nil
}

// addressable reports whether the positions up to end, and their offsets, are at most maxOffset.
func addressable(t datatype.Tiling, end float64) bool {
	tile := t.Layout()
	lower, span := tile.TrueBounds()
	tiles := end / float64(max(tile.Size(), 1))
	return end <= maxOffset && float64(t.Origin())+tiles*float64(tile.Extent())+float64(lower)+float64(span) <= maxOffset
}

// ByteOffset returns the offset of the element at an index.
func (f *File) ByteOffset(index int64) (int64, error) {
	v, err := f.state()
	if err != nil {
		return 0, err
	}
	position, err := v.locate(index, 1)
	if err != nil || v.Layout().Size() == 0 {
		return int64(v.Origin()), err
	}
	return int64(v.Offset(position)), nil
}

// Extent returns the extent of a type in the file.
func (f *File) Extent(t *datatype.Type) (int, error) {
	layout, err := f.View().storage().Layout(t)
	if err != nil {
		return 0, err
	}
	return layout.Extent(), nil
}

// end returns the index of the first element that starts past a file of some size.
func (v *view) end(size int) int {
	tile := v.Layout()
	tiles := 1
	if tile.Extent() > 0 {
		tiles += max(size-v.Origin(), 0) / tile.Extent()
	}
	return (v.Reach(0, tiles*tile.Size(), size) + v.elementSize - 1) / v.elementSize
}
