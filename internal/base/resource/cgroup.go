package resource

import (
	"io/fs"
	"iter"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// CPUQuota returns how many cores the control groups of this process let it keep busy
// without being throttled: at least 1, and math.MaxInt32 if there is no quota. The
// file system is laid out like Linux's root.
func CPUQuota(root fs.FS) int {
	cores := float64(math.MaxInt32)
	for dir := range cgroups(root, "cpu") {
		quota, period, unified := strings.Cut(readOrEmpty(root, dir, "cpu.max"), " ")
		if !unified {
			quota, period = readOrEmpty(root, dir, "cpu.cfs_quota_us"), readOrEmpty(root, dir, "cpu.cfs_period_us")
		}
		if share := parseLimit(quota) / parseLimit(period); share > 0 {
			cores = min(cores, share)
		}
	}
	return max(int(cores), 1)
}

// MemoryLimit returns how many bytes the control groups of this process allow, or infinity.
func MemoryLimit(root fs.FS) float64 {
	limit := math.Inf(1)
	for dir := range cgroups(root, "memory") {
		limit = min(limit, parseLimit(readOrEmpty(root, dir, "memory.max")), parseLimit(readOrEmpty(root, dir, "memory.limit_in_bytes")))
	}
	return limit
}

// AvailableMemory returns how many bytes the host has to spare, or infinity if it does not say.
func AvailableMemory(root fs.FS) float64 {
	_, rest, _ := strings.Cut(readOrEmpty(root, "proc/meminfo"), "MemAvailable:")
	kib, _, _ := strings.Cut(rest, "kB")
	return parseLimit(kib) * 1024
}

// cgroups yields the directories of this process's groups that may have the
// controller, in either version, and of all their ancestors that are mounted.
func cgroups(root fs.FS, controller string) iter.Seq[string] {
	has := func(list string) bool { return slices.Contains(strings.Split(list, ","), controller) }
	groups := map[string]string{} // by type of file system
	for line := range strings.Lines(readOrEmpty(root, "proc/self/cgroup")) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		if controllers, group, _ := strings.Cut(rest, ":"); controllers == "" {
			groups["cgroup2"] = group
		} else if has(controllers) {
			groups["cgroup"] = group
		}
	}
	return func(yield func(string) bool) {
		for line := range strings.Lines(readOrEmpty(root, "proc/self/mountinfo")) {
			before, after, _ := strings.Cut(line, " - ")
			mount, system := strings.Fields(before), strings.Fields(after)
			if len(mount) < 5 || len(system) < 3 || groups[system[0]] == "" || system[0] == "cgroup" && !has(system[2]) {
				continue
			}
			// A container's mount begins at its own group.
			below, inside := strings.CutPrefix(groups[system[0]]+"/", strings.TrimSuffix(unescape(mount[3]), "/")+"/")
			for dir := path.Join("/", below); inside && yield(path.Join(".", unescape(mount[4]), dir)); dir = path.Dir(dir) {
				inside = dir != "/"
			}
		}
	}
}

// unescape undoes the octal escapes of mountinfo.
var unescape = strings.NewReplacer(`\040`, " ", `\134`, `\`).Replace

// readOrEmpty returns "" for a file that the system lacks.
func readOrEmpty(root fs.FS, name ...string) string {
	content, _ := fs.ReadFile(root, path.Join(name...))
	return string(content)
}

// parseLimit returns infinity for anything but a count, such as "max" or -1.
func parseLimit(text string) float64 {
	n, err := strconv.ParseUint(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return math.Inf(1)
	}
	return float64(n)
}
