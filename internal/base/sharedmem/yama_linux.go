package sharedmem

import (
	"bytes"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/navette-mpi/navette/internal/base/resource"
)

// A ptracer says who may read and write this process's memory under Linux's Yama. With
// ptrace_scope 1, the default of Ubuntu, only its ancestors may, and the descendants of
// one process that it names.
type ptracer struct {
	mu       sync.Mutex
	self     int
	admitted int // how many of self and its ancestors have all their descendants admitted
	name     func(pid uintptr)
}

// An error means that there is no Yama, or that the process has ended. Either way nobody is worse off.
var ownPtracer = ptracer{self: os.Getpid(), name: func(pid uintptr) { _ = unix.Prctl(unix.PR_SET_PTRACER, pid, 0, 0, 0) }}

// restricts is true where the setting cannot be read for another reason than that there is none.
var restricts = sync.OnceValue(func() bool {
	scope, err := readFile("/proc/sys/kernel/yama/ptrace_scope")
	return bytes.HasPrefix(scope, []byte("1")) || err != nil && !os.IsNotExist(err)
})

// AllowPtrace lets in another process of this job. It names the nearest ancestor that this
// process has in common with all those admitted. That is whatever starts the job's processes
// on this host, as the agent, Hydra's proxy or Slurm's step daemon, behind any wrappers.
func AllowPtrace(pid int) {
	if restricts() {
		ownPtracer.admit(pid)
	}
}

// AllowAnyPtrace lets in every process of this user, for good.
func AllowAnyPtrace() { ownPtracer.admitAll() }

func (g *ptracer) admit(pid int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if pid == g.self {
		return
	}
	theirs, ours := ancestry(pid), ancestry(g.self)
	if common := slices.IndexFunc(ours, func(a int) bool { return slices.Contains(theirs, a) }); common >= g.admitted {
		g.admitted = common + 1
		g.name(uintptr(ours[common]))
	}
}

func (g *ptracer) admitAll() {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.admitted = math.MaxInt
	g.name(unix.PR_SET_PTRACER_ANY)
}

// ancestry returns a process and its ancestors, as far as they can be seen.
func ancestry(pid int) (line []int) {
	for pid > 0 && !slices.Contains(line, pid) {
		line = append(line, pid)
		stat, _ := readFile(fmt.Sprintf("/proc/%d/stat", pid))
		// The state and the parent follow the command's name, which may hold anything.
		var state string
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &pid); err != nil {
			break
		}
	}
	return line
}

func readFile(name string) ([]byte, error) {
	return resource.Open(func() ([]byte, error) { return os.ReadFile(name) })
}
