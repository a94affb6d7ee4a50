// Package bridge lets the packages beside mpi reach what mpi does not export.
// Package mpi fills it in.
package bridge

import "github.com/navette-mpi/navette/internal/comm"

// Wrap returns the *mpi.Comm of a communicator.
var Wrap func(*comm.Comm) any
