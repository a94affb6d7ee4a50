package agent

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/navette-mpi/navette/internal/base/resource"
)

// processMemory is less than any MPI process takes, so that no job that fits is refused for it.
const processMemory = 1 << 20

// checkMemory compares a host's share of a job with the memory that Linux reports
// under root. It passes where that is unknown, or if perRank is 0.
func checkMemory(root fs.FS, processes, ranks, perRank int) error {
	need := float64(ranks)*float64(perRank) + float64(processes)*processMemory
	room, limiter := resource.AvailableMemory(root), "the host has %s available"
	if limit := resource.MemoryLimit(root); limit < room {
		room, limiter = limit, "the job's cgroup allows %s"
	}
	if perRank == 0 || need <= room {
		return nil
	}
	return fmt.Errorf("%d ranks need about %s of memory, at %s a rank and %s a process, but %s: use fewer ranks or more hosts, or lower --rank-memory",
		ranks, formatBytes(need), formatBytes(float64(perRank)), formatBytes(processMemory), fmt.Sprintf(limiter, formatBytes(room)))
}

func formatBytes(bytes float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for ; bytes >= 1024 && len(units) > 1; units = units[1:] {
		bytes /= 1024
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", bytes), ".0") + " " + units[0]
}
