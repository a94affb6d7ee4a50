//go:build linux

package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/navette-mpi/navette/internal/boot/job"
	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"navette": main, "mpiexec": main, "mpirun": main, "rank": rankMain, "program": programMain})
}

// TestScripts runs whole jobs. Its hosts are directories, reached through the
// ssh and srun of testdata/bin. Besides testscript's commands there are:
//
//	status N COMMAND...   run a command that must exit with N
//	start ARGS...         start navette run, writing the files out, err and launcher.pid
//	type LINE             write to its input
//	finish N              wait until it exits, with N
//	await N GLOB          wait until N files match
//	expect FILE REGEXP    wait until a file matches
//	send SIGNAL GLOB      signal the processes whose ids are in these files
//	state STATES GLOB     wait until they are all in one of these states of ps; Z includes gone
func TestScripts(t *testing.T) {
	mocks, err := filepath.Abs("testdata/bin")
	if err != nil {
		t.Fatal(err)
	}
	goEnv, err := exec.Command("go", "env", "GOCACHE", "GOMODCACHE", "GOROOT", "GOMOD").Output()
	if err != nil {
		t.Fatal(err)
	}
	values := strings.Split(string(goEnv), "\n")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script",
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", mocks+":"+values[2]+"/bin:"+env.Getenv("PATH"))
			env.Setenv("GORACE", "atexit_sleep_ms=0 halt_on_error=1")
			env.Setenv("GOFLAGS", os.Getenv("GOFLAGS"))
			env.Setenv("GOCACHE", values[0])
			env.Setenv("GOMODCACHE", values[1])
			env.Setenv("MODULE", filepath.Dir(values[3]))
			env.Values["job"] = &backgroundJob{}
			return nil
		},
		Condition: func(name string) (bool, error) {
			switch name {
			case "userns":
				return exec.Command("unshare", "-Urnu", "true").Run() == nil, nil
			case "ofi":
				return job.HasLibfabric, nil
			case "large":
				return os.Getenv("NAVETTE_TEST_LARGE") != "", nil
			}
			return false, fmt.Errorf("unknown condition %q", name)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"status": status, "start": start, "type": typeLine, "finish": finish,
			"await": await, "expect": expect, "send": send, "state": state,
		},
	})
}

type backgroundJob struct {
	input  io.Writer
	exited chan error
}

func jobOf(ts *testscript.TestScript) *backgroundJob { return ts.Value("job").(*backgroundJob) }

func checkStatus(ts *testscript.TestScript, err error, want string) {
	got := 0
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		got = exit.ExitCode()
	} else {
		ts.Check(err)
	}
	if strconv.Itoa(got) != want {
		ts.Fatalf("exit status %d, want %s", got, want)
	}
}

func status(ts *testscript.TestScript, _ bool, args []string) {
	checkStatus(ts, ts.Exec(args[1], args[2:]...), args[0])
}

func start(ts *testscript.TestScript, _ bool, args []string) {
	cmd := exec.Command("sh", append([]string{"-c", `echo $$ >launcher.pid; exec navette run "$@" >out 2>err`, "sh"}, args...)...)
	cmd.Dir = ts.MkAbs(".")
	for _, name := range []string{"PATH", "WORK", "TMPDIR", "GORACE", "GOCOVERDIR"} {
		cmd.Env = append(cmd.Env, name+"="+ts.Getenv(name))
	}
	for _, file := range append(glob(ts, "*.pid"), ts.MkAbs("out"), ts.MkAbs("err")) {
		os.Remove(file)
	}
	input, err := cmd.StdinPipe()
	ts.Check(err)
	ts.Check(cmd.Start())
	ts.Defer(func() { _ = cmd.Process.Kill() })
	exited := make(chan error, 1)
	go func() { exited <- cmd.Wait() }()
	*jobOf(ts) = backgroundJob{input, exited}
}

func typeLine(ts *testscript.TestScript, _ bool, args []string) {
	_, err := fmt.Fprintln(jobOf(ts).input, args[0])
	ts.Check(err)
}

func finish(ts *testscript.TestScript, _ bool, args []string) {
	job := jobOf(ts)
	eventually(ts, "the launcher exits", func() bool { return len(job.exited) > 0 })
	fmt.Fprint(ts.Stdout(), ts.ReadFile("out"))
	fmt.Fprint(ts.Stderr(), ts.ReadFile("err"))
	checkStatus(ts, <-job.exited, args[0])
}

// patience bounds a wait for a condition. Only a test that fails uses it up.
const patience = 3 * time.Minute

func eventually(ts *testscript.TestScript, what string, holds func() bool) {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			said, _ := os.ReadFile(ts.MkAbs("err"))
			ts.Fatalf("it never happened that %s\n%s", what, said)
		}
	}
}

func glob(ts *testscript.TestScript, pattern string) []string {
	files, err := filepath.Glob(ts.MkAbs(pattern))
	ts.Check(err)
	return files
}

func await(ts *testscript.TestScript, _ bool, args []string) {
	eventually(ts, args[0]+" files match "+args[1], func() bool { return strconv.Itoa(len(glob(ts, args[1]))) == args[0] })
}

func expect(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[1])
	eventually(ts, args[0]+" matches "+args[1], func() bool {
		text, _ := os.ReadFile(ts.MkAbs(args[0]))
		return pattern.Match(text)
	})
}

func processIDs(ts *testscript.TestScript, pattern string) (ids []int) {
	for _, file := range glob(ts, pattern) {
		eventually(ts, file+" holds a process id", func() bool {
			id, _ := strconv.Atoi(strings.TrimSpace(ts.ReadFile(file)))
			if id > 1 {
				ids = append(ids, id)
			}
			return id > 1
		})
	}
	if len(ids) == 0 {
		ts.Fatalf("no file matches %s", pattern)
	}
	return ids
}

func send(ts *testscript.TestScript, _ bool, args []string) {
	for _, id := range processIDs(ts, args[1]) {
		ts.Check(unix.Kill(id, unix.SignalNum(args[0])))
	}
}

func state(ts *testscript.TestScript, _ bool, args []string) {
	for _, id := range processIDs(ts, args[1]) {
		eventually(ts, fmt.Sprintf("process %d of %s is in state %s", id, args[1], args[0]), func() bool {
			now := "Z"
			if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", id)); err == nil {
				_, rest, _ := strings.Cut(string(stat), ") ")
				now = rest[:1]
			}
			return strings.Contains(args[0], now)
		})
	}
}
