package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/test/testbed"
)

// describeTask says the same of a rank of navette run as of a task of srun.
const describeTask = `#!/bin/sh
echo "${NAVETTE_RANK:-$SLURM_PROCID} on $(hostname) in step $SLURM_STEP_ID has [$CUDA_VISIBLE_DEVICES]"
`

func newSlurm(t *testing.T) (c *cluster, describe string) {
	c = newCluster(t, 2)
	testbed.StartSlurm(t, c.hosts...)
	return c, testbed.WriteFile(t, t.TempDir(), "describe", describeTask)
}

// batch runs a script as a job, and returns its output.
func (c *cluster) batch(flags, script string) string {
	c.t.Helper()
	log := filepath.Join(c.t.TempDir(), "log")
	id := c.hosts[0].Run(append([]string{"sbatch", "--parsable", "--output", log, "--wrap", script}, strings.Fields(flags)...)...)
	testbed.Eventually(c.t, "the batch job to end", func() bool { return c.hosts[0].Run("squeue", "--noheader", "--jobs", strings.TrimSpace(id)) == "" })
	output, err := os.ReadFile(log)
	if err != nil {
		c.t.Fatal(err)
	}
	return string(output)
}

func sortedLines(text string) []string { return slices.Sorted(strings.Lines(text)) }

func TestRanksAreOneStepAndHaveTheGPUsOfSrunsTasks(t *testing.T) {
	c, describe := newSlurm(t)
	compare := func(flags string, ranks int) {
		output := c.batch(flags, fmt.Sprintf("SLURM_LABELIO=1 %s run %s; echo then; srun %[2]s", navette, describe))
		ours, theirs, _ := strings.Cut(output, "then\n")
		got, want := sortedLines(ours), sortedLines(strings.ReplaceAll(theirs, "step 1", "step 0"))
		if !slices.Equal(got, want) || len(got) != ranks || strings.Contains(ours, "[]") {
			t.Errorf("%s:\n%s", flags, output)
		}
	}
	compare("-N2 --ntasks-per-node=4 --gpus=8", 8)
	compare("-N2 --gpus=4 --ntasks-per-gpu=2", 8)
	compare("-N2 --ntasks-per-node=2 --gpus-per-task=1", 4)
	compare("-n3 --gpus-per-task=2", 3) // the nodes differ

	c.hosts[0].Start("salloc", "--nodelist=n1", "--gpus=2", "sleep", "600").Await("Granted", 1) // so that the nodes' numbers differ
	compare("-N2 --ntasks-per-node=1 --gpus-per-node=1", 2)
}

func TestHeterogeneousJobRunsAllItsComponents(t *testing.T) {
	c, describe := newSlurm(t)
	script := fmt.Sprintf("%s run %s && %[1]s run --ship %[3]s exchange", navette, describe, probe)
	output := c.hosts[0].Run("salloc", "--quiet", "-wn1", "-n2", ":", "-wn2", "-n2", "--gpus=1", "sh", "-c", script)
	want := "0 on n1 in step 0 has []\n1 on n1 in step 0 has []\n2 on n2 in step 0 has [0]\n3 on n2 in step 0 has [0]\n" +
		"rank 0 of 4 on n1\nrank 1 of 4 on n1\nrank 2 of 4 on n2\nrank 3 of 4 on n2\n"
	if strings.Join(sortedLines(output), "") != want {
		t.Errorf("got:\n%s", output)
	}
	c.expectNothingLeft()
}
