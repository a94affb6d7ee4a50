package cmdline

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/navette-mpi/navette/internal/launch/hostfile"
)

// launcherChoice is what flags and variables say of how to reach other hosts.
type launcherChoice struct {
	launcher                   string
	launcherExec, launcherArgs []string // belong to that launcher
	shell, shellArgs           []string // belong to ssh, whatever the launcher
}

func isBatch(launcher string) bool { return slices.Contains(hostfile.Systems, launcher) }

func (c launcherChoice) usesShell() bool { return c.launcher != "fork" && !isBatch(c.launcher) }

func orWords(first, second []string) []string {
	if len(first) > 0 {
		return first
	}
	return second
}

// overriding lays what read finds over what weaker sources have said. A launcher
// that is overridden takes its command and options with it.
func (p *parser) overriding(read func() error) error {
	weak := p.launcherChoice
	p.launcherChoice = launcherChoice{}
	err := read()
	namesShell := len(p.shell) > 0 || len(p.launcherExec) > 0 && filepath.Base(p.launcherExec[0]) != "srun"
	overridden := weak.launcher != "" && p.launcher != weak.launcher
	if p.launcher == "" {
		overridden = !weak.usesShell() && namesShell && p.siteFile == "" || isBatch(weak.launcher) && cmp.Or(p.rmk, weak.launcher) != weak.launcher
	}
	if overridden {
		weak.launcher, weak.launcherExec, weak.launcherArgs = "", nil, nil
	}
	if len(p.shell) > 0 && weak.usesShell() {
		weak.launcherExec = nil
	}
	p.launcher = cmp.Or(p.launcher, weak.launcher)
	p.launcherExec, p.launcherArgs = orWords(p.launcherExec, weak.launcherExec), orWords(p.launcherArgs, weak.launcherArgs)
	p.shell, p.shellArgs = orWords(p.shell, weak.shell), orWords(p.shellArgs, weak.shellArgs)
	return err
}

// settleLauncher leaves in launcherExec and launcherArgs only what is for a batch system's command.
func (p *parser) settleLauncher() {
	// Slurm sets this for Hydra. Such a step gets no resources of its own, where ours holds the job's.
	p.launcherArgs = slices.DeleteFunc(p.launcherArgs, func(word string) bool { return word == "--external-launcher" })
	bySlurm := p.launcher == "" && p.allocation.System == "slurm" && len(p.shell)+len(p.launcherExec) == 0
	if p.usesShell() && !bySlurm {
		p.shell, p.shellArgs = orWords(p.launcherExec, p.shell), slices.Concat(p.shellArgs, p.launcherArgs)
		p.launcherExec, p.launcherArgs = nil, nil
	}
}
