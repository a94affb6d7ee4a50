//go:build linux && cgo && ctests

package takeover

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/navette-mpi/navette/test/testbed"
)

func TestOnACluster(t *testing.T) {
	install(t)
	hosts, dir := testbed.Cluster(t, 2), t.TempDir()
	sources, _ := filepath.Abs("testdata/c")
	program, navette := dir+"/program", prefix+"/bin/navette"
	prebuild := exec.Command("testdata/bin/prebuild", "OMPI", "libmpi.so.40", program, sources+"/sum.c")
	prebuild.Env = append(os.Environ(), "WORK="+dir, "C="+sources)
	if output, err := prebuild.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	expectOneJob := func(launcher ...string) {
		t.Helper()
		if got := hosts[0].Start(append(launcher, program)...).Succeed(); got != "4 ranks, sum 10\n" {
			t.Errorf("%q: got %q", launcher, got)
		}
	}
	ssh := testbed.StartSSH(t, hosts...)
	testbed.StartSlurm(t, hosts...)
	expectOneJob("srun", "--quiet", "--mpi=pmi2", "--nodes=2", "--ntasks-per-node=2", navette, "exec")
	expectOneJob("salloc", "--quiet", "--nodes=2", "--ntasks-per-node=2", navette, "run")
	hosts[1].Hide(prefix)
	expectOneJob(navette, "run", "--ssh", ssh, "--hosts", "n1:2,n2:2")
}
