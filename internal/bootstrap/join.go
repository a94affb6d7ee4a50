package bootstrap

import "github.com/navette-mpi/navette/internal/control"

// Join finds what started this process, from its environment, and joins that
// job. A process that no launcher started is rank 0 of 1.
func Join(getenv func(string) string) (Session, error) {
	if getenv(control.AddressVariable) != "" {
		return joinAgent(getenv, exitOrphaned)
	}
	return newLone()
}
