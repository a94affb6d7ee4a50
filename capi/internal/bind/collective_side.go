package bind

import (
	"cmp"
	"sync"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/handle"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// A Side is what a collective sends or receives. It is looked at only on the
// ranks where it is significant, for elsewhere the program may pass anything.
type Side struct {
	RawBuffer
	// These arrays are in use if they have a name.
	Counts, Offsets cmem.Integers
	Datatypes       cmem.Handles

	lists *blockLists
}

// The generator fills in the arrays of a side that is declared by one of these names.
type (
	SideV = Side // counts, and displacements in extents
	SideW = Side // counts, displacements in bytes, and datatypes
)

// blockLists is memory for a side's arrays, which package comm copies.
type blockLists struct {
	counts, offsets []int
	types           []*datatype.Type
}

var spareLists = sync.Pool{New: func() any { return new(blockLists) }}

// fillPlain describes a side that is safe to look at wherever it is, and reports whether s is one.
func (s *Side) fillPlain(blocks *coll.Blocks) bool {
	t := Datatypes.Find(s.Datatype)
	if t == nil || s.At == abi.MPI_IN_PLACE || s.Counts.Name != "" {
		return false
	}
	blocks.Base, blocks.Count, blocks.Type = s.At.Pointer(), s.Count, t.Type
	return true
}

// fill describes the side's n blocks. Package comm checks the result.
func (s *Side) fill(blocks *coll.Blocks, n int) error {
	if n == 0 {
		return nil
	}
	if s.At == abi.MPI_IN_PLACE && (s.Count > 0 || s.Counts.Name != "") {
		return errInPlace
	}
	blocks.Base, blocks.Count = s.At.Pointer(), s.Count
	if s.Datatypes.Name == "" {
		t, err := Datatypes.Get(s.Datatype)
		if err != nil {
			return err
		}
		blocks.Type = t.Type
	}
	if s.Counts.Name == "" {
		return nil
	}
	return s.fillLists(blocks, n)
}

func (s *Side) fillLists(blocks *coll.Blocks, n int) (err error) {
	l := spareLists.Get().(*blockLists)
	s.lists = l
	l.counts, err = s.Counts.AppendTo(l.counts[:0], n)
	if blocks.Counts = l.counts; err != nil || s.Offsets.Name == "" {
		return err
	}
	l.offsets, err = s.Offsets.AppendTo(l.offsets[:0], n)
	if blocks.Offsets = l.offsets; err != nil || s.Datatypes.Name == "" {
		return err
	}
	list, err := s.Datatypes.Slice(n)
	l.types = l.types[:0]
	for i, h := range list {
		t := Datatypes.Find(h)
		switch {
		case t != nil:
			l.types = append(l.types, t.Type)
		case l.counts[i] == 0: // programs leave the types of empty blocks unset
			l.types = append(l.types, datatype.Byte)
		default:
			err = cmp.Or(err, handle.Datatype.Invalid(h))
		}
	}
	blocks.Type, blocks.Types = datatype.Byte, l.types
	return err
}

func (s *Side) release() {
	if s.lists != nil {
		spareLists.Put(s.lists)
	}
}
