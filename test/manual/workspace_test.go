//go:build manual

package manual

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// home is the reader's home directory: Navette's source is in src/navette, and it is installed in navette.
var home string

func TestMain(m *testing.M) {
	var err error
	if home, err = os.MkdirTemp("", "manual"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(home)
	m.Run()
}

// install returns the environment of a reader who has installed Navette.
var install = sync.OnceValues(func() ([]string, error) {
	source, err := filepath.Abs(repository)
	if err != nil {
		return nil, err
	}
	settings, err := exec.Command("go", "env", "GOROOT", "GOCACHE", "GOMODCACHE", "GOFLAGS").Output()
	if err != nil {
		return nil, err
	}
	goEnv := strings.Split(string(settings), "\n")
	build := exec.Command("sh", "-ec", `make -s install PREFIX="$0/navette"
		go build -trimpath -o "$0/solver" ./test/manual/testdata/solver
		mkdir "$0/src" && ln -s "$PWD" "$0/src/navette"`, home)
	build.Dir = source
	if said, err := build.CombinedOutput(); err != nil {
		return nil, fmt.Errorf("installing: %w\n%s", err, said)
	}
	path := []string{home + "/navette/bin", source + "/cmd/navette/testdata/bin", goEnv[0] + "/bin", os.Getenv("PATH")}
	return []string{
		"HOME=" + home, "PATH=" + strings.Join(path, ":"), "LD_LIBRARY_PATH=" + home + "/navette/lib",
		"GOCACHE=" + goEnv[1], "GOMODCACHE=" + goEnv[2], "GOFLAGS=-trimpath -ldflags=-w " + goEnv[3], "GOTOOLCHAIN=local", "GOPROXY=off",
		"NAVETTE_INTERFACES=127.0.0.1/8",
	}, nil
})

// pythonJob starts four ranks of Python. No package of mpi4py is built for the standard ABI,
// so without an interpreter that has such a build, MPICH checks the program.
func pythonJob() string {
	if python := os.Getenv("NAVETTE_TEST_PYTHON"); python != "" {
		return "mpiexec -n 4 " + python
	}
	mpich := cmp.Or(os.Getenv("MPI_PEERS"), os.Getenv("HOME")+"/.cache/mpi-peers") + "/mpich/bin/"
	return mpich + "mpiexec -hosts 127.0.0.1 -localhost 127.0.0.1 -launcher fork -n 4 " + mpich + "python"
}

// fixtures makes what the pages take for granted: the examples, and programs and files of the reader's own.
const fixtures = `
go mod init example.com/reader && go work init . ~/src/navette
cp -r ~/src/navette/examples ~/src/navette/test/manual/testdata/app.c .
mkdir cmd && cp -r ~/src/navette/test/manual/testdata/solver cmd
for name in solver app sim master worker program; do ln -s ~/solver $name; done
echo a:32 b:32 | tr ' ' '\n' >hosts
echo 127.0.0.2:2 127.0.0.3:2 | tr ' ' '\n' >loopback-hosts
cp examples/sites/sites.toml .
(umask 077; head -c 32 /dev/urandom | base64 >job.secret)`

// A workspace is a directory in which one page is tried. Its ssh and srun are mocks.
type workspace struct {
	t           *testing.T
	dir         string
	environment []string
}

func newWorkspace(t *testing.T) *workspace {
	environment, err := install()
	if err != nil {
		t.Fatal(err)
	}
	return &workspace{t, t.TempDir(), append([]string{"WORK=" + t.TempDir()}, environment...)} // the mocks' hosts are in WORK
}

func (w *workspace) save(b block) {
	path := filepath.Join(w.dir, b.file())
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(b.text), 0o600)); err != nil {
		w.t.Fatal(err)
	}
}

// run returns what a command printed on both streams, and fails the test unless it exits with status.
func (w *workspace) run(place, command string, status int) string {
	ctx, cancel := context.WithTimeout(w.t.Context(), 5*time.Minute)
	defer cancel()
	shell := exec.CommandContext(ctx, "bash", "-euo", "pipefail", "-c", command)
	shell.Dir, shell.Env, shell.SysProcAttr = w.dir, w.environment, &syscall.SysProcAttr{Setpgid: true}
	shell.Cancel = func() error { return syscall.Kill(-shell.Process.Pid, syscall.SIGKILL) }
	start := time.Now()
	said, err := shell.CombinedOutput()
	w.t.Logf("%4.1fs %s", time.Since(start).Seconds(), command)
	if shell.ProcessState.ExitCode() != status {
		w.t.Errorf("%s: %s\nwant status %d, got %v\n%s", place, command, status, err, said)
	}
	return string(said)
}
