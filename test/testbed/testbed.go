// Package testbed builds clusters for tests, out of Linux namespaces on one
// machine, and starts real sshd, Slurm and Hydra on them.
//
// A host has its own network, name, processes, /dev/shm and /run, and shares the
// disk. It has no route to the outside. Its namespaces have no names and last
// only as long as the test's process, so that even a killed test leaves nothing.
//
// A test that lacks root or a component is skipped, saying which; with
// NAVETTE_TESTBED=required it fails instead, and with NAVETTE_TESTBED=off it is
// always skipped.
package testbed

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// Patience bounds every wait. It is generous, since it only turns a hang into a failure.
const Patience = 90 * time.Second

const modeVariable = "NAVETTE_TESTBED"

// Lack ends a test that cannot run on this machine.
func Lack(t testing.TB, what string) {
	t.Helper()
	if os.Getenv(modeVariable) == "required" {
		t.Fatalf("needs %s, and %s=required", what, modeVariable)
	}
	t.Skipf("needs %s", what)
}

func skipIfOff(t testing.TB) {
	t.Helper()
	if os.Getenv(modeVariable) == "off" {
		t.Skipf("%s=off", modeVariable)
	}
}

// Need returns the path of a program, or ends the test for the lack of it.
func Need(t testing.TB, program string) string {
	t.Helper()
	skipIfOff(t)
	for _, name := range []string{program, filepath.Join("/usr/sbin", program), filepath.Join("/sbin", program)} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	Lack(t, "the program "+program)
	return ""
}

// Eventually waits until the condition holds, and fails the test if it never does.
func Eventually(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(Patience); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited %v for %s", Patience, what)
		}
	}
}

// AtLimit tests a job that fails at a time limit, and must have come some way by then.
// It doubles the limit, from the least, until the job's output has all the texts.
// In those, LIMIT stands for the limit.
func AtLimit(t testing.TB, least time.Duration, fail func(limit string) (output string), texts ...string) {
	t.Helper()
	for limit := least; ; limit *= 2 {
		output := fail(limit.String())
		missing := slices.IndexFunc(texts, func(text string) bool {
			return !strings.Contains(output, strings.ReplaceAll(text, "LIMIT", limit.String()))
		})
		if missing < 0 {
			return
		}
		if 4*limit > Patience {
			t.Fatalf("even with a limit of %v the job did not say %q:\n%s", limit, texts[missing], output)
		}
	}
}

// WriteFile writes an executable file into dir and returns its path.
func WriteFile(t testing.TB, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	if err := writeExecutable(path, text); err != nil {
		t.Fatal(err)
	}
	return path
}
