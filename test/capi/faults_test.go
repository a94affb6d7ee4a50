//go:build ctests

package capi

import (
	"strings"
	"testing"
)

func TestACProgramOutlivesTwoRanks(t *testing.T) {
	program := build(t, "testdata/faults.c")
	for _, transport := range []string{"shm", "tcp"} {
		o := attempt(t, prefix+"/bin/mpiexec", "--survive", "--transport", transport, "-n", "4", program)
		if o.status != 0 || o.stdout != strings.Repeat("the survivors add up to 5\n", 2) {
			t.Errorf("%s: status %d, with\n%s%s", transport, o.status, o.stdout, o.stderr)
		}
		wantIn(t, o.stderr, "SIGKILL", "status 9", "without 2 of its 4 ranks")
	}
}
