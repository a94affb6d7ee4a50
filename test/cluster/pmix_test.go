package cluster

import (
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/navette-mpi/navette/test/testbed"
)

// underPMIx gives the test a function that starts jobs, one after another, under each launcher.
func underPMIx(t *testing.T, test func(t *testing.T, c *cluster, start func(program ...string) *testbed.Process)) {
	t.Parallel()
	for name, launch := range map[string]launcher{"srun": srun("--mpi=pmix"), "mpirun": prrte("mpirun")} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, 2)
			command := launch(c)
			test(t, c, func(program ...string) *testbed.Process { return c.hosts[0].Start(slices.Concat(command, program)...) })
		})
	}
}

func TestPMIxAbortGivesTheJobItsStatus(t *testing.T) {
	underPMIx(t, func(t *testing.T, c *cluster, start func(...string) *testbed.Process) {
		job := start(probe, "abort")
		if output := job.Fail("rank 3 on n2: called Abort with code 7"); job.Wait() != 7 {
			t.Errorf("status %d:\n%s", job.Wait(), output)
		}
		c.expectNothingLeft()
	})
}

func TestPMIxServesProgramsInTurn(t *testing.T) {
	const twice = `"$0" exchange >/dev/null && "$0" exchange`
	c := newCluster(t, 2)
	// With PMIx 4.2, Slurm needs all ranks to have left the first program.
	const afterAll = `"$0" exchange >/dev/null && cd "$1" && : >$SLURM_PROCID && until [ "$(echo *)" = "0 1 2 3" ]; do sleep 0.02; done && "$0" exchange`
	c.expectWorld(c.start(srun("--mpi=pmix"), "sh", "-c", afterAll, probe, t.TempDir()), "n1", "n1", "n2", "n2")

	late, lib := filepath.Join(t.TempDir(), "late.so"), testbed.Peer("openmpi")+"/lib"
	mpirun := prrte("mpirun")(c)
	testbed.StartHere(t, exec.Command("cc", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC", "testdata/late.c", "-o", late,
		"-Wl,--no-as-needed,-rpath,"+lib, lib+"/libpmix.so.2")).Succeed()
	c.expectWorld(c.hosts[0].Start(append(mpirun, "env", "NAVETTE_PMIX_LIBRARY="+late, "sh", "-c", "UNNOTED=1 "+twice, probe)...), "n1", "n1", "n2", "n2")
}

func TestPMIxOutlastsWhatRanksDo(t *testing.T) {
	underPMIx(t, func(t *testing.T, c *cluster, start func(...string) *testbed.Process) {
		expectLines(t, start(probe, "nest").Succeed(), "rank 0 of 1 on n1", "rank 0 of 1 on n1", "rank 0 of 1 on n2", "rank 0 of 1 on n2")
		c.expectWorld(start("env", "NAVETTE_COMMAND="+navette, probe, "spawn"), "n1", "n1", "n2", "n2", "n1", "n1")

		job := start(probe, "checkpoint")
		job.Await("ready", 4)
		for _, h := range c.hosts {
			h.Signal(syscall.SIGTERM, slices.Concat(tasks(h, filepath.Join(prefix, "lib/navette/navette-pmix")), tasks(h, probe))...)
		}
		if output := job.Succeed(); strings.Count(output, "saved after 4 signals") != 4 {
			t.Error(output)
		}
		c.expectNothingLeft()
	})
}

// Ranks that are bound to one of several NUMA nodes exchange more values, after the first barrier.
func TestPMIxMakesASecondBarrier(t *testing.T) {
	underPMIx(t, func(_ *testing.T, c *cluster, start func(...string) *testbed.Process) {
		const onTwoNodes = `cd /sys/devices/system/node && mount -t tmpfs nodes . && mkdir "$PWD/node0" "$PWD/node1" && exec "$0" exchange`
		c.expectWorld(start("unshare", "--mount", "sh", "-c", onTwoNodes, probe), "n1", "n1", "n2", "n2")
	})
}

