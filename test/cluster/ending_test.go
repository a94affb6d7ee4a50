//go:build unix

package cluster

import (
	"slices"
	"syscall"
	"testing"

	"github.com/navette-mpi/navette/test/testbed"
)

// The shell stays as the rank's parent, and ignores interrupts, as its sleep does.
const stubborn = `trap '' INT HUP TERM; sleep 600 & "$0" hold; wait`

func TestNothingSurvivesTheEndOfTheLauncher(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(c *cluster, job *testbed.Process){
		"one interrupt":   func(_ *cluster, job *testbed.Process) { job.Signal(syscall.SIGINT) },
		"launcher killed": func(_ *cluster, job *testbed.Process) { job.Signal(syscall.SIGKILL) },
		"two interrupts": func(c *cluster, _ *testbed.Process) {
			launcher := c.hosts[0].Tasks(navette + " run")
			c.hosts[0].Signal(syscall.SIGINT, slices.Repeat(launcher, 2)...)
		},
		"agent killed": func(c *cluster, job *testbed.Process) {
			c.hosts[1].Signal(syscall.SIGKILL, tasks(c.hosts[1], navette)[0])
			job.Fail("n2")
		},
		"login killed": func(c *cluster, job *testbed.Process) {
			c.hosts[1].Signal(syscall.SIGKILL, c.hosts[1].Tasks(": root@notty")...)
			job.Fail("n2")
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, 2)
			job := c.start(overSSH, "sh", "-c", stubborn, probe)
			job.Await("ready", 4)
			end(c, job)
			job.Fail()
			c.expectNothingLeft()
			for _, h := range c.hosts {
				testbed.Eventually(t, "the ranks' children to end", func() bool { return len(h.Tasks("sleep 600")) == 0 })
			}
		})
	}
}

func TestRanksEndWithHydra(t *testing.T) {
	c := newCluster(t, 2)
	job := c.start(hydra(), probe, "hold")
	job.Await("ready", 4)
	c.hosts[1].Signal(syscall.SIGKILL, slices.DeleteFunc(c.hosts[1].Tasks("hydra_pmi_proxy"), func(task testbed.Task) bool { return task.Args[0] == "sh" })...)
	job.Fail()
	c.expectNothingLeft()
}

func TestFrozenHostIsNamed(t *testing.T) {
	c := newCluster(t, 2)
	job := c.start(overSSH, "--host-timeout", "5s", probe, "hold")
	job.Await("ready", 4)
	// Its kernel still acknowledges, so only the agent's silence can tell.
	frozen := c.hosts[1].Tasks("")
	c.hosts[1].Signal(syscall.SIGSTOP, frozen...)
	job.Fail("host n2")
	c.hosts[1].Signal(syscall.SIGCONT, frozen...)
	c.expectNothingLeft()
}

func TestUnpluggedHostIsNamed(t *testing.T) {
	t.Parallel()
	for name, launch := range map[string]launcher{"navette over ssh": overSSH, "Hydra": hydra()} {
		t.Run(name, func(t *testing.T) {
			c := newCluster(t, 2)
			c.hosts[0].Env = append(c.hosts[0].Env, "NAVETTE_HOST_TIMEOUT=5s")
			job := c.start(launch, probe, "hold")
			job.Await("ready", 4)
			c.hosts[1].Interfaces[0].SetUp(false)
			job.Await(" n2", 1)
			c.hosts[1].Interfaces[0].SetUp(true) // Hydra waits to hear from its proxy
			job.Fail()
			c.expectNothingLeft()
		})
	}
}
