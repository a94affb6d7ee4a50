package bootstrap

import (
	"runtime"
	"strconv"
)

// hostCores estimates the cores that the whole job may use on this host. A
// process may be bound to its own share, but the launcher that bound it is not.
func hostCores(getenv func(string) string) int {
	cores := max(runtime.NumCPU(), parentCores())
	if allotted, err := strconv.Atoi(getenv("SLURM_CPUS_ON_NODE")); err == nil && allotted > 0 {
		cores = min(cores, allotted)
	}
	// Left to itself, the runtime lowers GOMAXPROCS only to a container's quota.
	if quota := runtime.GOMAXPROCS(0); quota < runtime.NumCPU() && getenv("GOMAXPROCS") == "" {
		cores = min(cores, quota)
	}
	return cores
}
