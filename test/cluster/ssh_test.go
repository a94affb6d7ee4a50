package cluster

import (
	"fmt"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/navette-mpi/navette/test/testbed"
)

func TestHostFileOverATreeOfLogins(t *testing.T) {
	c := newCluster(t, 4)
	// Only n2 can log in to n3, and only n3 to n4.
	for i, h := range c.hosts[2:] {
		h.Nft(fmt.Sprintf(`add table ip door; add chain ip door in { type filter hook input priority 0; };
			add rule ip door in tcp dport 22 ip saddr != %s drop`, c.hosts[i+1].Addr()))
	}
	file := testbed.WriteFile(t, t.TempDir(), "hosts", "\ufeffn2 slots=2 # first\r\nroot@n[3-4]:1\r\n")
	c.expectWorld(c.run("--fanout", "1", "--hostfile", file, probe, "exchange"), "n2", "n2", "n3", "n4")
}

func TestShippingToHostsWithNothingInstalled(t *testing.T) {
	c := newCluster(t, 3)
	for _, h := range c.hosts[1:] {
		h.Hide(bin)
	}
	c.expectWorld(c.run("--ship", "--fanout", "1", "--hosts", "n1,n2,n3", probe, "exchange"), "n1", "n2", "n3")
	c.run("--hosts", "n1,n2", probe, "exchange").Fail("n2", "--ship")
	c.hosts[0].Env = append(c.hosts[0].Env, "CGO_ENABLED=0")
	c.expectWorld(c.run("--hosts", "n2,n3", "../probe", "exchange"), "n2", "n3")
}

func TestArgumentsArriveExactly(t *testing.T) {
	t.Parallel()
	arguments := []string{"", "two words", `'"\`, "$(echo x) `echo y` $HOME", "; & | > *", "line\nbreak", "é\xff", "-n"}
	for name, launch := range map[string]launcher{"ssh": overSSH, "Slurm": insideAllocation} {
		t.Run(name, func(t *testing.T) {
			value := strings.Join(arguments, ",")
			job := newCluster(t, 2).start(launch, append([]string{"-x", "PROBE=" + value, probe, "arguments"}, arguments...)...)
			if got, want := job.Succeed(), strings.Repeat(fmt.Sprintf("%q %q\n", arguments, value), 4); got != want {
				t.Errorf("got\n%swant\n%s", got, want)
			}
		})
	}
}

func TestLoginThatFailsIsNamedWithItsMessage(t *testing.T) {
	c := newCluster(t, 2)
	for host, message := range map[string]string{
		"n2 port=2222":  "Connection refused",
		"n2 user=guest": "Permission denied",
		"n9":            "Could not resolve",
	} {
		file := testbed.WriteFile(t, t.TempDir(), "hosts", "n1\n"+host)
		c.run("--hostfile", file, probe, "hold").Fail("host "+host[:2], message)
		c.expectNothingLeft()
	}
	c.hosts[1].AdmitOnly("1")
	c.run("--start-timeout", "1s", "--hosts", "n1,n2", probe, "hold").Fail("host n2", "no answer in 1s")
	c.expectNothingLeft()
}

func TestOnePortRangeIsAllThatMustBeOpen(t *testing.T) {
	c := newCluster(t, 2)
	for _, h := range c.hosts {
		h.AdmitOnly("22, 50000-50001")
	}
	c.expectWorld(c.run("--ports", "50000-50001", "--encrypt", "--hosts", "n1:2,n2:2", probe, "exchange"), "n1", "n1", "n2", "n2")
}

func TestClosedPortsAreListed(t *testing.T) {
	c := newCluster(t, 2)
	for _, h := range c.hosts {
		h.AdmitOnly("22")
	}
	testbed.AtLimit(t, 2*time.Second, func(limit string) string {
		output := c.run("--ports", "50000", "--host-timeout", limit, "--hosts", "n1,n2", probe, "exchange").Fail()
		return strings.ReplaceAll(output, "10.77.0.2:", "10.77.0.1:") // either rank may give up first
	}, "10.77.0.1:50000")
	c.expectNothingLeft()
}

func TestRanksCheckpointTogetherAfterSIGTERM(t *testing.T) {
	c := newCluster(t, 2)
	job := c.start(overSSH, "--grace", "1m", probe, "checkpoint")
	job.Await("ready", 4)
	job.Signal(syscall.SIGTERM)
	job.Await("saved after 4 signals", 4)
	job.Wait()
	c.expectNothingLeft()
}
