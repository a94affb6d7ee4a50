//go:build ctests

package capi

import "testing"

func TestEveryCallTakesShortHandles(t *testing.T) {
	wantIn(t, run(t, prefix+"/bin/mpiexec", "-n", "2", build(t, "testdata/short_handles.c")), "refusals", "temporary_arrays", "buffered_sends")
}
