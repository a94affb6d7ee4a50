//go:build ctests

package capi

import (
	"strings"
	"testing"
)

func TestWindowsWorkAndRefuseOnEveryTransport(t *testing.T) {
	const flavors = 4
	program := build(t, "testdata/windows.c")
	for _, transport := range []string{"shm", "tcp", "ofi"} {
		t.Run(transport, func(t *testing.T) {
			o := attempt(t, prefix+"/bin/navette", "run", "-n", "4", "--transport", transport, program, "refusals")
			if strings.Contains(o.stderr, "built without libfabric") {
				t.Skip("libfabric's headers are not installed")
			}
			if o.status != 0 || strings.Count(o.stdout, "refusals\n") != flavors {
				t.Errorf("status %d, with\n%s%s", o.status, o.stdout, o.stderr)
			}
		})
	}
}
