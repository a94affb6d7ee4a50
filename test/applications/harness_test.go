//go:build applications

package applications

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

var (
	cache    = cmp.Or(os.Getenv("NAVETTE_TEST_APPLICATIONS"), os.Getenv("HOME")+"/.cache/navette-apps")
	navette  = cmp.Or(os.Getenv("NAVETTE_TEST_COMMAND"), "navette")
	testdata = absolute("testdata")
)

func absolute(path string) string {
	path, err := filepath.Abs(path)
	if err != nil {
		log.Fatal(err)
	}
	return path
}

func TestMain(m *testing.M) {
	if err := cmp.Or(os.MkdirAll(cache, 0o777), os.Setenv("OMP_NUM_THREADS", "1"), os.Setenv("NAVETTE_INTERFACES", "lo")); err != nil {
		log.Fatal(err)
	}
	m.Run()
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// attempt returns both outputs of a command, which may begin with assignments.
func attempt(t testing.TB, dir string, command ...string) (string, error) {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Minute)
	defer cancel()
	process := exec.CommandContext(ctx, "env", command...)
	process.Dir, process.WaitDelay = dir, 15*time.Second
	process.Cancel = func() error { return process.Process.Signal(os.Interrupt) }
	output, err := process.CombinedOutput()
	return string(output), err
}

func run(t testing.TB, dir string, command ...string) string {
	t.Helper()
	output, err := attempt(t, dir, command...)
	if err != nil {
		t.Fatalf("%q: %v\n%s", command, err, output[max(0, len(output)-10000):])
	}
	return output
}

func read(t testing.TB, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	check(t, err)
	return string(content)
}

// A launch runs a command on some ranks, in a directory, and returns its output.
type launch func(dir string, command ...string) string

// onNavette takes flags too. A job that did not run on Navette would fail, since the launcher refuses other libraries.
func (i *installation) onNavette(t testing.TB, ranks int) launch {
	return func(dir string, command ...string) string {
		t.Helper()
		return run(t, dir, slices.Concat(i.env, []string{navette, "run", "-n", strconv.Itoa(ranks)}, command)...)
	}
}

func (i *installation) onItsOwn(t testing.TB, ranks int) launch {
	return func(dir string, command ...string) string {
		t.Helper()
		return run(t, dir, slices.Concat(i.env, ownEnvironment, yielding(t), i.mpiexec, []string{"-n", strconv.Itoa(ranks)}, command)...)
	}
}

// yielding keeps Open MPI from spinning through its turns on a busy machine, except where it is timed.
func yielding(t testing.TB) []string {
	if _, timed := t.(*testing.B); timed {
		return nil
	}
	return []string{"OMPI_MCA_mpi_yield_when_idle=1"}
}

// compile builds a program of testdata for the installation's own MPI.
func (i *installation) compile(t testing.TB, compiler, source string, libraries ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), "program")
	run(t, testdata, slices.Concat([]string{compiler, source, "-o", program}, libraries, i.link)...)
	return program
}

func each(t *testing.T, installations []*installation, test func(t *testing.T, i *installation)) {
	for _, i := range installations {
		t.Run(i.name, func(t *testing.T) {
			i.need(t)
			test(t, i)
		})
	}
}

func atEachSize(t *testing.T, test func(t *testing.T, ranks int)) {
	for ranks := 1; ranks <= 4; ranks++ {
		t.Run(fmt.Sprint(ranks), func(t *testing.T) { test(t, ranks) })
	}
}

// agrees demands that a job's results on Navette are those on its own MPI.
func (i *installation) agrees(t *testing.T, ranks int, results func(start launch, dir string) string) {
	t.Helper()
	ours, theirs := results(i.onNavette(t, ranks), t.TempDir()), results(i.onItsOwn(t, ranks), t.TempDir())
	if ours == "" || !slices.EqualFunc(strings.Fields(ours), strings.Fields(theirs), sameWord) {
		t.Errorf("on Navette:\n%s\non its own MPI:\n%s", ours, theirs)
	}
}

// sameWord allows for sums that are taken in another order.
func sameWord(a, b string) bool {
	x, errX := strconv.ParseFloat(a, 64)
	y, errY := strconv.ParseFloat(b, 64)
	return a == b || errX == nil && errY == nil && math.Abs(x-y) <= 1e-7*math.Abs(y)
}

// grep returns the lines that match, of which there must be some.
func grep(t testing.TB, pattern, text string) string {
	t.Helper()
	lines := regexp.MustCompile(`(?m)^.*(?:`+pattern+`).*$`).FindAllString(text, -1)
	if len(lines) == 0 {
		t.Fatalf("no line matches %q in\n%s", pattern, text[max(0, len(text)-10000):])
	}
	return strings.Join(lines, "\n")
}
