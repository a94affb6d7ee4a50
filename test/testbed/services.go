package testbed

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// StartSSH starts sshd on hosts of a Cluster, and returns a program that works
// like ssh between them. Logins get an empty home and /bin/sh.
func StartSSH(t testing.TB, hosts ...*Host) (ssh string) {
	t.Helper()
	client, server, keygen := Need(t, "ssh"), Need(t, "sshd"), Need(t, "ssh-keygen")
	dir := t.TempDir()
	for _, key := range []string{"host", "user"} {
		StartHere(t, exec.Command(keygen, "-q", "-t", "ed25519", "-N", "", "-f", filepath.Join(dir, key))).Succeed()
	}
	hostKey, err := os.ReadFile(filepath.Join(dir, "host.pub"))
	if err != nil {
		t.Fatal(err)
	}
	WriteFile(t, dir, "known_hosts", "* "+string(hostKey))
	serverConfig := WriteFile(t, dir, "sshd_config", strings.ReplaceAll(sshdConfig, "DIR", dir))
	clientConfig := WriteFile(t, dir, "ssh_config", strings.ReplaceAll(sshConfig, "DIR", dir))
	for _, h := range hosts {
		h.Run("mkdir", "/run/sshd", "/run/home")
		h.Replace("/etc/passwd", "root:*:0:0::/run/home:/bin/sh\nsshd:*:100:65534::/run/sshd:/bin/false\n")
		h.Replace("/etc/shadow", "")
		h.Start(server, "-D", "-e", "-f", serverConfig).Await("Server listening", 1)
	}
	return WriteFile(t, dir, "ssh", fmt.Sprintf("#!/bin/sh\nexec '%s' -F '%s' \"$@\"\n", client, clientConfig))
}

const sshdConfig = `AddressFamily inet
HostKey DIR/host
AuthorizedKeysFile DIR/user.pub
PidFile none
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
`

// The key exchange is the cheapest, since tests log in often.
const sshConfig = `IdentityFile DIR/user
IdentitiesOnly yes
IdentityAgent none
UserKnownHostsFile DIR/known_hosts
KexAlgorithms curve25519-sha256
`

// StartSlurm makes the hosts of a Cluster nodes of four CPUs and four dummy GPUs, with the
// controller on the first. Slurm's commands then work on any of them.
func StartSlurm(t testing.TB, hosts ...*Host) {
	t.Helper()
	dir := t.TempDir()
	config := strings.NewReplacer("DIR", dir, "HEAD", hosts[0].Name).Replace(slurmConfig)
	for _, h := range hosts {
		config += fmt.Sprintf("NodeName=%s NodeAddr=%s CPUs=4 Gres=gpu:4\n", h.Name, h.Addr())
	}
	path := WriteFile(t, dir, "slurm.conf", config+"PartitionName=all Nodes=ALL Default=YES\n")
	WriteFile(t, dir, "gres.conf", "Name=gpu File=/run/gpu[0-3]\n")
	for _, h := range hosts {
		h.Env = append(h.Env, "SLURM_CONF="+path)
		h.Run("sh", "-c", "for i in 0 1 2 3; do mknod /run/gpu$i c 1 3; done")
	}
	hosts[0].Start("slurmctld", "-D").Await("Running as primary controller", 1)
	for _, h := range hosts {
		h.Start("slurmd", "-D", "-N", h.Name)
	}
	Eventually(t, "Slurm's nodes to be idle", func() bool {
		states := hosts[0].Start("sinfo", "--noheader", "--format=%D %t")
		return states.Wait() == 0 && states.Output() == fmt.Sprintln(len(hosts), "idle")
	})
}

// NeedSlurmPMIx ends the test unless srun can load libpmix, which Debian's does by the name in libpmix-dev.
func NeedSlurmPMIx(t testing.TB, h *Host) {
	t.Helper()
	if !strings.Contains(h.Run("sh", "-c", "srun --mpi=list 2>&1"), "\tpmix\n") {
		Lack(t, "Slurm's PMIx plugin")
	}
}

// auth/none trusts everyone, which is sound only because nobody else can reach the hosts.
const slurmConfig = `ClusterName=testbed
SlurmctldHost=HEAD
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/linuxproc
SlurmdParameters=config_overrides
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,bf_interval=1
GresTypes=gpu
MessageTimeout=60
StateSaveLocation=DIR
SlurmdSpoolDir=/run/slurm-spool
TmpFS=/run
SlurmctldPidFile=/run/slurmctld.pid
SlurmdPidFile=/run/slurmd.pid
`

// Hydra returns the path of MPICH's mpiexec, from the installation that
// NAVETTE_TESTBED_MPICH names, or else from the one that CI makes.
func Hydra(t testing.TB) string {
	t.Helper()
	return Need(t, filepath.Join(Peer("mpich"), "bin", "mpiexec.hydra"))
}

// PRRTE returns a command that runs Open MPI's prterun or mpirun on the hosts, which it reaches
// through ssh. NAVETTE_TESTBED_OPENMPI may name the installation.
func PRRTE(t testing.TB, name, ssh string) []string {
	t.Helper()
	prefix := Peer("openmpi")
	// It warns when it loses a harmless race with its own child.
	const filter = `set -o pipefail; "$@" 2>&1 | sed -u '/plm:ssh: Warning: setpgid/d'`
	// The hosts share /tmp, and have the same process IDs, after which PRRTE names its directories.
	return []string{"bash", "-c", filter, name, Need(t, filepath.Join(prefix, "bin", name)), "--allow-run-as-root", "--prefix", prefix, "--bind-to", "none",
		"--prtemca", "plm_ssh_agent", ssh, "--prtemca", "prte_tmpdir_base", "/run"}
}

// Peer returns where another MPI is installed.
func Peer(name string) string {
	return cmp.Or(os.Getenv("NAVETTE_TESTBED_"+strings.ToUpper(name)), filepath.Join(os.Getenv("HOME"), ".cache", "mpi-peers", name))
}
