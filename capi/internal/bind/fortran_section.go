package bind

import (
	"hash/maphash"
	"sync/atomic"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// section is struct section of capi/fortran/sections.c.
type section struct {
	element, rank int
	dimensions    [15]datatype.Dimension
}

// A selection is the part of a section that a call names.
type selection struct {
	section
	partitions, count int
	of                *datatype.Type
}

type selected struct {
	selection
	*datatype.Type
}

// A program exchanges the same few sections at every step, and a datatype costs
// several small messages to make. These are recent ones, by their hashes.
var (
	recentSelections [256]atomic.Pointer[selected]
	selectionSeed    = maphash.MakeSeed()
)

func (s selection) datatype() (*datatype.Type, error) {
	place := &recentSelections[maphash.Comparable(selectionSeed, s)%uint64(len(recentSelections))]
	if recent := place.Load(); recent != nil && recent.selection == s {
		return recent.Type, nil
	}
	t, err := datatype.NewSection(s.element, s.dimensions[:s.rank]).Select(s.partitions, s.count, s.of)
	if err == nil && s.of.Predefined() && s.element%s.of.Extent() == 0 { // others may take a block for each element
		place.Store(&selected{s, t})
	}
	return t, err
}

// selectSection makes the datatype for a section. It leaves a bad count or datatype to the call itself, which reports it as in C.
func selectSection(_ abi.Handle, f *cmem.Frame) error {
	partitions, count, of := f.Int(4), f.Int(5), Datatypes.Find(f.Handle(6))
	if of == nil || !of.Committed() || of.Size() == 0 || count <= 0 || partitions <= 0 {
		return nil
	}
	t, err := selection{*f.Address(3).As[section](), partitions, count, of.Type}.datatype()
	if err == nil {
		f.Address(7).Set(addType(t, false).Handle)
	}
	return err
}

func forgetSection(h abi.Handle, _ *cmem.Frame) error {
	Datatypes.Remove(h)
	return nil
}

func refuseSection(abi.Handle, *cmem.Frame) error {
	return fault.New(fault.Buffer, "the array section has gaps, and this call needs contiguous memory")
}

// checkSection refuses a count that reaches past the contiguous copy of a section.
func checkSection(_ abi.Handle, f *cmem.Frame) error {
	size, count, of := f.Int(3), f.Int(4), Datatypes.Find(f.Handle(5))
	if of == nil || count <= 0 {
		return nil
	}
	if low, high := (datatype.Buffer{Count: count, Type: of.Type}).Span(); low < 0 || high > size {
		return fault.New(fault.Count, "%d elements of %v reach past the array section, which has %d bytes", count, of.Type, size)
	}
	return nil
}
