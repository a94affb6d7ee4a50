package bootstrap

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/resource"
)

// hostCores estimates the cores that the whole job may use on this host. A
// process may be bound to its own share, but the launcher that bound it is not.
func hostCores(getenv func(string) string) int {
	cores := max(runtime.NumCPU(), len(processorsOf(os.Getppid())))
	if allotted, err := strconv.Atoi(getenv("SLURM_CPUS_ON_NODE")); err == nil && allotted > 0 {
		cores = min(cores, allotted)
	}
	return min(cores, resource.CPUQuota(os.DirFS("/")))
}

// ownNode returns the NUMA node that this process is bound to, on a host that has several.
func ownNode() int {
	if nodes, _ := filepath.Glob("/sys/devices/system/node/node[0-9]*"); len(nodes) < 2 {
		return placement.UnknownNode
	}
	return resource.NUMANode(os.DirFS(resource.Processors), processorsOf(os.Getpid()))
}

// watchSiblings calls ended if Slurm runs fewer tasks on this host than the job
// has here, until ctx ends. Unless it is given --kill-on-bad-exit, srun lets the
// others wait for a task that died before it joined.
func (s *pmiSession) watchSiblings(ctx context.Context, ended context.CancelCauseFunc) {
	if s.getenv("SLURM_STEP_ID") == "" || s.getenv("SLURM_HET_SIZE") != "" {
		return
	}
	world := s.membership.Map
	wanted := world.ProcessesOn(world.BlockOf(s.membership.Self).Host)
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 4*time.Second) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		// Slurm forks all tasks of a host before it lets any run.
		if running := siblingTasks(s.getenv("SLURM_TASK_PID")); running > 0 && running < wanted {
			ended(fmt.Errorf("%d of the %d processes on this host ended without joining the job", wanted-running, wanted))
			return
		}
	}
}

// siblingTasks counts the children of the slurmstepd that started a task. It
// returns 0 where /proc does not show them, as in a container.
func siblingTasks(task string) (children int) {
	status, _ := os.ReadFile("/proc/" + task + "/status")
	_, rest, _ := strings.Cut(string(status), "\nPPid:\t")
	parent, _, _ := strings.Cut(rest, "\n")
	if name, _ := os.ReadFile("/proc/" + parent + "/comm"); string(name) != "slurmstepd\n" {
		return 0
	}
	lists, _ := filepath.Glob("/proc/" + parent + "/task/*/children")
	for _, path := range lists {
		list, _ := os.ReadFile(path)
		children += len(strings.Fields(string(list)))
	}
	return children
}
