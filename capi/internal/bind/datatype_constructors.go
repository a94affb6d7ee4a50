package bind

import (
	"cmp"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// derived returns the handle of a constructor's result.
func (isLarge Large) derived(t *datatype.Type, err error) (abi.Handle, error) {
	if err != nil {
		return 0, err
	}
	if isLarge {
		t.MarkLargeCount()
	}
	made := addType(t, false)
	made.constructed()
	return made.Handle, nil
}

// readAll reads n elements of each array. A negative n is an error of the given class.
func readAll(n int, class fault.Class, arrays ...cmem.Integers) ([][]int, error) {
	if n < 0 {
		return nil, fault.New(class, "the length of %s is negative (%d)", arrays[0].Name, n)
	}
	lists := make([][]int, len(arrays))
	for i, array := range arrays {
		var err error
		if lists[i], err = array.Read(n); err != nil {
			return nil, err
		}
	}
	return lists, nil
}

func TypeContiguous(l Large, count int, old *Datatype) (abi.Handle, error) {
	return l.derived(datatype.Contiguous(count, old.Type))
}

func TypeVector(l Large, count, length, stride int, old *Datatype) (abi.Handle, error) {
	return l.derived(datatype.Vector(count, length, stride, old.Type))
}

func TypeCreateHvector(l Large, count, length, stride int, old *Datatype) (abi.Handle, error) {
	return l.derived(datatype.Hvector(count, length, stride, old.Type))
}

func TypeCreateResized(l Large, old *Datatype, lower, extent int) (abi.Handle, error) {
	return l.derived(datatype.Resized(old.Type, lower, extent))
}

func TypeIndexed(l Large, count int, lengths, displacements cmem.Integers, old *Datatype) (abi.Handle, error) {
	lists, err := readAll(count, fault.Count, lengths, displacements)
	if err != nil {
		return 0, err
	}
	return l.derived(datatype.Indexed(lists[0], lists[1], old.Type))
}

func TypeCreateHindexed(l Large, count int, lengths, displacements cmem.Integers, old *Datatype) (abi.Handle, error) {
	lists, err := readAll(count, fault.Count, lengths, displacements)
	if err != nil {
		return 0, err
	}
	return l.derived(datatype.Hindexed(lists[0], lists[1], old.Type))
}

func TypeCreateIndexedBlock(l Large, count, length int, displacements cmem.Integers, old *Datatype) (abi.Handle, error) {
	lists, err := readAll(count, fault.Count, displacements)
	if err != nil {
		return 0, err
	}
	return l.derived(datatype.IndexedBlock(length, lists[0], old.Type))
}

func TypeCreateHindexedBlock(l Large, count, length int, displacements cmem.Integers, old *Datatype) (abi.Handle, error) {
	lists, err := readAll(count, fault.Count, displacements)
	if err != nil {
		return 0, err
	}
	return l.derived(datatype.HindexedBlock(length, lists[0], old.Type))
}

func TypeCreateStruct(l Large, count int, lengths, displacements cmem.Integers, types cmem.Handles) (abi.Handle, error) {
	lists, listErr := readAll(count, fault.Count, lengths, displacements)
	layouts, err := layoutsOf(types, count)
	if err = cmp.Or(listErr, err); err != nil {
		return 0, err
	}
	return l.derived(datatype.Struct(lists[0], lists[1], layouts))
}

func TypeCreateSubarray(l Large, dimensions int, sizes, subsizes, starts cmem.Integers, order int, old *Datatype) (abi.Handle, error) {
	lists, err := readAll(dimensions, fault.Dims, sizes, subsizes, starts)
	if err != nil {
		return 0, err
	}
	return l.derived(datatype.Subarray(lists[0], lists[1], lists[2], datatype.Order(order), old.Type))
}

// restoreBlockSizes turns those among the integers of a darray's contents back into what the program gave.
func restoreBlockSizes(contents []int) {
	dimensions, order := contents[2], len(contents)-1
	blocks := contents[order-2*dimensions : order-dimensions]
	for i, block := range blocks {
		switch block {
		case datatype.DefaultBlock:
			blocks[i] = abi.MPI_DISTRIBUTE_DFLT_DARG
		case 19:
			blocks[i] = abi.BlockOf19
		}
	}
}

func TypeCreateDarray(l Large, ranks, rank, dimensions int, sizes, ways, blockSizes, grid cmem.Integers, order int, old *Datatype) (abi.Handle, error) {
	lists, err := readAll(dimensions, fault.Dims, sizes, ways, blockSizes, grid)
	if err != nil {
		return 0, err
	}
	distributions, blocks := make([]datatype.Distribution, dimensions), lists[2]
	for i, way := range lists[1] {
		distributions[i] = datatype.Distribution(way)
		switch blocks[i] {
		case abi.MPI_DISTRIBUTE_DFLT_DARG:
			blocks[i] = datatype.DefaultBlock
		case abi.BlockOf19:
			blocks[i] = 19
		}
	}
	return l.derived(datatype.Darray(ranks, rank, lists[0], distributions, blocks, lists[3], datatype.Order(order), old.Type))
}
