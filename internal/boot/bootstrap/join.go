package bootstrap

import (
	"context"
	"errors"
	"os"
	"slices"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/boot/pmi"
	"github.com/navette-mpi/navette/internal/boot/pmix"
)

// Join finds what started this process, from its environment, and joins that
// job. A process that no launcher started, or that a rank did, is rank 0 of 1.
// navette is the command that was installed with the caller, if any.
func Join(getenv func(string) string, navette string) (Session, error) {
	stubbed := getenv("PMI_ID") == control.StubID
	if stubbed {
		getenv = without(getenv, "PMI_PORT", "PMI_ID")
	}
	// An agent passes on no server's variables, so these come from a launcher that a rank has started.
	if getenv(control.AddressVariable) != "" && (pmi.Offered(getenv) || getenv("PMIX_NAMESPACE") != "") {
		getenv = without(getenv, control.AddressVariable, "NAVETTE_SIZE")
	}
	s, err := join(getenv, navette)
	if errors.Is(err, errApart) || errors.Is(err, pmi.ErrTaken) {
		s, err = newSingleton(true)
	}
	if err == nil {
		markMember(getenv, stubbed)
	}
	return s, err
}

var errApart = errors.New("a rank has started this program")

func join(getenv func(string) string, navette string) (Session, error) {
	switch {
	case startedByMember(getenv):
		return nil, errApart
	case getenv(control.AloneVariable) == "1":
		return newSingleton(false)
	case getenv(control.AddressVariable) != "":
		return joinAgent(getenv, exitOrphaned)
	case pmi.Offered(getenv) && getenv("PMI_SIZE") != "1":
		return joinPMI(plainPMI, getenv, os.Stderr, exitOrphaned)
	case pmix.Offered(getenv) && !pmix.Alone(getenv):
		return joinPMI(bridgedPMIx(navette), getenv, os.Stderr, exitOrphaned)
	}
	if err := refuseForeign(getenv); err != nil {
		return nil, err
	}
	return newSingleton(false)
}

var plainPMI = protocol{"PMI", func(ctx context.Context, getenv func(string) string, _ settings.Values) (*pmi.Client, error) {
	return pmi.Connect(ctx, getenv)
}}

func bridgedPMIx(navette string) protocol {
	return protocol{"PMIx", func(ctx context.Context, getenv func(string) string, values settings.Values) (*pmi.Client, error) {
		return pmix.Connect(ctx, getenv, navette, settings.PMIxLibrary.Get(values))
	}}
}

func without(getenv func(string) string, hidden ...string) func(string) string {
	return func(name string) string {
		if slices.Contains(hidden, name) {
			return ""
		}
		return getenv(name)
	}
}
