package agent

import (
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/boot/control"
)

// batchTask is a command of a batch system, and the children whose agents it starts.
type batchTask struct {
	command  []string
	children []*child
}

// batchTasks returns the commands that run navette, with the given arguments and each host's name, for all children.
func batchTasks(remote control.Remote, children []*child, call, env []string) (tasks []batchTask, _ error) {
	direct := slices.Concat([]string{remote.Navette}, call)
	switch remote.Batch {
	case control.Slurm:
		var hosts []string
		for _, c := range children {
			hosts = append(hosts, c.setup.Self.Name)
		}
		resources, err := slurmResources(remote, env)
		sh := slices.Concat([]string{"/bin/sh", "-c", script(remote, `"$@" "$SLURMD_NODENAME"`), "navette"}, call)
		return []batchTask{{srunCommand(remote, hosts, resources, sh...), children}}, err
	case control.LoadLeveler:
		return []batchTask{{slices.Concat(remote.Command, direct, []string{absent}), children}}, nil
	}
	for _, c := range children {
		host := c.setup.Self.Name
		where := []string{host}
		if remote.Batch == control.Torque {
			where = []string{"-h", host}
		}
		tasks = append(tasks, batchTask{slices.Concat(remote.Command, where, direct, []string{host}), []*child{c}})
	}
	return tasks, nil
}

var (
	// srunNeeds are the variables by which srun finds its job. It reads many of the
	// others as options, which describe the job's tasks and not the agents.
	srunNeeds = []string{
		"SLURM_CONF", "SLURM_JWT", "SLURM_JOB_ID", "SLURM_JOBID", "SLURM_HET_SIZE", "SLURM_CLUSTER", "SLURM_WORKING_CLUSTER",
		"SLURM_NETWORK", "SLURM_SPANK", "SLURM_CONTAINER", "SLURM_UMASK",
	}
	// slurmLocals describe one node, step or task.
	slurmLocals = []string{"SLURM_JOB_GPUS", "SLURM_GPUS_ON_NODE", "SLURM_STEP", "SLURM_CPU_BIND", "SLURM_MEM_BIND", "SLURM_PTY", "SLURM_PMI", "SLINGSHOT_"}
)

// batchEnvironment returns the variables for a batch system's command, and those
// that it must not see although the ranks should.
func batchEnvironment(batch control.Batch, environ []string) (env, held []string) {
	for _, pair := range environ {
		name, _, _ := strings.Cut(pair, "=")
		startsWith := func(prefixes ...string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		}
		switch {
		case batch == "":
			env = append(env, pair)
		case batch != control.Slurm && slices.Contains(control.DeviceVariables, name):
		case batch == control.Slurm && startsWith(slurmLocals...):
		case batch == control.Slurm && startsWith("SLURM_", "SRUN_") && !startsWith(srunNeeds...):
			held = append(held, pair)
		default:
			env = append(env, pair)
		}
	}
	return env, held
}

// restoreEnvironment undoes what a batch system's command has done to the variables:
// it copies the launcher's, whatever the flags say, and was not shown all.
func (a *Agent) restoreEnvironment(remote control.Remote) {
	withheld := map[string]bool{}
	for _, name := range remote.Withheld {
		withheld[name] = true
	}
	a.env = slices.Concat(remote.Restored, slices.DeleteFunc(a.env, func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return withheld[name]
	}))
}
