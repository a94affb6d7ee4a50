package agent

import (
	"fmt"
	"io/fs"
	"math"
	"path"
	"strconv"
	"strings"
)

// processMemory is less than any MPI process takes, so that no job that fits is refused for it.
const processMemory = 1 << 20

// checkMemory compares a host's share of a job with the memory that Linux reports
// under root. It passes where that is unknown, or if perRank is 0.
func checkMemory(root fs.FS, processes, ranks, perRank int) error {
	need := float64(ranks)*float64(perRank) + float64(processes)*processMemory
	room, limiter := availableMemory(root), "the host has %s available"
	if limit := cgroupLimit(root); limit < room {
		room, limiter = limit, "the job's cgroup allows %s"
	}
	if perRank == 0 || need <= room {
		return nil
	}
	return fmt.Errorf("%d ranks need about %s of memory, at %s a rank and %s a process, but %s: use fewer ranks or more hosts, or lower --rank-memory",
		ranks, formatBytes(need), formatBytes(float64(perRank)), formatBytes(processMemory), fmt.Sprintf(limiter, formatBytes(room)))
}

// readOrEmpty returns "" for a file that the system lacks.
func readOrEmpty(root fs.FS, name string) string {
	content, _ := fs.ReadFile(root, name)
	return string(content)
}

// parseLimit returns infinity for anything else, such as "max".
func parseLimit(text string) float64 {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return math.Inf(1)
	}
	return float64(n)
}

func availableMemory(root fs.FS) float64 {
	_, rest, _ := strings.Cut(readOrEmpty(root, "proc/meminfo"), "MemAvailable:")
	kib, _, _ := strings.Cut(rest, "kB")
	return parseLimit(kib) * 1024
}

// cgroupLimit returns the least limit of this process's cgroups and their ancestors, in either version.
func cgroupLimit(root fs.FS) float64 {
	limit := math.Inf(1)
	for line := range strings.Lines(readOrEmpty(root, "proc/self/cgroup")) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		controllers, group, _ := strings.Cut(rest, ":")
		mount, file := "sys/fs/cgroup", "memory.max"
		if strings.Contains(controllers, "memory") {
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		} else if controllers != "" {
			continue
		}
		for group = path.Join("/", group); ; group = path.Dir(group) {
			if limit = min(limit, parseLimit(readOrEmpty(root, path.Join(mount, group, file)))); group == "/" {
				break
			}
		}
	}
	return limit
}

func formatBytes(bytes float64) string {
	units := []string{"B", "KiB", "MiB", "GiB", "TiB"}
	for ; bytes >= 1024 && len(units) > 1; units = units[1:] {
		bytes /= 1024
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", bytes), ".0") + " " + units[0]
}
