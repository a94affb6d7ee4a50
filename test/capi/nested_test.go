//go:build ctests

package capi

import (
	"slices"
	"testing"
)

// runWithOldEnvironment is a Python rank that starts a program with the variables that it had before MPI_Init.
const runWithOldEnvironment = "import os, subprocess, sys; from ctypes import *; mpi = CDLL(sys.argv[1]); mpi.MPI_Init(None, None); " +
	"subprocess.run(sys.argv[2], env=dict(os.environ), check=True); mpi.MPI_Finalize()"

func TestWhatARankStartsIsAJobOfItsOwn(t *testing.T) {
	program, ours := build(t, "testdata/world.c"), prefix+"/bin/mpiexec"
	for _, launcher := range [][]string{{ours}, {mpich + "/bin/mpiexec", "-iface", "lo"}} {
		pair := func(words ...string) string { return run(t, slices.Concat(launcher, []string{"-n", "2"}, words)...) }
		wantLines(t, pair(program, program), "0 of 1", "0 of 1", "0 of 1", "0 of 1", "0 of 2", "1 of 2")
		wantLines(t, pair(mpich+"/bin/python", "-c", runWithOldEnvironment, prefix+"/lib/libmpi_abi.so.1", program), "0 of 1", "0 of 1")
	}
	for _, inner := range []string{"'" + ours + "'", mpich + "/bin/mpiexec -iface lo"} {
		wantLines(t, run(t, ours, "-n", "1", program, inner+" -n 2 "+program), "0 of 1", "0 of 2", "0 of 2", "1 of 2", "1 of 2")
	}
}

func TestEachProgramOfAScriptGetsAllRanks(t *testing.T) {
	program := build(t, "testdata/world.c")
	wantLines(t, run(t, prefix+"/bin/mpiexec", "-n", "2", "sh", "-c", `"$0" && "$0"`, program), "0 of 2", "0 of 2", "1 of 2", "1 of 2")
}

func TestAnAbortEndsAllJobsOfItsCommunicator(t *testing.T) {
	program := build(t, "testdata/family.c")
	for how, status := range map[string]int{"abort": 7, "handler": 6, "disconnect": 0} { // 6 is MPI_ERR_RANK
		if o := attempt(t, prefix+"/bin/mpiexec", "-n", "2", program, how); o.status != status || o.stdout != "last words\n" {
			t.Errorf("%s: status %d, with\n%s%s", how, o.status, o.stdout, o.stderr)
		}
	}
}
