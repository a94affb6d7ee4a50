package launch

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch/agent"
	"github.com/navette-mpi/navette/internal/launch/takeover"
)

const (
	commandPackage = "github.com/navette-mpi/navette/cmd/navette"
	maxShipped     = 1 << 30
)

// executables compiles Go packages and finds the files that other hosts ask for.
type executables struct {
	job    *Job
	ctx    context.Context
	cancel context.CancelFunc

	mu    sync.Mutex // held while compiling
	dir   string
	built map[string]string // paths, by platform and sources
}

func newExecutables(job *Job) *executables {
	e := &executables{job: job, built: map[string]string{}}
	e.ctx, e.cancel = context.WithCancel(context.Background())
	return e
}

// prepare returns the programs as agents need them. Packages are compiled for
// this host first, so that a mistake in one shows before any host is contacted.
func (e *executables) prepare() ([]control.Program, error) {
	programs := make([]control.Program, len(e.job.Programs))
	for i, p := range e.job.Programs {
		programs[i] = p.Program
		if len(p.Sources) == 0 {
			continue
		}
		path, err := e.build(p.Sources, e.job.BuildFlags, p.Platform(agent.Platform))
		if err != nil {
			return nil, err
		}
		programs[i].Path, programs[i].Ship = path, true
	}
	return programs, nil
}

// read returns the file that key names.
func (e *executables) read(key control.Key) ([]byte, error) {
	if key.Kind == control.LibraryFiles {
		return packLibraries(key.Platform)
	}
	path, err := e.locate(key)
	if err != nil {
		return nil, err
	}
	if info, err := os.Stat(path); err == nil && info.Size() >= maxShipped {
		return nil, fmt.Errorf("%s is too large to ship, at 1 GiB or more: install it on the hosts", path)
	}
	return os.ReadFile(path)
}

func packLibraries(platform string) ([]byte, error) {
	if platform != agent.Platform {
		return nil, fmt.Errorf("the launcher has no C libraries for %s: install Navette on this host", platform)
	}
	libraries, err := takeover.Find()
	if err != nil {
		return nil, err
	}
	return libraries.Pack()
}

func (e *executables) locate(key control.Key) (string, error) {
	if key.Kind == control.ProgramFile {
		p := e.job.Programs[key.Index]
		if len(p.Sources) > 0 {
			return e.build(p.Sources, e.job.BuildFlags, key.Platform)
		}
		p.DirOptional = true
		return agent.Find(p.Program, e.job.HostEnv)
	}
	if key.Platform == agent.Platform {
		return os.Executable()
	}
	path, err := e.build([]string{commandPackage}, nil, key.Platform)
	if err != nil {
		return "", fmt.Errorf("it is %s and needs a navette command of its own; install one there, or run from a module that can build it: %w", key.Platform, err)
	}
	return path, nil
}

func (e *executables) build(sources, flags []string, platform string) (path string, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	key := platform + "\x00" + strings.Join(sources, "\x00")
	if path, done := e.built[key]; done {
		return path, nil
	}
	if err := e.ctx.Err(); err != nil {
		return "", err
	}
	if e.dir == "" {
		if e.dir, err = os.MkdirTemp("", "navette."); err != nil {
			return "", err
		}
	}
	system, architecture, _ := strings.Cut(platform, "/")
	path = filepath.Join(e.dir, fmt.Sprint(len(e.built)), executableName(sources[0], system))
	cmd := exec.CommandContext(e.ctx, "go", slices.Concat([]string{"build", "-o", path}, flags, sources)...)
	cmd.Env = append(os.Environ(), "GOOS="+system, "GOARCH="+architecture, "GOTMPDIR="+e.dir)
	cmd.WaitDelay = time.Second
	if said, err := cmd.CombinedOutput(); len(said) > 0 && err != nil {
		return "", fmt.Errorf("cannot build %s for %s:\n%s", sources[0], platform, bytes.TrimSpace(said))
	} else if err != nil {
		return "", fmt.Errorf("cannot build %s: %w", sources[0], err)
	}
	if isArchive(path) {
		return "", fmt.Errorf("cannot run %s: it is not a main package", sources[0])
	}
	e.built[key] = path
	return path, nil
}

func executableName(source, system string) string {
	absolute, _ := filepath.Abs(source)
	name := strings.TrimSuffix(filepath.Base(absolute), ".go")
	if system == "windows" {
		name += ".exe"
	}
	return name
}

// isArchive recognises what go build makes of a library.
func isArchive(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var magic [8]byte
	_, _ = file.Read(magic[:])
	return string(magic[:]) == "!<arch>\n"
}

// remove stops any compilation and deletes what was built.
func (e *executables) remove() {
	e.cancel()
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.dir != "" {
		os.RemoveAll(e.dir)
	}
}
