package cmdline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/control"
	"github.com/navette-mpi/navette/internal/machine"
	"github.com/navette-mpi/navette/internal/settings"
)

// flagPrefix opens the variable that stands in for a flag of the launcher.
const flagPrefix = "NAVETTE_RUN_"

// foreignVariables are those of other launchers, with the flags that they mean.
var foreignVariables = [][2]string{
	{"HYDRA_HOST_FILE", "hostfile"}, {"I_MPI_HYDRA_HOST_FILE", "hostfile"},
	{"HYDRA_IFACE", "interfaces"}, {"MPICH_PORT_RANGE", "ports"}, {"MPIEXEC_PORT_RANGE", "ports"},
	{"HYDRA_LAUNCHER", "launcher"}, {"HYDRA_LAUNCHER_EXEC", "ssh"}, {"HYDRA_LAUNCHER_EXTRA_ARGS", "ssh-args"}, {"HYDRA_LAUNCH_EXTRA_ARGS", "ssh-args"},
	{"MPIEXEC_TIMEOUT", "timeout"},
}

// readEnvironment applies the variables, weakest first. Flags come after them all.
func (p *parser) readEnvironment() error {
	for _, pair := range p.environ {
		name, value, _ := strings.Cut(pair, "=")
		if prefix, key, _ := strings.Cut(name, "_MCA_"); value != "" && (prefix == "OMPI" || prefix == "PRTE") {
			if err := p.tune(key, value); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
		}
	}
	p.ignored = nil // sites set these for everyone
	variables := slices.Clone(foreignVariables)
	for _, s := range launcherFlags() {
		for _, f := range s.flags {
			variables = append(variables, [2]string{flagPrefix + strings.ToUpper(strings.ReplaceAll(f.name(), "-", "_")), f.name()})
		}
	}
	for _, entry := range settings.All() {
		variables = append(variables, [2]string{entry.Variable(), entry.Name})
	}
	for _, v := range variables {
		if value := p.getenv(v[0]); value != "" {
			if err := findFlag(v[1]).apply(p, []string{value}); err != nil {
				return fmt.Errorf("%s: %w", v[0], err)
			}
		}
	}
	p.defaultHostFile, p.group.hostFile = p.group.hostFile, ""
	return nil
}

// variables is what the flags say of the environment of some ranks.
type variables struct {
	scope    scope
	names    []string // passed on whatever the scope
	assigned []string // as NAME=VALUE
}

type scope int

const (
	all scope = iota + 1
	listed
)

func (v *variables) assign(name, value string) error {
	if name == "" {
		return fmt.Errorf("the variable has no name")
	}
	v.assigned = append(v.assigned, name+"="+value)
	return nil
}

func assign(field func(*parser) *variables) pair {
	return func(p *parser, name, value string) error { return field(p).assign(name, value) }
}

func only(field func(*parser) *variables) single {
	return func(p *parser, list string) error {
		v := field(p)
		v.scope, v.names = listed, append(v.names, strings.Split(list, ",")...)
		return nil
	}
}

func (p *parser) export(text string) error {
	if name, value, assigned := strings.Cut(text, "="); assigned {
		return p.everyone.assign(name, value)
	}
	p.everyone.names = append(p.everyone.names, text)
	return nil
}

// matches reports whether name is in patterns, where a final * stands for anything.
func matches(name string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
	})
}

var (
	// hostVariables describe this host or login. Other hosts keep their own.
	hostVariables = []string{
		"HOME", "USER", "LOGNAME", "SHELL", "HOST", "HOSTNAME", "HOSTTYPE", "MACHTYPE", "OSTYPE", "PWD", "OLDPWD", "TMPDIR",
		"DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "XDG_SESSION_*", "DBUS_SESSION_BUS_ADDRESS", "KRB5CCNAME",
		"SSH_*", "SLURM_*", "SLURMD_*", "SYSTEMROOT", "SystemRoot",
	}
	// launcherVariables tie a process to whatever started the launcher. No rank gets them.
	launcherVariables = []string{flagPrefix + "*", control.AddressVariable + "*", control.AloneVariable, control.ParentVariable, machine.Variable, "PMI_*", "PMIX_*"}
)

// environment returns the variables of this host for which keep is true.
func (p *parser) environment(keep func(name string) bool) []string {
	return slices.DeleteFunc(slices.Clone(p.environ), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return matches(name, launcherVariables) || !keep(name)
	})
}

// hostEnvironment is what a login on this host would give.
func (p *parser) hostEnvironment() []string {
	return p.environment(func(name string) bool { return strings.EqualFold(name, "PATH") || matches(name, hostVariables) })
}

// programEnvironment is what a program's ranks get on every host.
func (p *parser) programEnvironment(own variables) []string {
	everything := cmp.Or(own.scope, p.everyone.scope, all) == all
	env := p.environment(func(name string) bool {
		return everything && !matches(name, hostVariables) || matches(name, own.names) || matches(name, p.everyone.names)
	})
	for _, entry := range settings.All() {
		if value, given := p.settings[entry.Name]; given {
			env = append(env, entry.Variable()+"="+value)
		}
	}
	return slices.Concat(env, p.everyone.assigned, own.assigned)
}
