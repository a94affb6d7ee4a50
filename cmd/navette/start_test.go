//go:build linux

package main

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
)

// Every rank pays for what packages allocate as they start, whether it uses them or not.
func TestPackagesAllocateLittleAtStart(t *testing.T) {
	const most = 256 << 10
	cmd := exec.Command(os.Args[0], "-test.run=^$")
	cmd.Env = append(os.Environ(), "GODEBUG=inittrace=1")
	trace, err := cmd.CombinedOutput()
	packages := regexp.MustCompile(`(?m)^init (\S+) .* (\d+) bytes`).FindAllStringSubmatch(string(trace), -1)
	if err != nil || len(packages) == 0 {
		t.Fatalf("%v\n%s", err, trace)
	}
	for _, p := range packages {
		if bytes, _ := strconv.Atoi(p[2]); bytes > most {
			t.Errorf("%s allocates %d bytes", p[1], bytes)
		}
	}
}
