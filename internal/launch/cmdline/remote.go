package cmdline

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/launch"
	"github.com/navette-mpi/navette/internal/launch/hostfile"
)

// gpusOfAllocation gives processes the GPUs that srun would give its tasks.
func (p *parser) gpusOfAllocation(b *control.Binding) {
	if b.GPUs == 0 && p.allocation.System == "slurm" && p.allocation.Components == nil && p.getenv("SLURM_GPU_BIND") != "none" {
		for kind := range strings.SplitSeq(p.getenv("SLURM_GPUS_PER_TASK"), ",") { // each [TYPE:]COUNT
			count, _ := strconv.Atoi(kind[strings.LastIndexByte(kind, ':')+1:])
			b.GPUs += max(count, 0)
		}
		if tasks, err := parseCount(p.getenv("SLURM_NTASKS_PER_GPU")); err == nil {
			b.GPUs, b.TasksPerGPU = 1, tasks
		}
		b.Allocated = b.GPUs > 0
	}
	if b.GPUs == allGPUs {
		b.GPUs = 0
	}
}

// remoteShell returns how hosts are reached without a batch system.
func (p *parser) remoteShell() control.Remote {
	remote, shell := p.Job.Remote, []string{"ssh"}
	switch {
	case p.launcher == "fork":
		shell = nil
	case len(p.shell) > 0:
		shell = slices.Concat(p.shell, p.shellArgs)
	case isBatch(p.launcher):
		shell = append(shell, p.shellArgs...)
	default:
		shell = append([]string{cmp.Or(p.launcher, "ssh")}, p.shellArgs...)
	}
	remote.Command = absolute(shell)
	if remote.Navette == "" {
		remote.Navette, _ = os.Executable() // hosts that lack it are sent one
	}
	remote.StartTimeout, remote.HostTimeout = settings.StartTimeout.Get(p.Job.Settings), settings.HostTimeout.Get(p.Job.Settings)
	return remote
}

// absolute completes the path of a command, since agents start in other directories.
func absolute(command []string) []string {
	if len(command) > 0 && filepath.Base(command[0]) != command[0] {
		command[0], _ = filepath.Abs(command[0])
	}
	return command
}

// settleRemote chooses how the given hosts are reached: by the batch system's own
// command inside its allocation, unless the user has chosen.
func (p *parser) settleRemote(hosts []hostfile.Host) error {
	remote := p.remoteShell()
	p.Job.Remote = remote
	system, chosen := p.launcher, p.launcher != ""
	allocated := func(h hostfile.Host) bool { // a batch system's command knows only its own names
		name, found := p.inAllocation(h)
		return found && strings.EqualFold(name, h.Name)
	}
	if !chosen && (len(p.shell) == 0 || p.siteFile != "") { // with sites, --ssh is for what lies outside the allocation
		outside := func(h hostfile.Host) bool { return !allocated(h) && !launch.IsLocal(h) }
		if p.allocation.System == "slurm" && len(hosts) > 0 || len(hosts) > 0 && !slices.ContainsFunc(hosts, outside) {
			system = p.allocation.System
		}
	}
	starter, command := p.batchCommand(system)
	switch {
	case starter == "":
		return nil
	case remote.Ship && !starter.TakesInput() && chosen:
		return fmt.Errorf("--ship cannot send navette through %s: use --launcher ssh", filepath.Base(command))
	case !chosen && starter != control.Slurm && (remote.Ship && !starter.TakesInput() || !runnable(command) || len(p.shellArgs) > 0):
		return nil
	}
	remote.Batch, remote.Command, remote.Components = starter, []string{command}, p.allocation.Components
	if len(p.launcherExec) > 0 {
		remote.Command = p.launcherExec
	}
	remote.Command = absolute(slices.Concat(remote.Command, p.launcherArgs))
	remote.Network = map[string]string{}
	for _, name := range []string{settings.Interfaces.Name, settings.Ports.Name} {
		if value := p.settings[name]; value != "" {
			remote.Network[name] = value
		}
	}
	for _, pair := range p.environment(func(name string) bool { return !p.describesHost(name) && name != "PATH" }) {
		name, _, _ := strings.Cut(pair, "=")
		remote.Withheld = append(remote.Withheld, name)
	}
	// Ranks outside Slurm's step would lack its GPUs and its key to the network.
	local := slices.IndexFunc(hosts, launch.IsLocal)
	remote.OwnHost = starter == control.Slurm && local >= 0 && allocated(hosts[local]) && (len(hosts) > 1 || p.getenv("SLURMD_NODENAME") == "")
	p.Job.Remote = remote
	return nil
}

// batchCommand returns the program that starts tasks under a batch system, if that has one.
func (p *parser) batchCommand(system string) (control.Batch, string) {
	find := func(name string, dirs ...string) string {
		for _, dir := range slices.Concat(dirs, filepath.SplitList(p.getenv("PATH"))) {
			if path := filepath.Join(dir, name); filepath.IsAbs(path) && runnable(path) {
				return path
			}
		}
		return name
	}
	switch system {
	case "slurm":
		return control.Slurm, "srun"
	case "lsf":
		return control.LSF, find("blaunch", p.getenv("LSF_BINDIR"))
	case "sge":
		return control.GridEngine, find("qrsh", filepath.Join(p.getenv("SGE_ROOT"), "bin", p.getenv("ARC")))
	case "ll":
		return control.LoadLeveler, find("poe")
	case "pbs":
		tmrsh, dsh := find("pbs_tmrsh", filepath.Join(cmp.Or(p.getenv("PBS_EXEC"), "/opt/pbs"), "bin")), find("pbsdsh")
		if !runnable(tmrsh) && runnable(dsh) && strings.HasPrefix(p.getenv("PBS_VERSION"), "TORQUE") {
			return control.Torque, dsh
		}
		return control.PBS, tmrsh
	}
	return "", ""
}

func runnable(path string) bool {
	_, err := exec.LookPath(path)
	return err == nil
}
