package agent

import (
	"strings"
	"testing"
	"testing/fstest"
)

func TestAJobMustFitTheHostAndEveryCgroup(t *testing.T) {
	const roomy = "MemTotal:       67108864 kB\nMemAvailable:   33554432 kB\nBuffers: 1 kB\n"
	const mounts = "1 0 0:1 / /sys/fs/cgroup rw - cgroup2 none rw\n2 0 0:2 /docker/abc /sys/fs/cgroup/memory rw - cgroup none rw,memory\n"
	for name, c := range map[string]struct {
		files map[string]string
		want  string
	}{
		"unknown system": {},
		"roomy host":     {files: map[string]string{"proc/meminfo": roomy}},
		"busy host": {
			map[string]string{"proc/meminfo": "MemTotal: 67108864 kB\nMemAvailable: 1572864 kB\n"},
			"1048576 ranks need about 10 GiB of memory, at 10 KiB a rank and 1 MiB a process, but the host has 1.5 GiB available",
		},
		"no limit": {files: map[string]string{"proc/meminfo": roomy, "proc/self/cgroup": "0::/a\n", "sys/fs/cgroup/a/memory.max": "max\n"}},
		"limit of an ancestor": {map[string]string{
			"proc/meminfo": roomy, "proc/self/cgroup": "0::/job/step\n",
			"sys/fs/cgroup/job/step/memory.max": "max\n", "sys/fs/cgroup/job/memory.max": "2147483648\n",
		}, "cgroup allows 2 GiB"},
		"version 1 in a container": {map[string]string{
			"proc/meminfo": roomy, "proc/self/cgroup": "5:cpu:/x\n4:memory:/docker/abc\n0::/\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "536870912\n",
		}, "cgroup allows 512 MiB"},
	} {
		root := fstest.MapFS{"proc/self/mountinfo": {Data: []byte(mounts)}}
		for file, content := range c.files {
			root[file] = &fstest.MapFile{Data: []byte(content)}
		}
		if err := checkMemory(root, 4, 1<<20, 10<<10); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
		if err := checkMemory(root, 4, 1<<20, 0); err != nil {
			t.Errorf("%s, turned off: %v", name, err)
		}
	}
}
