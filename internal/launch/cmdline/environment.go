package cmdline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/sim/machine"
)

// flagPrefix opens the variable that stands in for a flag of the launcher.
const flagPrefix = "NAVETTE_RUN_"

// foreignVariables are those of other launchers, with the flags that they mean.
var foreignVariables = [][2]string{
	{"HYDRA_HOST_FILE", "hostfile"}, {"I_MPI_HYDRA_HOST_FILE", "hostfile"},
	{"HYDRA_IFACE", "interfaces"}, {"MPICH_PORT_RANGE", "ports"}, {"MPIEXEC_PORT_RANGE", "ports"},
	{"MPIEXEC_PORTRANGE", "ports"}, {"HYDRA_RMK", "rmk"},
	{"HYDRA_BOOTSTRAP", "launcher"}, {"HYDRA_BOOTSTRAP_EXEC", "launcher-exec"}, {"HYDRA_LAUNCHER", "launcher"}, {"HYDRA_LAUNCHER_EXEC", "launcher-exec"},
	{"HYDRA_LAUNCHER_EXTRA_ARGS", "launcher-exec-args"}, {"HYDRA_LAUNCH_EXTRA_ARGS", "launcher-exec-args"},
	{"HYDRA_BINDING", "bind-to"}, {"HYDRA_MAPPING", "map-by"}, {"MPIEXEC_TIMEOUT", "timeout"},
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
	if err := p.applyVariables(foreignVariables); err != nil {
		return err
	}
	var variables [][2]string
	for _, s := range launcherFlags() {
		for _, f := range s.flags {
			variables = append(variables, [2]string{flagPrefix + strings.ToUpper(strings.ReplaceAll(f.name(), "-", "_")), f.name()})
		}
	}
	for _, entry := range settings.All() {
		variables = append(variables, [2]string{entry.Variable(), entry.Name})
	}
	if err := p.overriding(func() error { return p.applyVariables(variables) }); err != nil {
		return err
	}
	g := p.group
	p.defaultHostFile = g.hostFile
	p.defaults = group{dir: cmp.Or(g.dir, p.defaults.dir), search: g.search, settings: g.settings, keys: g.keys, choices: g.choices}
	g.hostFile, g.dir, g.search, g.settings, g.keys, g.choices = "", "", nil, nil, nil, nil
	return nil
}

// applyVariables takes pairs of a variable and the flag that it stands in for.
func (p *parser) applyVariables(variables [][2]string) error {
	for _, v := range variables {
		if value := p.getenv(v[0]); value != "" {
			if err := findFlag(v[1]).apply(p, []string{value}); err != nil {
				return fmt.Errorf("%s: %w", v[0], err)
			}
		}
	}
	return nil
}

// variables is what the flags say of the environment of some ranks.
type variables struct {
	scope    scope
	names    []string // passed on whatever the scope
	unset    []string // never passed on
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
	v.assigned = append(slices.Clip(v.assigned), name+"="+value)
	return nil
}

func assign(field func(*parser) *variables) pair {
	return func(p *parser, name, value string) error { return field(p).assign(name, value) }
}

func only(field func(*parser) *variables) single {
	return func(p *parser, list string) error {
		v := field(p)
		v.scope, v.names = listed, slices.Concat(v.names, strings.Split(list, ","))
		return nil
	}
}

// export takes NAME=VALUE, or the name of variables whose values are the launcher's.
func (p *parser) export(v *variables, text string) error {
	if name, value, assigned := strings.Cut(text, "="); assigned {
		return v.assign(name, value)
	}
	v.assigned = slices.Concat(v.assigned, p.environment(func(name string) bool { return matches(name, []string{text}) }))
	return nil
}

// extend returns the setter of a flag that joins a value to a variable's, as in --prepend-env PATH[:] /opt/bin.
func extend(before bool) pair {
	return func(p *parser, target, value string) error {
		name, separator, _ := strings.Cut(strings.TrimSuffix(target, "]"), "[")
		parts := []string{settings.Getenv(slices.Concat(p.environ, p.everyone.assigned, p.group.exported.assigned), name), value}
		if before {
			slices.Reverse(parts)
		}
		return p.group.exported.assign(name, strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), cmp.Or(separator, ":")))
	}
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
	// batchVariables are set by a batch system for each host or task.
	batchVariables = map[string][]string{
		"slurm": {"SRUN_*", "SLINGSHOT_*"},
		"pbs":   {"PBS_NODEFILE", "PBS_GPUFILE", "PBS_JOBCOOKIE", "PBS_NODENUM", "PBS_VNODENUM", "PBS_TASKNUM", "PBS_MOMPORT", "PBS_JOBDIR", "PALS_*", "SLINGSHOT_*"},
		"lsf":   {"LSB_DJOB_*", "LSB_JOBRES_*", "LSB_BIND_*", "LSB_TASK*", "LSF_PM_*", "LS_JOBPID", "LSF_BINDIR", "LSF_LIBDIR", "LSF_SERVERDIR", "CUDA_VISIBLE_DEVICES*"},
		"sge":   {"PE_HOSTFILE", "SGE_BINDING", "SGE_HGR_*", "SGE_JOB_SPOOL_DIR", "ARC", "SGE_ARCH", "QUEUE", "TMP"},
		"ll":    {"LOADL_HOSTFILE", "MP_CHILD", "LOADL_STARTD_PORT"},
	}
	// portableVariables steer the language runtimes and mean the same at every site.
	portableVariables = []string{
		"LANG", "LANGUAGE", "LC_*", "TZ", "OMP_*", "GOMP_*", "KMP_*", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "BLIS_NUM_THREADS",
		"GOMAXPROCS", "GOGC", "GOMEMLIMIT", "GODEBUG", "GOTRACEBACK", "GORACE", "GOCOVERDIR", "PYTHONUNBUFFERED",
	}
	// launcherVariables tie a process to whatever started the launcher. No rank gets them.
	launcherVariables = []string{flagPrefix + "*", control.AddressVariable + "*", control.AloneVariable, control.ParentVariable, control.KeyPrefix + "*", machine.Variable, "PMI_*", "PMIX_*"}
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
	return p.environment(func(name string) bool { return strings.EqualFold(name, "PATH") || p.describesHost(name) })
}

// describesHost reports whether other hosts keep their own value of a variable.
func (p *parser) describesHost(name string) bool {
	system := p.allocation.System
	return matches(name, hostVariables) || system != "" && (slices.Contains(control.DeviceVariables, name) || matches(name, batchVariables[system]))
}

// programEnvironment is what a program's ranks get on every host. Another site
// gets only what is portable and what the user names.
func (p *parser) programEnvironment(g *group) []string {
	own, first := g.variables, p.groups[0].exported
	chosen := cmp.Or(own.scope, p.everyone.scope)
	env := p.environment(func(name string) bool {
		unnamed := chosen == all || chosen == 0 && (!g.foreign || matches(name, portableVariables))
		return unnamed && !p.describesHost(name) && !matches(name, first.unset) && !matches(name, g.exported.unset) ||
			matches(name, own.names) || matches(name, p.everyone.names)
	})
	return lastOfEach(slices.Concat(env, p.settingVariables(g), p.keyVariables(g), p.everyone.assigned, first.assigned, g.exported.assigned, own.assigned))
}

// lastOfEach drops the assignments that a later one overrides.
func lastOfEach(env []string) []string {
	seen := map[string]bool{}
	slices.Reverse(env)
	env = slices.DeleteFunc(env, func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		defer func() { seen[name] = true }()
		return seen[name]
	})
	slices.Reverse(env)
	return env
}
