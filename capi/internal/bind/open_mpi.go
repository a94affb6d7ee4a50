package bind

import (
	"slices"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/reduce"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// A program that was built for Open MPI may never have met MPICH's checks, and its user cannot mend it.

func init() { comm.ToleratesAliasing = func() bool { return program.C.BuiltForOpenMPI() } }

var (
	operatorsOfIntegers = []*reduce.Op{reduce.Sum, reduce.Prod, reduce.Min, reduce.Max, reduce.Land, reduce.Lor, reduce.Lxor}
	errBytesAsIntegers  = fault.New(fault.Op, "MPI_BYTE has only the bitwise operators; use MPI_UINT8_T")
)

// typeOfBytes returns the datatype as which a collective applies o to MPI_BYTE.
func (o *Op) typeOfBytes() abi.Handle {
	if !program.C.BuiltForOpenMPI() || !slices.Contains(operatorsOfIntegers, o.predefined) {
		return abi.MPI_BYTE
	}
	fault.Tolerate(errBytesAsIntegers)
	return abi.MPI_UINT8_T
}
