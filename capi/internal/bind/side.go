package bind

import (
	"cmp"
	"sync"

	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// A side is what a collective sends or receives. It is looked at only on the
// ranks where it is significant, for elsewhere the program may pass anything.
type side struct {
	span
	// These arrays are in use if they have a name.
	counts, offsets integers
	datatypes       handles

	lists *blockLists
}

// The generator fills in the arrays of a side that is declared by one of these names.
type (
	sideV = side // counts, and displacements in extents
	sideW = side // counts, displacements in bytes, and datatypes
)

// blockLists is memory for a side's arrays, which package comm copies.
type blockLists struct {
	counts, offsets []int
	types           []*datatype.Type
}

var spareLists = sync.Pool{New: func() any { return new(blockLists) }}

// fillPlain describes a side that is safe to look at wherever it is, and reports whether s is one.
func (s *side) fillPlain(blocks *coll.Blocks) bool {
	t := datatypes.find(s.datatype)
	if t == nil || s.at == MPI_IN_PLACE || s.counts.name != "" {
		return false
	}
	blocks.Base, blocks.Count, blocks.Type = s.at.pointer(), s.count, t.Type
	return true
}

// fill describes the side's n blocks. Package comm checks the result.
func (s *side) fill(blocks *coll.Blocks, n int) error {
	if n == 0 {
		return nil
	}
	if s.at == MPI_IN_PLACE && (s.count > 0 || s.counts.name != "") {
		return errInPlace
	}
	blocks.Base, blocks.Count = s.at.pointer(), s.count
	if s.datatypes.name == "" {
		t, err := datatypes.get(s.datatype)
		if err != nil {
			return err
		}
		blocks.Type = t.Type
	}
	if s.counts.name == "" {
		return nil
	}
	return s.fillLists(blocks, n)
}

func (s *side) fillLists(blocks *coll.Blocks, n int) (err error) {
	l := spareLists.Get().(*blockLists)
	s.lists = l
	l.counts, err = s.counts.appendTo(l.counts[:0], n)
	if blocks.Counts = l.counts; err != nil || s.offsets.name == "" {
		return err
	}
	l.offsets, err = s.offsets.appendTo(l.offsets[:0], n)
	if blocks.Offsets = l.offsets; err != nil || s.datatypes.name == "" {
		return err
	}
	list, err := s.datatypes.slice(n)
	l.types = l.types[:0]
	for i, h := range list {
		t := datatypes.find(h)
		switch {
		case t != nil:
			l.types = append(l.types, t.Type)
		case l.counts[i] == 0: // programs leave the types of empty blocks unset
			l.types = append(l.types, datatype.Byte)
		default:
			err = cmp.Or(err, datatypeKind.invalid(h))
		}
	}
	blocks.Type, blocks.Types = datatype.Byte, l.types
	return err
}

func (s *side) release() {
	if s.lists != nil {
		spareLists.Put(s.lists)
	}
}
