package job

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/bootstrap"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/sim/machine"
)

// A job that a rank starts, and a later program of a script, inherit the
// variables of the first. They must not write over its files, or call its parent.

func laterValue(name, value, subdirectory string) string {
	switch {
	case name == control.ParentVariable:
		return ""
	case value != "" && (name == settings.Trace.Variable() || name == settings.Profile.Variable()):
		return filepath.Join(value, subdirectory)
	}
	return value
}

// nestedValue also drops what was meant for the ranks of the outer job.
func nestedValue(name, value string, id uint32) string {
	if name == settings.Debug.Variable() || name == machine.Variable {
		return ""
	}
	return laterValue(name, value, fmt.Sprintf("started-%08x", id))
}

func ownVariables(m bootstrap.Membership, getenv func(string) string) func(string) string {
	switch {
	case m.Nested:
		return func(name string) string { return nestedValue(name, getenv(name), uint32(m.Map.Job())) }
	case m.World > 0:
		return func(name string) string { return laterValue(name, getenv(name), fmt.Sprint("program-", m.World+1)) }
	}
	return getenv
}

// LauncherEnvironment returns the variables from which a launcher starts. They are environ, unless a rank has started it.
func LauncherEnvironment(environ []string) (own []string) {
	if !slices.ContainsFunc(environ, func(pair string) bool { return strings.HasPrefix(pair, control.AddressVariable) }) {
		return environ
	}
	id := rand.Uint32()
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		if changed := nestedValue(name, value, id); changed != "" || value == "" {
			own = append(own, name+"="+changed)
		}
	}
	return own
}
