//go:build ctests

package capi

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestLaunchKeysReachTheProgram(t *testing.T) {
	program, mpiexec := build(t, "testdata/launch/keys.c"), prefix+"/bin/mpiexec"
	output := run(t, mpiexec, "-n", "3", "-soft", "1:2", "-arch", "x", "--initial-errhandler", "mpi_errors_return", "--memory-alloc-kinds", "cuda,mpi:alloc_mem", program, "err",
		":", "-n", "1", "--initial-errhandler", "mpi_errors_abort", "-arch", "y", program)
	got := slices.Sorted(strings.Lines(output))
	first := " maxprocs=3 soft=1:2 arch=x mpi_initial_errhandler=mpi_errors_return mpi_memory_alloc_kinds=mpi,system,mpi:alloc_mem handlers return return\n"
	want := []string{"0" + first, "1" + first, "2 maxprocs=1 soft= arch=y mpi_initial_errhandler=mpi_errors_abort mpi_memory_alloc_kinds=mpi,system,mpi:alloc_mem handlers abort abort\n"}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
	if o := attempt(t, mpiexec, "-n", "1", program, "err"); o.status == 0 {
		t.Errorf("an error before MPI_Init was not fatal by default: %s", o.stdout)
	}
}

func TestEachSpawnedProgramHasItsOwnHints(t *testing.T) {
	output := run(t, prefix+"/bin/mpiexec", "-n", "1", "--initial-errhandler", "mpi_errors_abort", build(t, "testdata/launch/keys.c"), "spawn")
	wantIn(t, output, "arch=first mpi_initial_errhandler=mpi_errors_return mpi_memory_alloc_kinds=mpi,system handlers return return return FOO=a\n")
	wantIn(t, output, "arch=second mpi_initial_errhandler=mpi_errors_are_fatal mpi_memory_alloc_kinds=mpi,system handlers fatal fatal fatal FOO=unset\n")
}

func TestWrappersAnswerInThePeersWords(t *testing.T) {
	home := plainPrefix(t)
	tree, _ := filepath.EvalSymlinks(home)
	mpicc, mpicxx := home+"/bin/mpicc", home+"/bin/mpicxx"
	for _, c := range []struct {
		want    string
		command []string
	}{
		{"mpicxx: Navette ", []string{mpicxx, "--showme:version"}},
		{`"` + tree + "/include\"\n", []string{mpicc, "-showme:incdirs"}},
		{`"` + tree + "/lib\"\n", []string{mpicc, "--showme:libdirs"}},
		{"mpi_abi\n", []string{mpicc, "--showme:libs"}},
		{"-L", []string{mpicc, "-show-link-info"}},
		{"-I", []string{mpicc, "-cc=other", "-show-compile-info"}},
		{"one\n", []string{"env", "OMPI_CC=one", "MPICH_CXX=two", mpicc, "--showme:command"}},
		{"two\n", []string{"env", "OMPI_CC=one", "MPICH_CXX=two", mpicxx, "--showme:command"}},
		{"ccache three -I", []string{"env", "MPICH_CC=one", mpicc, "-cc=ccache three", "-show"}},
		{"ran -I", []string{mpicxx, "-cxx=echo ran", "x.cpp"}},
	} {
		if got := run(t, c.command...); !strings.HasPrefix(got, c.want) {
			t.Errorf("%q: got %q, want %q", c.command, got, c.want)
		}
	}
	wantIn(t, run(t, "env", "OMPI_CFLAGS=-O9", "OMPI_LIBS=-lextra", mpicc, "-show"), "-O9 ")
	o := attempt(t, "env", "MPICH_CC=mpicc", "PATH="+home+"/bin:"+os.Getenv("PATH"), "mpicc", "x.c")
	wantIn(t, o.stderr, "the compiler is mpicc itself")
}

func TestOpenMPPinsTwoRanksToDifferentProcessors(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("needs two processors")
	}
	program := filepath.Join(t.TempDir(), "pinned")
	run(t, prefix+"/bin/mpicc", "-fopenmp", "testdata/launch/pinned.c", "-o", program)
	allowed := strings.Fields(run(t, program))
	for _, pinning := range []string{
		"OMP_PROC_BIND=true", "OMP_PLACES=threads", "GOMP_CPU_AFFINITY=" + strings.Join(allowed, " "), "OMP_PLACES={" + strings.Join(allowed, "},{") + "}",
	} {
		o := attempt(t, "env", pinning, prefix+"/bin/mpiexec", "-n", "2", program)
		if used := strings.Fields(o.stdout); len(used) != 2 || used[0] == used[1] || o.stderr != "" {
			t.Errorf("%s: the main threads may use %q\n%s", pinning, used, o.stderr)
		}
	}
}
