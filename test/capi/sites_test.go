//go:build ctests

package capi

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

// overSites runs a program on four ranks at three sites, two of which meet only through the third.
func overSites(t *testing.T, program string) string {
	t.Helper()
	return run(t, prefix+"/bin/navette", "run", "--sites", "testdata/sites.toml", program)
}

func TestProgramSeesItsSite(t *testing.T) {
	wantIn(t, overSites(t, build(t, "testdata/sites.c")), "layout", "other_ranks")
}

func TestUnchangedProgramsGiveEqualResultsOverSites(t *testing.T) {
	for _, name := range []string{"point", "requests", "datatypes", "collectives"} {
		t.Run(name, func(t *testing.T) {
			program := build(t, "testdata/"+name+".c")
			together := run(t, prefix+"/bin/mpiexec", "-n", "4", program)
			if diff := cmp.Diff(together, overSites(t, program)); diff != "" || together == "" {
				t.Errorf("output (-one host +sites):\n%s", diff)
			}
		})
	}
}
