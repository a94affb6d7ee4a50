package bootstrap

import (
	"os"

	"github.com/navette-mpi/navette/internal/control"
	"github.com/navette-mpi/navette/internal/pmi"
)

// Join finds what started this process, from its environment, and joins that
// job. A process that no launcher started is rank 0 of 1.
func Join(getenv func(string) string) (Session, error) {
	switch {
	case getenv(control.AloneVariable) == "1":
		return newLone()
	case getenv(control.AddressVariable) != "":
		return joinAgent(getenv, exitOrphaned)
	case pmi.Offered(getenv) && getenv("PMI_SIZE") != "1":
		return joinPMI(getenv, os.Stderr, exitOrphaned)
	}
	if err := refuseForeign(getenv); err != nil {
		return nil, err
	}
	return newLone()
}
