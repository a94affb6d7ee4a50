//go:build ctests

package capi

import (
	"bytes"
	"cmp"
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"
)

var (
	prefix      string // Navette, installed and then moved to a name with a space
	mpich       string
	mpichHeader string // a directory in which mpi.h is MPICH's mpi_abi.h
)

func TestMain(m *testing.M) {
	scratch, err := os.MkdirTemp("", "ctests")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	mpich = filepath.Join(cmp.Or(os.Getenv("MPI_PEERS"), os.Getenv("HOME")+"/.cache/mpi-peers"), "mpich")
	prefix, mpichHeader = scratch+"/moved tree", scratch
	if output, err := exec.Command("flock", "../../Makefile", "make", "-j2", "-C", "../..", "install", "PREFIX="+scratch+"/installed").CombinedOutput(); err != nil {
		log.Panicf("make install: %v\n%s", err, output)
	}
	if err := cmp.Or(os.Rename(scratch+"/installed", prefix), os.Symlink(mpich+"/include/mpi_abi.h", scratch+"/mpi.h")); err != nil {
		log.Panic(err)
	}
	m.Run()
}

type outcome struct {
	stdout, stderr string
	status         int
}

// attempt runs a command, which may start with "env" and settings, to its end.
func attempt(t *testing.T, command ...string) outcome {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	var stdout, stderr bytes.Buffer
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Stdout, process.Stderr, process.WaitDelay = &stdout, &stderr, 10*time.Second
	process.Cancel = func() error { return process.Process.Signal(os.Interrupt) }
	if err := process.Run(); process.ProcessState == nil || ctx.Err() != nil {
		t.Fatalf("%q: %v\n%s%s", command, cmp.Or(ctx.Err(), err), &stdout, &stderr)
	}
	return outcome{stdout.String(), stderr.String(), process.ProcessState.ExitCode()}
}

// run returns the output of a command that must succeed.
func run(t *testing.T, command ...string) string {
	t.Helper()
	o := attempt(t, command...)
	if o.status != 0 {
		t.Fatalf("%q: status %d\n%s%s", command, o.status, o.stdout, o.stderr)
	}
	return o.stdout
}

func build(t *testing.T, source string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	run(t, prefix+"/bin/mpicc", "-Wall", "-Wextra", "-Werror", source, "-o", program, "-pthread")
	return program
}

// buildOnMPICH leaves the choice of library at run time to LD_LIBRARY_PATH.
func buildOnMPICH(t *testing.T, source string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	run(t, "cc", "-I"+mpichHeader, source, "-o", program, "-pthread", "-L"+mpich+"/lib", "-Wl,-rpath-link,"+mpich+"/lib", "-lmpi_abi")
	return program
}
