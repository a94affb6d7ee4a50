package cluster

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/navette-mpi/navette/test/testbed"
)

func TestOneBinarySharesMemoryInsideHostsAndUsesTCPBetween(t *testing.T) {
	underEachLauncher(t, func(t *testing.T, c *cluster, launch launcher) {
		for _, h := range c.hosts {
			h.AddBridge("docker0", "172.17.0.1/16")
		}
		c.expectWorld(c.start(launch, probe, "exchange"), "n1", "n1", "n2", "n2")
		const block = 1 << 20
		for _, h := range c.hosts {
			if out, local := h.Interfaces[0].Sent(), h.SentToItself(); out < 4*block || local >= block {
				t.Errorf("%s sent %d bytes to the other host and %d through loopback", h.Name, out, local)
			}
		}
		c.expectNothingLeft()
	})
}

func TestFailingRankEndsTheJobAndIsNamedOnce(t *testing.T) {
	underEachLauncher(t, func(t *testing.T, c *cluster, launch launcher) {
		output := c.start(launch, probe, "fail").Fail("rank 3 on n2", "out of cheese")
		if strings.Count(output, "navette: ") != 1 {
			t.Errorf("more than the cause was reported:\n%s", output)
		}
		c.expectNothingLeft()
	})
}

func TestRankThatLeavesWithoutFinalizingEndsTheJob(t *testing.T) {
	underEachLauncher(t, func(_ *testing.T, c *cluster, launch launcher) {
		c.start(launch, probe, "vanish").Fail()
		c.expectNothingLeft()
	})
}

func TestKilledRankEndsTheJob(t *testing.T) {
	underEachLauncher(t, func(_ *testing.T, c *cluster, launch launcher) {
		job := c.start(launch, probe, "hold")
		job.Await("ready", 4)
		c.hosts[1].Signal(syscall.SIGKILL, tasks(c.hosts[1], probe)[0])
		job.Fail("n2")
		c.expectNothingLeft()
	})
}

func TestOtherWaysToJoin(t *testing.T) {
	t.Parallel()
	t.Run("Hydra by port", func(t *testing.T) {
		c := newCluster(t, 2)
		c.expectWorld(c.start(hydra("-pmi-port"), probe, "exchange"), "n1", "n1", "n2", "n2")
	})
	t.Run("Hydra behind a wrapper that closes the descriptor", func(t *testing.T) {
		c := newCluster(t, 2)
		job := c.start(hydra(), "bash", "-c", `(exec "$0" exchange {PMI_FD}>&-); exit`, probe)
		c.expectWorld(job, "n1", "n1", "n2", "n2")
	})
	t.Run("srun in turns", func(t *testing.T) {
		c := newCluster(t, 2)
		c.expectWorld(c.start(srun("--mpi=pmi2", "--distribution=cyclic"), probe, "exchange"), "n1", "n2", "n1", "n2")
	})
}

func TestSrunWithoutPMIIsRefused(t *testing.T) {
	c := newCluster(t, 2)
	if output := c.start(srun("--mpi=none"), probe, "exchange").Fail("one of 4", "--mpi=pmi2"); strings.Contains(output, "rank 0 of 1") {
		t.Error(output)
	}
}

func TestBatchScriptRunsAJobOrALoneProgram(t *testing.T) {
	c := newCluster(t, 2)
	testbed.StartSlurm(t, c.hosts...)
	log := filepath.Join(t.TempDir(), "log")
	script := probe + " exchange && " + navette + " run " + probe + " exchange | sort"
	// The script's end shows in the queue long before sbatch --wait would notice.
	c.hosts[0].Run("sbatch", "--nodes=2", "--ntasks-per-node=1", "--output", log, "--wrap", script)
	testbed.Eventually(t, "the batch job to end", func() bool { return c.hosts[0].Run("squeue", "--noheader") == "" })
	got, err := os.ReadFile(log)
	if want := "rank 0 of 1 on n1\nrank 0 of 2 on n1\nrank 1 of 2 on n2\n"; string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestProcessThatDiesBeforeJoiningEndsAnSrunJob(t *testing.T) {
	c := newCluster(t, 2)
	c.start(srun("--mpi=pmi2"), "sh", "-c", `[ $SLURM_PROCID = 3 ] && exit 9; exec "$0" exchange`, probe).
		Fail("rank 2 on n2", "1 of the 2 processes on this host ended without joining")
	c.expectNothingLeft()
}

func TestRankThatCannotListenEndsAnSrunJob(t *testing.T) {
	c := newCluster(t, 2)
	c.start(srun("--mpi=pmi2", "--export=ALL,NAVETTE_PORTS=50000"), probe, "exchange").Fail("cannot start", "50000")
	c.expectNothingLeft()
}
