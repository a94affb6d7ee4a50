package bootstrap

import (
	"cmp"
	"strconv"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/boot/control"
)

const (
	useOurLauncher = "Start it with navette run, or with the mpiexec that Navette installs"
	passOnPMIx     = "A program in between must pass on PMIX_NAMESPACE and the other PMIX_ variables"
)

// sizeVariables give the size of a job, by its launcher. Launchers imitate one
// another's variables, and run inside Slurm's steps, so the order matters.
var sizeVariables = []struct{ variable, launcher, remedy string }{
	{"NAVETTE_SIZE", "navette run", "A program in between must pass on " + control.AddressVariable + " and the other NAVETTE_ variables"},
	{"OMPI_COMM_WORLD_SIZE", "Open MPI's mpirun", passOnPMIx},
	{"MV2_COMM_WORLD_SIZE", "MVAPICH's mpirun_rsh", useOurLauncher},
	{"JSM_NAMESPACE_SIZE", "jsrun", useOurLauncher},
	{"FLUX_JOB_SIZE", "Flux", "Use flux run -o pmi=simple"},
	{"PMI_SIZE", "a PMI launcher", "A program in between must pass on PMI_FD or PMI_PORT"},
}

// rankVariables show a launcher that does not say how many processes it started.
var rankVariables = []struct{ variable, launcher, remedy string }{
	{"PALS_RANKID", "Cray's PALS", useOurLauncher},
	{"ALPS_APP_PE", "Cray's aprun", useOurLauncher},
	{"PMIX_RANK", "a PMIx launcher", passOnPMIx},
}

// refuseForeign returns an error if this process is one of several that a
// launcher started, and has no way to reach the others.
func refuseForeign(getenv func(string) string) error {
	for _, v := range sizeVariables {
		if size, err := strconv.Atoi(getenv(v.variable)); err == nil {
			return refuseAmong(size, v.launcher, v.remedy)
		}
	}
	if size, inStep := slurmStepSize(getenv); inStep {
		return refuseAmong(size, "srun", "Use srun --mpi=pmi2 or --mpi=pmix, or navette run inside the allocation")
	}
	for _, v := range rankVariables {
		if getenv(v.variable) != "" {
			return refusal(v.launcher+" started this process ("+v.variable+" is set)", v.remedy)
		}
	}
	return nil
}

// slurmStepSize tells a step from a batch script or a shell, which have
// SLURM_NTASKS too, and no step number or one of the reserved ones at the top.
func slurmStepSize(getenv func(string) string) (size int, inStep bool) {
	const firstReserved = 0xfffffff0
	tasks := getenv("SLURM_STEP_NUM_TASKS")
	step, err := strconv.ParseUint(cmp.Or(getenv("SLURM_STEP_ID"), getenv("SLURM_STEPID")), 10, 32)
	if err == nil && step >= firstReserved {
		return 0, false
	}
	if err == nil {
		tasks = cmp.Or(tasks, getenv("SLURM_NTASKS"))
	}
	size, err = strconv.Atoi(tasks)
	return size, err == nil
}

func refuseAmong(size int, launcher, remedy string) error {
	if size <= 1 {
		return nil
	}
	return refusal(launcher+" started this process as one of "+strconv.Itoa(size), remedy)
}

func refusal(situation, remedy string) error {
	return fault.New(fault.Other, "%s, but it cannot reach the others. %s. To run each process as a job of its own, set %s=1", situation, remedy, control.AloneVariable)
}
