package resource

import (
	"math"
	"testing"
	"testing/fstest"

	"github.com/navette-mpi/navette/internal/base/placement"
)

func filesOf(contents map[string]string) fstest.MapFS {
	root := fstest.MapFS{}
	for name, content := range contents {
		root[name] = &fstest.MapFile{Data: []byte(content)}
	}
	return root
}

func TestTheTightestQuotaCounts(t *testing.T) {
	const (
		unified   = "30 23 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n"
		container = "38 36 0:35 /docker/abc /sys/fs/cgroup/cpuset ro - cgroup cgroup rw,cpuset\n" +
			"37 36 0:33 /docker/abc /c\\040g/cpu,cpuacct ro - cgroup cgroup rw,cpu,cpuacct\n"
	)
	for name, c := range map[string]struct {
		mounts, groups string
		files          map[string]string
		want           int
	}{
		"unknown system": {files: map[string]string{}, want: math.MaxInt32},
		"no quota":       {unified, "0::/a\n", map[string]string{"sys/fs/cgroup/a/cpu.max": "max 100000\n"}, math.MaxInt32},
		"half a core":    {unified, "0::/\n", map[string]string{"sys/fs/cgroup/cpu.max": "50000 100000\n"}, 1},
		"an ancestor's": {unified, "0::/pod/box\n", map[string]string{
			"sys/fs/cgroup/pod/box/cpu.max": "800000 100000\n", "sys/fs/cgroup/pod/cpu.max": "175000 50000\n", "sys/fs/cgroup/other/cpu.max": "1 1\n",
		}, 3},
		"version 1, nested in a container": {container, "3:cpuset:/docker/abc\n2:cpu,cpuacct:/docker/abc/job\n0::/\n", map[string]string{
			"c g/cpu,cpuacct/cpu.cfs_quota_us": "-1\n", "c g/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
			"c g/cpu,cpuacct/job/cpu.cfs_quota_us": "200000\n", "c g/cpu,cpuacct/job/cpu.cfs_period_us": "100000\n",
		}, 2},
		"another group's mount": {container, "2:cpu,cpuacct:/docker/abcd\n", map[string]string{
			"c g/cpu,cpuacct/cpu.cfs_quota_us": "100000\n", "c g/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
		}, math.MaxInt32},
	} {
		c.files["proc/self/mountinfo"], c.files["proc/self/cgroup"] = c.mounts, c.groups
		if got := CPUQuota(filesOf(c.files)); got != c.want {
			t.Errorf("%s: %d cores, want %d", name, got, c.want)
		}
	}
}

func TestProcessorsHaveANodeOnlyIfAllShareIt(t *testing.T) {
	processors := filesOf(map[string]string{"cpu0/node0": "", "cpu1/node12": "", "cpu2/node12": "", "cpu3/online": ""})
	for want, sets := range map[int][][]int{0: {{0}}, 12: {{1}, {1, 2}}, placement.UnknownNode: {nil, {0, 1}, {3}, {2, 3}}} {
		for _, cpus := range sets {
			if got := NUMANode(processors, cpus); got != want {
				t.Errorf("%v are on node %d, want %d", cpus, got, want)
			}
		}
	}
}
