//go:build ctests

package capi

import (
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestCommunicatorsOnDifferentVCIsWorkTogether(t *testing.T) {
	program := build(t, "testdata/vcis.c")
	for _, transport := range []string{"shm", "tcp"} {
		wantIn(t, run(t, prefix+"/bin/navette", "run", "-n", "4", "--vcis", "3", "--transport", transport, "--interfaces", "127.0.0.1/8", program), "tools_count_all")
	}
}

func TestVCIsChangeNoResult(t *testing.T) {
	for _, name := range []string{"communicators", "sessions", "dynamic"} {
		t.Run(name, func(t *testing.T) {
			program := build(t, "testdata/"+name+".c")
			with := func(vcis string) string {
				return run(t, "env", "NAVETTE_VCIS="+vcis, "NAVETTE_INTERFACES=127.0.0.1/8", "NAVETTE_NAME_DIRECTORY="+t.TempDir(), "NAVETTE_USIZE=4",
					prefix+"/bin/mpiexec", "-n", map[bool]string{true: "2", false: "4"}[name == "dynamic"], program)
			}
			if want, got := with("0"), with("3"); got != want || got == "" {
				t.Errorf("output (-without +with):\n%s", cmp.Diff(want, got))
			}
		})
	}
}

func TestRanksThatDisagreeOnVCIsAreTold(t *testing.T) {
	program := build(t, "testdata/vcis.c")
	o := attempt(t, prefix+"/bin/mpiexec", "-n", "2", program, ":", "-n", "2", "env", "NAVETTE_VCIS=3", program)
	if wantIn(t, o.stderr, "further VCIs", "NAVETTE_VCIS"); o.status == 0 {
		t.Error("the job has succeeded")
	}
}
