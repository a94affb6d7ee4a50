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
	testbed.NeedSlurmPMIx(t, hosts[0])
	expectOneJob("srun", "--quiet", "--mpi=pmi2", "--nodes=2", "--ntasks-per-node=2", navette, "exec")
	expectOneJob("srun", "--quiet", "--mpi=pmix", "--nodes=2", "--ntasks-per-node=2", navette, "exec")
	expectOneJob(append(testbed.PRRTE(t, "mpirun", ssh), "--host", "n1:2,n2:2", navette, "exec")...)
	expectOneJob("salloc", "--quiet", "--nodes=2", "--ntasks-per-node=2", navette, "run")
	hosts[1].Hide(prefix)
	expectOneJob(navette, "run", "--ssh", ssh, "--hosts", "n1:2,n2:2")
}

func TestCProgramsUnderPMIx(t *testing.T) {
	install(t)
	hosts, program := testbed.Cluster(t, 2), t.TempDir()+"/program"
	testbed.StartHere(t, exec.Command(prefix+"/bin/mpicc", "-Wall", "-Wextra", "-Werror", "-o", program, "testdata/c/programs.c")).Succeed()
	prterun := testbed.PRRTE(t, "prterun", testbed.StartSSH(t, hosts...))
	testbed.StartSlurm(t, hosts...)
	testbed.NeedSlurmPMIx(t, hosts[0])
	got := hosts[0].Run(append(prterun, "--host", "n1", "-n", "1", program, ":", "--host", "n2:3", "-n", "3", program)...)
	if want := "programs 0 1 1 1\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, launcher := range [][]string{append(prterun, "--host", "n1:2,n2:2"), {"srun", "--mpi=pmix", "--nodes=2", "--ntasks-per-node=2"}} {
		job := hosts[0].Start(append(launcher, program, "abort")...)
		if output := job.Fail("rank 3 on n2"); job.Wait() != 7 {
			t.Errorf("status %d:\n%s", job.Wait(), output)
		}
		hosts[0].Start(append(launcher, program, "die")...).Fail("n2")
	}
}
