//go:build linux && ofi && cgo

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/navette-mpi/navette/mpi"
	"github.com/navette-mpi/navette/test/testbed"
)

// Rank 1 goes to sleep in a wildcard receive before it has any link, and so before any timer of its own runs.
func init() {
	programs["sleeper-first"] = func(world *mpi.Comm) error {
		if world.Rank() == 0 {
			time.Sleep(300 * time.Millisecond)
			return world.Ssend([]int{7}, 1, 0)
		}
		got := []int{0}
		_, err := world.Recv(got, mpi.AnySource, 0)
		fmt.Println("got", got[0])
		return err
	}
}

// twoHosts returns what runs a job with a rank on each of two hosts.
func twoHosts(t *testing.T) func(environment []string, args ...string) string {
	t.Parallel()
	hosts := testbed.Cluster(t, 2)
	ssh := testbed.StartSSH(t, hosts...)
	return func(environment []string, args ...string) string {
		command := append(append([]string{"env"}, environment...), pathOf(t, "navette"), "run", "--ssh", ssh, "-H", hosts[0].Name+","+hosts[1].Name)
		return hosts[0].Start(append(command, args...)...).Succeed()
	}
}

func pathOf(t *testing.T, command string) string {
	path, err := exec.LookPath(command)
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// Intel MPI's runtime holds the provider, which can run over sockets.
func TestJobsRunOnPSM3(t *testing.T) {
	home, _ := os.UserHomeDir()
	libraries, providers := filepath.Join(home, ".cache/mpi-peers/impi/lib"), t.TempDir()
	if _, err := os.Stat(filepath.Join(libraries, "libpsm3-fi.so")); err != nil {
		testbed.Lack(t, "conda-forge's impi_rt in "+filepath.Dir(libraries))
	}
	if err := os.Symlink(filepath.Join(libraries, "libpsm3-fi.so"), filepath.Join(providers, "libpsm3-fi.so")); err != nil {
		t.Fatal(err)
	}
	run := twoHosts(t)
	environment := []string{
		"FI_PROVIDER_PATH=" + providers, "PSM3_HAL=sockets", "PSM3_DEVICES=self,nic", "FI_PSM3_NAME_SERVER=0",
		"NAVETTE_OFI_LIBRARY=" + filepath.Join(libraries, "libfabric.so.1"), "NAVETTE_OFI_PROVIDER=psm3",
	}
	if output := run(environment, "--transport", "ofi", pathOf(t, "program"), "sleeper-first"); output != "got 7\n" {
		t.Errorf("a rank that sleeps from the start says: %s", output)
	}
	if output := run(environment, pathOf(t, "rank"), "paths"); !strings.Contains(output, "paths: [process ofi]") {
		t.Errorf("the job says: %s", output)
	}
}

// An endpoint on loopback opens, and reaches no other host.
func TestFabricThatReachesNobodyYieldsToTCP(t *testing.T) {
	output := twoHosts(t)(nil, "--ofi-provider", "tcp", "--ofi-domain", "lo", "--host-timeout", "8s", pathOf(t, "rank"), "paths")
	if !strings.Contains(output, "paths: [process tcp]") || strings.Count(output, "uses the transport tcp where libfabric fails") != 2 {
		t.Errorf("the job says: %s", output)
	}
}
