package control

import "github.com/navette-mpi/navette/internal/base/placement"

// A script may run one MPI program after another. Each gets a world of all
// ranks, with an identity and a secret of its own. Worlds are numbered from 0,
// and one begins when all processes have left the last.

type (
	// Apart answers the Join of a program that a rank has started: it is a job of its own.
	Apart struct{}

	// Rejoin tells the launcher that a process waits for a world.
	Rejoin struct{ World int }

	// NextWorld has agents forget the last world's cards, and welcome processes again.
	NextWorld struct {
		Job    placement.Job
		Secret []byte
	}
)