func TestPMIxRanksEndWithTheirLauncher(t *testing.T) {
	c := newCluster(t, 2)
	c.start(prrte("prterun"), "sh", "-c", `"$0" hold; exit`, probe).Await("ready", 4)
	for _, h := range c.hosts {
		h.Signal(syscall.SIGKILL, slices.DeleteFunc(h.Tasks("prte"), func(task testbed.Task) bool {
			return !strings.HasPrefix(filepath.Base(task.Args[0]), "prte")
		})...)
	}
	c.expectNothingLeft()
}

func TestPMIxPlacesAndNumbersSeveralPrograms(t *testing.T) {
	t.Parallel()
	t.Run("prterun", func(t *testing.T) {
		c := newCluster(t, 2)
		command := testbed.PRRTE(t, "prterun", c.ssh)
		for _, hosts := range []string{"n2:1", "n1:2", "n2:1"} {
			command = append(command, "--host", hosts, "-n", hosts[3:], probe, "locate", ":")
		}
		const all = " sees [{n2 0 0} {n1 0 1} {n1 0 1} {n2 0 2}]"
		expectLines(t, c.hosts[0].Start(command[:len(command)-1]...).Succeed(), "0"+all, "1"+all, "2"+all, "3"+all)
	})
	t.Run("prterun in turns", func(t *testing.T) {
		c := newCluster(t, 2)
		c.expectWorld(c.start(prrte("prterun", "--map-by", "node"), probe, "exchange"), "n1", "n2", "n1", "n2")
	})
	t.Run("srun", func(t *testing.T) {
		c := newCluster(t, 2)
		programs := testbed.WriteFile(t, t.TempDir(), "programs", "0 "+probe+" locate\n1-3 env "+probe+" locate\n")
		const all = " sees [{n1 0 0} {n2 0 0} {n1 0 0} {n2 0 0}]" // Slurm numbers no programs
		expectLines(t, c.start(srun("--mpi=pmix", "--distribution=cyclic", "--multi-prog"), programs).Succeed(), "0"+all, "1"+all, "2"+all, "3"+all)
		c.expectWorld(c.hosts[0].Start("srun", "--quiet", "--mpi=pmix", "-wn1", "-n1", probe, "exchange", ":", "-wn2", "-n2", probe, "exchange"), "n1", "n2", "n2")
	})
}

func TestPMIxSaysWhatIsMissing(t *testing.T) {
	c := newCluster(t, 1)
	moved := filepath.Join(t.TempDir(), "probe")
	testbed.StartHere(t, exec.Command("cp", probe, moved)).Succeed()
	start := func(variables ...string) *testbed.Process {
		return c.hosts[0].Start(slices.Concat(testbed.PRRTE(t, "prterun", c.ssh), []string{"-n", "2", "--host", "n1:2", "env", "PATH="}, variables, []string{moved, "exchange"})...)
	}
	start().Fail("lib/navette/navette-pmix of an installed Navette", "NAVETTE_COMMAND", "--mpi=pmi2")
	c.expectWorld(start("PATH="+bin), "n1", "n1")
	c.expectWorld(start("NAVETTE_COMMAND="+navette), "n1", "n1")
	c.expectWorld(start("PATH="+bin, "NAVETTE_PMIX_LIBRARY=libpmix.so.2"), "n1", "n1") // the system's, of another release
	start("PATH="+bin, "NAVETTE_PMIX_LIBRARY=/absent.so").Fail("cannot load libpmix: /absent.so", "NAVETTE_PMIX_LIBRARY")
	start("PATH="+bin, "NAVETTE_PMIX_LIBRARY=libm.so.6").Fail("cannot load libpmix", "PMIx_Init")
	c.hosts[0].Start("env", "PMIX_NAMESPACE=gone", "PMIX_RANK=0", probe, "exchange").Fail("cannot reach the launcher", "NAVETTE_ALONE=1")
}
