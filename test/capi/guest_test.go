//go:build ctests

package capi

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

// buildWith builds a program of testdata with source lines and more flags.
func buildWith(t *testing.T, name string, flags ...string) string {
	t.Helper()
	program := filepath.Join(t.TempDir(), name)
	command := []string{prefix + "/bin/mpicc", "-g", "-Wall", "-Wextra", "-Werror", "testdata/" + name + ".c", "-o", program, "-pthread", "-lm", "-ldl"}
	run(t, append(command, flags...)...)
	return program
}

// marked returns "name.c:N" for the line of a program of testdata that has the comment mark.
func marked(t *testing.T, name, mark string) string {
	t.Helper()
	text, err := os.ReadFile("testdata/" + name + ".c")
	before, _, found := strings.Cut(string(text), "/* "+mark+" */")
	if err != nil || !found {
		t.Fatalf("%s has no mark %q: %v", name, mark, err)
	}
	return fmt.Sprintf("%s.c:%d", name, strings.Count(before, "\n")+1)
}

func wantInOrder(t *testing.T, text string, parts ...string) {
	t.Helper()
	rest, found := text, false
	for _, part := range parts {
		if _, rest, found = strings.Cut(rest, part); !found {
			t.Errorf("%q is not in its place in:\n%s", part, text)
			return
		}
	}
}

func wantNoGoDump(t *testing.T, o outcome) {
	t.Helper()
	if strings.Contains(o.stderr, "goroutine") || strings.Contains(o.stderr, "runtime.") || strings.Count(o.stderr, "\n") > 40 {
		t.Errorf("a dump:\n%s", o.stderr)
	}
}

func TestOperatorsRunOnTheProgramsThreadAndOnAnyType(t *testing.T) {
	wantIn(t, run(t, prefix+"/bin/mpiexec", "-n", "4", buildWith(t, "operators")), "scattered_over_the_address_space")
	wantIn(t, run(t, limited("-v 400000", prefix+"/bin/mpiexec", "-n", "3", buildWith(t, "operators", "-no-pie"), "multiple")...), "scattered_over_the_address_space")
}

func TestSendsLeaveInTheirOwnCalls(t *testing.T) {
	program := buildWith(t, "prompt")
	for _, network := range []string{"shm", "tcp"} {
		wantIn(t, run(t, prefix+"/bin/mpiexec", "-n", "2", "--transport", network, program), "a_burst_arrives_from_a_stopped_sender")
	}
}

func TestHandlersMasksAndTrapsWorkAsWithoutTheLibrary(t *testing.T) {
	wantIn(t, run(t, buildWith(t, "handlers", "-Wl,--no-as-needed")), "done")
	late := filepath.Join(t.TempDir(), "late")
	run(t, "cc", "-I"+prefix+"/include", "testdata/handlers.c", "-o", late, "-pthread", "-lm", "-ldl")
	wantIn(t, run(t, late, prefix+"/lib/libmpi_abi.so.1"), "done")
}

func TestABadEndNamesItsPlace(t *testing.T) {
	program := buildWith(t, "crash", "-O1")
	const signalled = 128
	for way, want := range map[string]struct {
		status int
		cause  string
		marks  []string
	}{
		"null":            {signalled + int(syscall.SIGSEGV), "rank 1: segmentation fault: the memory at 0x0", []string{"store", "null", "main"}},
		"assert":          {signalled + int(syscall.SIGABRT), "rank 1: aborted", []string{"assert", "main"}},
		"overflow":        {signalled + int(syscall.SIGSEGV), "segmentation fault", []string{"recursion", "recursion"}},
		"operator":        {signalled + int(syscall.SIGSEGV), "segmentation fault", []string{"store", "operator", "reduce", "main"}},
		"buffer":          {signalled + int(syscall.SIGSEGV), "in MPI_Sendrecv: the memory at 0x10000", []string{"buffer", "main"}},
		"trap":            {signalled + int(syscall.SIGFPE), "floating-point overflow in MPI_Reduce_local", []string{"trap", "main"}},
		"rank":            {6, "MPI_Send: invalid rank", []string{"rank", "main"}},
		"deadlock":        {1, "rank 1 waits in MPI_Recv", []string{"wait", "wait", "main"}},
		"abort":           {42, "MPI_Abort with code 42", []string{"abort"}},
		"watchdog":        {42, "MPI_Abort with code 42", nil},
		"caught":          {42, "MPI_Abort with code 42", nil},
		"alarm-computing": {42, "MPI_Abort with code 42", nil},
		"alarm-waiting":   {42, "MPI_Abort with code 42", nil},
		"alarm-busy":      {42, "MPI_Abort with code 42", nil},
		"caught-barrier":  {16, "a signal handler has interrupted an MPI call", []string{"barrier", "send", "main"}},
		"caught-finalize": {1, "a signal handler cannot finalize", nil},
		"threads":         {16, "only after MPI_Init_thread with MPI_THREAD_MULTIPLE", nil},
	} {
		t.Run(way, func(t *testing.T) {
			o := attempt(t, prefix+"/bin/mpiexec", "-n", "2", "--deadlock-after", "300ms", program, way)
			parts := []string{want.cause}
			for _, mark := range want.marks {
				parts = append(parts, marked(t, "crash", mark))
			}
			wantInOrder(t, o.stderr, parts...)
			wantNoGoDump(t, o)
			if way == "threads" {
				wantIn(t, o.stderr, marked(t, "crash", "probe"), marked(t, "crash", "wait"))
			}
			if o.status != want.status {
				t.Errorf("status %d, want %d", o.status, want.status)
			}
		})
	}
}

