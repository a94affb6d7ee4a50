package agent

import (
	"debug/buildinfo"
	"os"
	"os/exec"
	"runtime/debug"
	"slices"

	"github.com/navette-mpi/navette/internal/base/settings"
)

// The runtimes of C, C++ and Python hold output back unless it goes to a
// terminal, and lose it if the process dies. So standard output is a
// pseudo-terminal, which passes bytes unchanged.

// unbufferedVariables ask the same of the runtimes that can be asked, where there is no terminal.
var unbufferedVariables = []string{"PYTHONUNBUFFERED=1", "GFORTRAN_UNBUFFERED_PRECONNECTED=y"}

// openStdout returns our end of cmd's standard output.
func (a *Agent) openStdout(cmd *exec.Cmd, pipes *pipeSet) source {
	values, err := settings.FromEnvironment(func(name string) string { return settings.Getenv(cmd.Env, name) })
	if err == nil && !settings.Pty.Get(values) || a.usesPackageMPI(cmd.Path) {
		return pipes.reader(&cmd.Stdout)
	}
	if a.terminals > 0 {
		a.terminals--
		if ours, theirs, err := openTerminal(); err == nil {
			cmd.Stdout = theirs
			pipes.add(ours.File, theirs)
			return ours
		}
	}
	cmd.Env = slices.Concat(unbufferedVariables, cmd.Env)
	return pipes.reader(&cmd.Stdout)
}

// terminal is the master of a pseudo-terminal.
type terminal struct{ *os.File }

// usesPackageMPI reports whether an executable is a Go program built on Navette.
// Go holds no output back, and a pipe is faster. Other Go programs, such as
// container runtimes, may be wrappers.
func (a *Agent) usesPackageMPI(path string) bool {
	uses, known := a.goPrograms[path]
	if !known {
		own, built := debug.ReadBuildInfo()
		if info, err := buildinfo.ReadFile(path); err == nil && built {
			uses = slices.ContainsFunc(append(info.Deps, &info.Main), func(m *debug.Module) bool { return m.Path == own.Main.Path })
		}
		a.goPrograms[path] = uses
	}
	return uses
}
