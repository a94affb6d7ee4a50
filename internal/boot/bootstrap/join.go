package bootstrap

import (
	"errors"
	"os"
	"slices"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/boot/pmi"
)

// Join finds what started this process, from its environment, and joins that
// job. A process that no launcher started, or that a rank did, is rank 0 of 1.
func Join(getenv func(string) string) (Session, error) {
	stubbed := getenv("PMI_ID") == control.StubID
	if stubbed {
		getenv = without(getenv, "PMI_PORT", "PMI_ID")
	}
	// An agent passes on no server's variables, so these come from a launcher that a rank has started.
	if getenv(control.AddressVariable) != "" && (pmi.Offered(getenv) || getenv("PMIX_NAMESPACE") != "") {
		getenv = without(getenv, control.AddressVariable, "NAVETTE_SIZE")
	}
	s, err := join(getenv)
	if errors.Is(err, errApart) || errors.Is(err, pmi.ErrTaken) {
		s, err = newSingleton(true)
	}
	if err == nil {
		markMember(getenv, stubbed)
	}
	return s, err
}

var errApart = errors.New("a rank has started this program")

func join(getenv func(string) string) (Session, error) {
	switch {
	case startedByMember(getenv):
		return nil, errApart
	case getenv(control.AloneVariable) == "1":
		return newSingleton(false)
	case getenv(control.AddressVariable) != "":
		return joinAgent(getenv, exitOrphaned)
	case pmi.Offered(getenv) && getenv("PMI_SIZE") != "1":
		return joinPMI(getenv, os.Stderr, exitOrphaned)
	}
	if err := refuseForeign(getenv); err != nil {
		return nil, err
	}
	return newSingleton(false)
}

func without(getenv func(string) string, hidden ...string) func(string) string {
	return func(name string) string {
		if slices.Contains(hidden, name) {
			return ""
		}
		return getenv(name)
	}
}
