//go:build ctests

package capi

import (
	"path/filepath"
	"testing"
)

func TestTypesOfCAndGoRanksNeedNotAgree(t *testing.T) {
	inGo := filepath.Join(t.TempDir(), "gopeer")
	run(t, "go", "build", "-o", inGo, "./testdata/gopeer")
	output := run(t, prefix+"/bin/mpiexec", "-n", "1", build(t, "testdata/go_peer.c"), ":", "-n", "1", inGo)
	wantIn(t, output, "C has 1.5 and 3")
	wantIn(t, output, "Go has 1.5 and 3")
}
