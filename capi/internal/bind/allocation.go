package bind

import (
	"strconv"
	"sync"

	"github.com/navette-mpi/navette/capi/internal/cmem"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/internal/base/fault"
)

// allocations are the addresses that MPI_Free_mem may be given.
var allocations sync.Map

const cacheLine = 64

func AllocMem(size int, advice Hints, variable *cmem.Address) error {
	if size < 0 {
		return fault.New(fault.Arg, "the size is negative (%d)", size)
	}
	alignment := cacheLine
	if text, ok := advice.Get("mpi_minimum_memory_alignment"); ok {
		wanted, err := strconv.Atoi(text)
		if err != nil || wanted <= 0 || wanted&(wanted-1) != 0 {
			return fault.New(fault.InfoValue, "mpi_minimum_memory_alignment is %q, not a power of two", text)
		}
		alignment = max(alignment, wanted)
	}
	memory := cmem.Address(program.C.Allocate(max(size, 1), alignment))
	if memory == 0 {
		return fault.New(fault.NoMem, "%d bytes cannot be allocated", size)
	}
	allocations.Store(memory, nil)
	*variable = memory
	return nil
}

func FreeMem(memory cmem.Address) error {
	if _, ours := allocations.LoadAndDelete(memory); !ours && memory != 0 {
		return fault.New(fault.Base, "%#x does not come from MPI_Alloc_mem, or has been freed", uintptr(memory))
	}
	program.C.Release(uintptr(memory))
	return nil
}
