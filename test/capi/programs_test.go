//go:build ctests

package capi

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestOneBinaryGivesEqualResultsOnBothLibraries(t *testing.T) {
	for _, name := range []string{"point", "requests", "many_receives", "sessions", "datatypes", "collectives", "communicators", "windows", "files", "errors"} {
		t.Run(name, func(t *testing.T) {
			program := buildOnMPICH(t, "testdata/"+name+".c")
			ours := run(t, "env", "LD_LIBRARY_PATH="+prefix+"/lib", prefix+"/bin/mpiexec", "-n", "4", program)
			theirs := run(t, "env", "LD_LIBRARY_PATH="+mpich+"/lib", "UCX_TLS=self,sm", "UCX_NET_DEVICES=lo",
				mpich+"/bin/mpiexec", "-iface", "lo", "-n", "4", program)
			if diff := cmp.Diff(theirs, ours); diff != "" || ours == "" {
				t.Errorf("output (-MPICH +Navette):\n%s", diff)
			}
		})
	}
}

func TestFilesStoreOtherRepresentations(t *testing.T) {
	wantIn(t, run(t, prefix+"/bin/mpiexec", "-n", "4", build(t, "testdata/files.c"), "all"), "representations")
}

func TestSessionMayFollowTheEndOfAllOthers(t *testing.T) {
	wantIn(t, run(t, prefix+"/bin/mpiexec", "-n", "4", build(t, "testdata/sessions.c"), "apart"), "process_sets", "partitions")
}

func TestRefusedCollectiveMayBeCalledAgain(t *testing.T) {
	wantIn(t, run(t, prefix+"/bin/mpiexec", "-n", "4", build(t, "testdata/errors.c"), "all"), "a_refused_collective_may_be_called_again")
}

func TestBadInputGoesToTheErrorHandler(t *testing.T) {
	wantIn(t, run(t, build(t, "testdata/bad_input.c")), "stale_handles", "ports_and_spawns")
}

func TestSpawnWorksWithAndWithoutALauncher(t *testing.T) {
	start := []string{"env", "NAVETTE_INTERFACES=127.0.0.1/8", "NAVETTE_NAME_DIRECTORY=" + t.TempDir(), "NAVETTE_USIZE=4"}
	program := build(t, "testdata/dynamic.c")
	for _, command := range [][]string{{program}, {prefix + "/bin/mpiexec", "-n", "2", program}} {
		wantIn(t, run(t, append(start, command...)...), "spawn", "failed_spawn", "ports", "join")
	}
}

func TestDefaultHandlerNamesRankCallAndCause(t *testing.T) {
	program := build(t, "testdata/fatal.c")
	for way, want := range map[string][]string{
		"rank":    {"rank 1", "MPI_Send", "7"},
		"abort":   {"rank 1", "MPI_Abort", "42"},
		"address": {"rank 1", "MPI_Sendrecv", "0x10000 cannot be accessed"},
		"early":   {"MPI_Barrier", "call MPI_Init first"},
		"late":    {"MPI_Comm_rank", "MPI_Finalize has been called"},
	} {
		t.Run(way, func(t *testing.T) {
			o := attempt(t, prefix+"/bin/mpiexec", "-n", "2", program, way)
			wantIn(t, o.stderr, want...)
			if o.status == 0 || way == "abort" && o.status != 42 || strings.Contains(o.stderr, "goroutine") {
				t.Errorf("status %d, with\n%s", o.status, o.stderr)
			}
			if way != "early" {
				wantIn(t, o.stdout, "last words")
			}
		})
	}
}

func TestForkAndSignalsWorkAsWithoutTheLibrary(t *testing.T) {
	program := buildOnMPICH(t, "testdata/host.c")
	// The relative path must survive the program's change of directory.
	o := attempt(t, "env", "-C", prefix, "LD_LIBRARY_PATH=lib", program)
	wantIn(t, o.stderr, "a forked child cannot use")
	if o.status != 0 {
		t.Errorf("status %d, with\n%s%s", o.status, o.stdout, o.stderr)
	}
}

func TestOnlyTheRuntimesMonitorIsCalmed(t *testing.T) {
	program := build(t, "testdata/slack.c")
	run(t, program)
	run(t, program, "multiple")
}

func TestTheLibrarySleepsWhileTheProgramComputes(t *testing.T) {
	program := build(t, "testdata/silence.c")
	run(t, prefix+"/bin/mpiexec", "-n", "2", program)
	run(t, prefix+"/bin/mpiexec", "-n", "2", program, "multiple")
}

func TestPythonKeepsItsInterrupt(t *testing.T) {
	wantIn(t, run(t, "python3", "testdata/interrupt.py", prefix+"/lib/libmpi_abi.so.1"), "interrupted")
}

func TestGoProgramIsRefused(t *testing.T) {
	program := filepath.Join(t.TempDir(), "program")
	run(t, "go", "build", "-o", program, "./testdata/gohost")
	o := attempt(t, program, prefix+"/lib/libmpi_abi.so.1")
	wantIn(t, o.stderr, "a Go program cannot use MPI through libmpi_abi")
	if o.status == 0 {
		t.Error("the program succeeded")
	}
}

func wantIn(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is not in:\n%s", part, text)
		}
	}
}
