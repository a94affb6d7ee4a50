//go:build ofi && cgo

package cluster

import (
	"os/exec"
	"path/filepath"
	"testing"
)

func BenchmarkSharedMemoryBesideLibfabric(b *testing.B) {
	program := filepath.Join(prefix, "probe-ofi")
	if output, err := exec.Command("go", "build", "-tags", "ofi", "-o", program, "../probe").CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, output)
	}
	bounceBeside(b, "--ofi-provider", "tcp", program)
}
