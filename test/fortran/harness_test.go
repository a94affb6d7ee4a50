//go:build ctests

package fortran

import (
	"cmp"
	"context"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

var prefix string // Navette, installed with no Fortran compiler and then moved to a name with a space

// A compiler is a command, and the flags that make its warnings errors.
type compiler struct {
	command string
	strict  []string
}

var (
	gfortran = compiler{"gfortran", []string{"-Wall", "-Wextra", "-Wno-unused-parameter", "-Werror", "-fcheck=bounds"}}
	flang    = compiler{cmp.Or(os.Getenv("NAVETTE_TEST_FLANG"), "flang-22"), []string{"-Werror"}}
)

func TestMain(m *testing.M) {
	scratch, err := os.MkdirTemp("", "fortran")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(scratch)
	prefix = scratch + "/moved tree"
	install := exec.Command("flock", "../../Makefile", "make", "-j2", "-C", "../..", "install", "FC=", "PREFIX="+scratch+"/installed")
	if output, err := install.CombinedOutput(); err != nil {
		log.Panicf("make install: %v\n%s", err, output)
	}
	if err := cmp.Or(os.Rename(scratch+"/installed", prefix), os.Setenv("XDG_CACHE_HOME", scratch+"/cache")); err != nil {
		log.Panic(err)
	}
	m.Run()
}

func withEachCompiler(t *testing.T, test func(*testing.T, compiler)) {
	t.Run("gfortran", func(t *testing.T) { test(t, gfortran) })
	t.Run("flang", func(t *testing.T) { test(t, flang) })
}

// attempt runs a command in a directory of its own, and returns all that it printed.
func attempt(t *testing.T, command ...string) (output string, err error) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	process := exec.CommandContext(ctx, command[0], command[1:]...)
	process.Dir, process.WaitDelay = t.TempDir(), 10*time.Second
	process.Cancel = func() error { return process.Process.Signal(os.Interrupt) }
	printed, err := process.CombinedOutput()
	return string(printed), err
}

func run(t *testing.T, command ...string) string {
	t.Helper()
	output, err := attempt(t, command...)
	if err != nil {
		t.Fatalf("%q: %v\n%s", command, err, output)
	}
	return output
}

func testdata(name string) string {
	path, _ := filepath.Abs("testdata/" + name) // it fails only without a working directory
	return path
}

// build returns the program of a Fortran source, and further flags or objects.
func (c compiler) build(t *testing.T, source string, more ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	run(t, slices.Concat([]string{prefix + "/bin/mpifort", "-fc=" + c.command, "-g", "-O1", testdata(source), testdata("check.f90"), "-o", program}, c.strict, more)...)
	return program
}

func buildC(t *testing.T, source string, flags ...string) string {
	t.Helper()
	made := filepath.Join(t.TempDir(), "c.o")
	run(t, append([]string{prefix + "/bin/mpicc", "-Wall", "-Wextra", "-Werror", testdata(source), "-o", made}, flags...)...)
	return made
}

// wantOnThreeRanks runs a program of which each rank is to print the line.
func wantOnThreeRanks(t *testing.T, line string, program ...string) {
	t.Helper()
	if got := run(t, append([]string{prefix + "/bin/mpiexec", "-n", "3"}, program...)...); got != strings.Repeat(line+"\n", 3) {
		t.Errorf("the program printed:\n%s", got)
	}
}

func wantIn(t *testing.T, output string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(output, part) {
			t.Errorf("no %q in:\n%s", part, output)
		}
	}
}
