package self

import (
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/diag/check"
)

// A C program gets away with what Open MPI and MPICH both let pass, if that does no harm. --check reports it.
func init() {
	fault.Tolerate = func(breach error) {
		if c := Checker(); c != nil {
			c.Breach(Rank, breach)
		}
	}
}

// Checker returns nil unless the job runs with --check.
func Checker() *check.Checker {
	if Process == nil {
		return nil
	}
	return check.Of(Process)
}
