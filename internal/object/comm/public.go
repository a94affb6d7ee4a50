package comm

import "context"

// Package mpi fills these in, so that the packages beside it reach what it does not export.
var (
	// Wrap returns the *mpi.Comm of a communicator.
	Wrap func(*Comm) any

	// Unwrap returns the communicator of an *mpi.Comm, and the context of its blocking calls.
	Unwrap func(any) (*Comm, context.Context)
)
