//go:build ctests

package capi

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// buildForMPICH links to MPICH's own ABI.
func buildForMPICH(t *testing.T, source string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	run(t, "cc", "-I"+mpich+"/include", source, "-o", program, "-L"+mpich+"/lib", "-Wl,-rpath,"+mpich+"/lib", "-lmpi")
	return program
}

func wantLines(t *testing.T, got string, want ...string) {
	t.Helper()
	if lines := strings.Split(strings.TrimSpace(got), "\n"); !slices.Equal(slices.Sorted(slices.Values(lines)), want) {
		t.Errorf("got %q, want %q", lines, want)
	}
}

func TestAJobOnAnotherMPIDoesNotFallApart(t *testing.T) {
	t.Setenv("NAVETTE_TAKEOVER", "false")
	program := buildForMPICH(t, "testdata/world.c")
	for _, command := range [][]string{
		{program},
		{"sh", "-c", `"$0"; true`, program},
		{mpich + "/bin/python", "-c", "from mpi4py import MPI; print(MPI.COMM_WORLD.size)"},
		{"env", "LD_LIBRARY_PATH=" + mpich + "/lib", buildOnMPICH(t, "testdata/world.c")},
	} {
		o := attempt(t, append([]string{prefix + "/bin/mpiexec", "-n", "2"}, command...)...)
		if o.status != 1 || o.stdout != "" {
			t.Errorf("%q: status %d, with\n%s%s", command, o.status, o.stdout, o.stderr)
		}
		wantIn(t, o.stderr, "uses another MPI library (", "/mpich/lib/libmpi")
	}
}

func TestAnotherMPIRunsWhereNoJobFallsApart(t *testing.T) {
	t.Setenv("NAVETTE_TAKEOVER", "false")
	theirs, ours := buildForMPICH(t, "testdata/world.c"), build(t, "testdata/world.c")
	mpiexec := func(words ...string) string {
		return run(t, append([]string{"env", "UCX_NET_DEVICES=lo", prefix + "/bin/mpiexec"}, words...)...)
	}
	wantLines(t, mpiexec("-n", "1", theirs), "0 of 1")
	wantLines(t, mpiexec("-n", "2", "-x", "NAVETTE_ALONE=1", theirs), "0 of 1", "0 of 1")
	wantLines(t, mpiexec("-n", "2", ours, theirs), "0 of 1", "0 of 1", "0 of 1", "0 of 1", "0 of 2", "1 of 2")
	wantLines(t, mpiexec("-n", "2", "env", "NAVETTE_ALONE=1", theirs), "0 of 1", "0 of 1")
	wantLines(t, mpiexec("-n", "2", mpich+"/bin/python", "-c", runWithOldEnvironment, prefix+"/lib/libmpi_abi.so.1", theirs), "0 of 1", "0 of 1")
	for _, program := range []string{theirs, ours} {
		wantLines(t, mpiexec("-n", "2", mpich+"/bin/mpiexec", "-iface", "lo", "-n", "2", program), "0 of 2", "0 of 2", "1 of 2", "1 of 2")
	}
}