func TestAWaitingRankShowsTheProgramsFrames(t *testing.T) {
	job := exec.CommandContext(t.Context(), prefix+"/bin/mpiexec", "-n", "2", buildWith(t, "crash"), "wait")
	output, err := job.StdoutPipe()
	if err != nil || job.Start() != nil {
		t.Fatal("the job does not start", err)
	}
	t.Cleanup(func() { _ = job.Wait() }) // it is killed first
	line, _ := bufio.NewReader(output).ReadString('\n')
	pid, frames := strings.TrimSpace(line), []string{marked(t, "crash", "wait"), marked(t, "crash", "main")}
	for _, look := range [][]string{{prefix + "/bin/navette", "status", pid}, {"gdb", "-nx", "-batch", "-ex", "backtrace", "-p", pid}} {
		var seen string
		for tries := 0; tries < 100 && !strings.Contains(seen, frames[1]); tries++ {
			time.Sleep(300 * time.Millisecond)
			seen = run(t, look...)
		}
		wantInOrder(t, seen, frames...)
	}
}

func TestMemoryCheckersSeeOnlyTheProgramsMistakes(t *testing.T) {
	launch := []string{prefix + "/bin/mpiexec", "-n", "2"}
	for name, checker := range map[string]struct {
		command []string
		finding string
	}{
		"valgrind": {[]string{"valgrind", "-q", "--leak-check=full", "--error-exitcode=9", buildWith(t, "memory")}, "0 bytes after a block of size 36"},
		"address":  {[]string{buildWith(t, "memory", "-fsanitize=address")}, "heap-buffer-overflow"},
	} {
		t.Run(name, func(t *testing.T) {
			if o := attempt(t, slices.Concat(launch, checker.command)...); o.status != 0 || o.stderr != "" {
				t.Errorf("a correct program has status %d, with\n%s", o.status, o.stderr)
			}
			for _, mistake := range []string{"receive", "send", "gather", "own"} {
				o := attempt(t, append(checker.command, mistake)...)
				if wantIn(t, o.stderr, checker.finding, marked(t, "memory", mistake)); o.status == 0 {
					t.Errorf("%s: status 0", mistake)
				}
			}
		})
	}
}

func limited(limit string, command ...string) []string {
	return append([]string{"bash", "-c", "ulimit " + limit + ` && exec "$@"`, "bash"}, command...)
}

func TestJobsRunInLittleAddressSpace(t *testing.T) {
	program := buildWith(t, "footprint")
	used := run(t, limited("-v 524288", prefix+"/bin/mpiexec", "-n", "2", program)...)
	if mib, err := strconv.Atoi(strings.TrimSpace(used)); err != nil || mib > 256 {
		t.Errorf("a rank has %q MiB of address space", used)
	}
	o := attempt(t, limited("-v 400000", prefix+"/bin/mpiexec", "-n", "1", program, "greedy")...)
	wantIn(t, o.stderr, "out of memory", "400000 KiB (ulimit -v)")
	wantNoGoDump(t, o)
}

// Root has no such limit, so it becomes a user who has no other process.
func TestTooFewThreadsAreNamed(t *testing.T) {
	program := buildWith(t, "footprint")
	var command []string
	if os.Geteuid() == 0 {
		for _, directory := range []string{filepath.Dir(prefix), filepath.Dir(program), filepath.Dir(filepath.Dir(program))} {
			run(t, "chmod", "a+rx", directory)
		}
		command = []string{"setpriv", "--reuid=54321", "--regid=54321", "--clear-groups"}
	}
	for _, limit := range []string{"3", "8", "14", "20"} {
		o := attempt(t, append(command, limited("-u "+limit, prefix+"/bin/mpiexec", "-n", "4", program)...)...)
		wantIn(t, o.stderr, "ulimit -u")
		wantNoGoDump(t, o)
	}
}

func TestMessagesUseTheNamesOfC(t *testing.T) {
	wantIn(t, run(t, buildWith(t, "names")), "MPI_Win_post")
}

func TestUnusualEndsAreGoodOnes(t *testing.T) {
	program := buildWith(t, "endings")
	for _, way := range []string{"pthread_exit", "finalize", "atexit", "jump", "fork"} {
		if output := run(t, prefix+"/bin/mpiexec", "-n", "2", "--deadlock", "ignore", program, way); output != "finalized\nfinalized\n" {
			t.Errorf("%s: %q", way, output)
		}
	}
}
