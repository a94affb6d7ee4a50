//go:build ctests

package capi

import (
	"regexp"
	"strings"
	"testing"
)

func TestCheckNamesTheLinesOfC(t *testing.T) {
	program := t.TempDir() + "/program"
	run(t, prefix+"/bin/mpicc", "-g", "testdata/mistakes.c", "-o", program)
	o := attempt(t, prefix+"/bin/mpiexec", "-n", "2", "--check", "--deadlock-after", "100ms", program)
	if o.status == 0 {
		t.Error("the job succeeded")
	}
	for _, want := range []string{
		`the operator .*\n  rank 0, in MPI_Allreduce at @10, names MPI_SUM\n  rank 1, in MPI_Allreduce at @10, names MPI_MAX`,
		`types .* differ\n  rank 0, in MPI_Isend at @12, sends 1 int32_t\n  rank 1, in MPI_Recv at @17, expects 1 float\n`,
		`changed in flight\n  rank 0, in MPI_Isend at @12, .*\n  rank 0, in MPI_Wait at @14, `,
		`never received\n  rank 0, in MPI_Send at @15, .*\n  rank 1, in MPI_Finalize at @20, `,
		`left at the end\n  rank 1, in MPI_Irecv at @18, .*\n  rank 1, in MPI_Finalize at @20, `,
	} {
		if !regexp.MustCompile(strings.ReplaceAll(want, "@", `\S*mistakes\.c:`)).MatchString(o.stderr) {
			t.Errorf("no match for %q in\n%s", want, o.stderr)
		}
	}
}
