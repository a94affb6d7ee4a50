// Package cluster runs whole jobs across the hosts of package testbed.
package cluster

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/navette-mpi/navette/test/testbed"
)

var prefix, bin, navette, probe string

func TestMain(m *testing.M) {
	var err error
	if prefix, err = os.MkdirTemp("", "clustertest"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(prefix)
	bin = filepath.Join(prefix, "bin")
	navette, probe = filepath.Join(bin, "navette"), filepath.Join(bin, "probe")
	m.Run()
}

var build = sync.OnceValue(func() error {
	// go test reuses a result until something that the test has looked at changes.
	for _, sources := range []string{"../../cmd", "../../mpi", "../../internal"} {
		_ = filepath.WalkDir(sources, func(string, fs.DirEntry, error) error { return nil })
	}
	for _, args := range [][]string{
		{"env", "CGO_ENABLED=0", "go", "build", "-o", bin + "/", "../../cmd/navette", "../probe"},
		{"make", "-C", "../..", "bridge", "CGO_ENABLED=1", "BUILD=" + prefix},
	} {
		if output, err := exec.Command(args[0], args[1:]...).CombinedOutput(); err != nil {
			return fmt.Errorf("%w: %s", err, output)
		}
	}
	return nil
})

// cluster is some hosts with sshd. Jobs start from the first.
type cluster struct {
	t     *testing.T
	hosts []*testbed.Host
	ssh   string
}

func newCluster(t *testing.T, size int) *cluster {
	t.Helper()
	t.Parallel()
	c := &cluster{t: t, hosts: testbed.Cluster(t, size)}
	c.ssh = testbed.StartSSH(t, c.hosts...)
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return c
}

// run starts navette run, over ssh.
func (c *cluster) run(args ...string) *testbed.Process {
	c.t.Helper()
	return c.hosts[0].Start(append([]string{navette, "run", "--ssh", c.ssh}, args...)...)
}

// expectWorld demands the output of "probe exchange" with the ranks on the given hosts.
func (c *cluster) expectWorld(job *testbed.Process, hosts ...string) {
	c.t.Helper()
	var want []string
	for rank, host := range hosts {
		want = append(want, fmt.Sprintf("rank %d of %d on %s\n", rank, len(hosts), host))
	}
	if got := slices.Sorted(strings.Lines(job.Succeed())); !slices.Equal(got, want) {
		c.t.Fatalf("got %q\nwant %q", got, want)
	}
}

// expectNothingLeft waits for the end of every process that mentions navette, its bridge or the probe.
func (c *cluster) expectNothingLeft() {
	c.t.Helper()
	for _, h := range c.hosts {
		testbed.Eventually(c.t, "the job's processes on "+h.Name+" to end", func() bool {
			return len(h.Tasks(prefix)) == 0
		})
	}
}

// tasks returns a host's processes of one program.
func tasks(h *testbed.Host, program string) []testbed.Task {
	return slices.DeleteFunc(h.Tasks(program), func(task testbed.Task) bool { return task.Args[0] != program })
}

// A launcher prepares a cluster of two hosts, and returns a command that starts two ranks on each.
type launcher func(c *cluster) []string

func overSSH(c *cluster) []string {
	return []string{navette, "run", "--ssh", c.ssh, "--hosts", "n1:2,n2:2"}
}

func insideAllocation(c *cluster) []string {
	testbed.StartSlurm(c.t, c.hosts...)
	return []string{"salloc", "--quiet", "--nodes=2", "--ntasks-per-node=2", navette, "run"}
}

func srun(flags ...string) launcher {
	return func(c *cluster) []string {
		if testbed.StartSlurm(c.t, c.hosts...); slices.Contains(flags, "--mpi=pmix") {
			testbed.NeedSlurmPMIx(c.t, c.hosts[0])
		}
		return append([]string{"srun", "--quiet", "--nodes=2", "--ntasks=4", "--ntasks-per-node=2"}, flags...)
	}
}

func hydra(flags ...string) launcher {
	return func(c *cluster) []string {
		return append([]string{testbed.Hydra(c.t), "-launcher", "ssh", "-launcher-exec", c.ssh, "-hosts", "n1:2,n2:2", "-n", "4"}, flags...)
	}
}

// prrte starts prterun, or Open MPI's mpirun.
func prrte(name string, flags ...string) launcher {
	return func(c *cluster) []string {
		return append(testbed.PRRTE(c.t, name, c.ssh), append([]string{"--host", "n1:2,n2:2"}, flags...)...)
	}
}

var launchers = map[string]launcher{
	"navette over ssh":    overSSH,
	"navette under Slurm": insideAllocation,
	"srun":                srun("--mpi=pmi2"),
	"srun with PMIx":      srun("--mpi=pmix"),
	"Hydra":               hydra(),
	"prterun":             prrte("prterun"),
}

func (c *cluster) start(launch launcher, program ...string) *testbed.Process {
	c.t.Helper()
	return c.hosts[0].Start(append(launch(c), program...)...)
}

func underEachLauncher(t *testing.T, test func(t *testing.T, c *cluster, launch launcher)) {
	t.Parallel()
	for name, launch := range launchers {
		t.Run(name, func(t *testing.T) { test(t, newCluster(t, 2), launch) })
	}
}
