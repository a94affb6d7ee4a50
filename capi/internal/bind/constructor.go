package bind

import (
	"cmp"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// derived returns the handle of a constructor's result.
func (isLarge large) derived(t *datatype.Type, err error) (handle, error) {
	if err != nil {
		return 0, err
	}
	if isLarge {
		t.MarkLargeCount()
	}
	made := addType(t, false)
	made.constructed()
	return made.handle, nil
}

// readAll reads n elements of each array. A negative n is an error of the given class.
func readAll(n int, class fault.Class, arrays ...integers) ([][]int, error) {
	if n < 0 {
		return nil, fault.New(class, "the length of %s is negative (%d)", arrays[0].name, n)
	}
	lists := make([][]int, len(arrays))
	for i, array := range arrays {
		var err error
		if lists[i], err = array.read(n); err != nil {
			return nil, err
		}
	}
	return lists, nil
}

func mpiTypeContiguous(l large, count int, old *dataType) (handle, error) {
	return l.derived(datatype.Contiguous(count, old.Type))
}

func mpiTypeVector(l large, count, length, stride int, old *dataType) (handle, error) {
	return l.derived(datatype.Vector(count, length, stride, old.Type))
}

func mpiTypeCreateHvector(l large, count, length, stride int, old *dataType) (handle, error) {
	return l.derived(datatype.Hvector(count, length, stride, old.Type))
}

func mpiTypeCreateResized(l large, old *dataType, lower, extent int) (handle, error) {
	return l.derived(datatype.Resized(old.Type, lower, extent))
}

func mpiTypeIndexed(l large, count int, lengths, displacements integers, old *dataType) (handle, error) {
	lists, err := readAll(count, fault.Count, lengths, displacements)
	if err != nil {
		return 0, err
	}
	return l.derived(datatype.Indexed(lists[0], lists[1], old.Type))
}

func mpiTypeCreateHindexed(l large, count int, lengths, displacements integers, old *dataType) (handle, error) {
	lists, err := readAll(count, fault.Count, lengths, displacements)
	if err != nil {
		return 0, err
	}
	return l.derived(datatype.Hindexed(lists[0], lists[1], old.Type))
}

func mpiTypeCreateIndexedBlock(l large, count, length int, displacements integers, old *dataType) (handle, error) {
	lists, err := readAll(count, fault.Count, displacements)
	if err != nil {
		return 0, err
	}
	return l.derived(datatype.IndexedBlock(length, lists[0], old.Type))
}

func mpiTypeCreateHindexedBlock(l large, count, length int, displacements integers, old *dataType) (handle, error) {
	lists, err := readAll(count, fault.Count, displacements)
	if err != nil {
		return 0, err
	}
	return l.derived(datatype.HindexedBlock(length, lists[0], old.Type))
}

func mpiTypeCreateStruct(l large, count int, lengths, displacements integers, types handles) (handle, error) {
	lists, listErr := readAll(count, fault.Count, lengths, displacements)
	layouts, err := layoutsOf(types, count)
	if err = cmp.Or(listErr, err); err != nil {
		return 0, err
	}
	return l.derived(datatype.Struct(lists[0], lists[1], layouts))
}

func mpiTypeCreateSubarray(l large, dimensions int, sizes, subsizes, starts integers, order int, old *dataType) (handle, error) {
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
			blocks[i] = MPI_DISTRIBUTE_DFLT_DARG
		case 19:
			blocks[i] = blockOf19
		}
	}
}

func mpiTypeCreateDarray(l large, ranks, rank, dimensions int, sizes, ways, blockSizes, grid integers, order int, old *dataType) (handle, error) {
	lists, err := readAll(dimensions, fault.Dims, sizes, ways, blockSizes, grid)
	if err != nil {
		return 0, err
	}
	distributions, blocks := make([]datatype.Distribution, dimensions), lists[2]
	for i, way := range lists[1] {
		distributions[i] = datatype.Distribution(way)
		switch blocks[i] {
		case MPI_DISTRIBUTE_DFLT_DARG:
			blocks[i] = datatype.DefaultBlock
		case blockOf19:
			blocks[i] = 19
		}
	}
	return l.derived(datatype.Darray(ranks, rank, lists[0], distributions, blocks, lists[3], datatype.Order(order), old.Type))
}
