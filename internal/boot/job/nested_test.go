package job

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/boot/bootstrap"
	"github.com/navette-mpi/navette/internal/boot/control"
)

func TestLaterJobsKeepClearOfTheFirstOnesFilesAndParent(t *testing.T) {
	names := []string{"NAVETTE_TRACE", "NAVETTE_PROFILE", control.ParentVariable, "NAVETTE_DEBUG", "NAVETTE_SPIN"}
	inherited := []string{"t", "", "port", "0", "1ms"}
	for name, c := range map[string]struct {
		place bootstrap.Membership
		want  []string
	}{
		"the first":         {bootstrap.Membership{}, inherited},
		"a script's second": {bootstrap.Membership{World: 1}, []string{filepath.Join("t", "program-2"), "", "", "0", "1ms"}},
		"started by a rank": {bootstrap.Membership{Nested: true, Map: firstOfThreeSites(t).Map}, []string{filepath.Join("t", "started-00000001"), "", "", "", "1ms"}},
	} {
		getenv := ownVariables(c.place, func(name string) string { return inherited[slices.Index(names, name)] })
		for i, variable := range names {
			if got := getenv(variable); got != c.want[i] {
				t.Errorf("%s: %s is %q, want %q", name, variable, got, c.want[i])
			}
		}
	}
}

func TestOnlyALauncherThatARankStartsDropsVariables(t *testing.T) {
	environ := []string{"EMPTY=", "NAVETTE_DEBUG=0"}
	if got := LauncherEnvironment(environ); !slices.Equal(got, environ) {
		t.Errorf("from a shell: %q", got)
	}
	agent := control.AddressVariable + "=@a"
	if got := LauncherEnvironment(append(environ, agent)); !slices.Equal(got, []string{"EMPTY=", agent}) {
		t.Errorf("from a rank: %q", got)
	}
}
