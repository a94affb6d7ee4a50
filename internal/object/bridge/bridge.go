// Package bridge lets the packages beside mpi reach what mpi does not export.
// Package mpi fills it in.
package bridge

import (
	"context"

	"github.com/navette-mpi/navette/internal/object/comm"
)

// Wrap returns the *mpi.Comm of a communicator.
var Wrap func(*comm.Comm) any

// Unwrap returns the communicator of an *mpi.Comm, and the context of its blocking calls.
var Unwrap func(any) (*comm.Comm, context.Context)
