package bootstrap

import (
	"strings"
	"testing"
)

func joinWith(variables string) (Session, error) {
	return Join(func(name string) string {
		_, after, _ := strings.Cut(" "+variables, " "+name+"=")
		value, _, _ := strings.Cut(after, " ")
		return value
	}, "")
}

func TestLaunchersThatCannotBeJoinedAreRefusedByName(t *testing.T) {
	t.Setenv("PATH", "")
	for variables, want := range map[string]string{
		"OMPI_COMM_WORLD_SIZE=4 PMIX_RANK=0":                     "Open MPI's mpirun started this process as one of 4",
		"OMPI_COMM_WORLD_SIZE=4 SLURM_STEP_NUM_TASKS=1":          "Open MPI's mpirun",
		"SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4":                 "srun --mpi=pmi2",
		"SLURM_STEPID=3 SLURM_NTASKS=4 SLURM_PROCID=0":           "srun started this process as one of 4",
		"SLURM_STEP_NUM_TASKS=4 PMIX_RANK=1":                     "srun --mpi=pmi2",
		"PMIX_RANK=0":                                            "must pass on PMIX_NAMESPACE",
		"PMIX_RANK=0 PMIX_NAMESPACE=x SLURM_STEP_NUM_TASKS=1":    "through PMIx",
		"PALS_RANKID=0":                                          "PALS",
		"FLUX_JOB_SIZE=2":                                        "pmi=simple",
		"PMI_SIZE=4 PMI_RANK=0":                                  "must pass on PMI_FD",
		"PMI_SIZE=4 PMI_RANK=0 PMI_FD=999999":                    "PMI_FD=999999",
		"PMI_SIZE=4 PMI_RANK=x PMI_FD=999999":                    `PMI_RANK is "x"`,
		"PMI_PORT=nonsense PMI_ID=0":                             "PMI_PORT",
		"NAVETTE_SIZE=2 OMPI_COMM_WORLD_SIZE=2 PMI_SIZE=2":       "navette run started",
		"NAVETTE_ALONE=0 SLURM_STEP_ID=1 SLURM_STEP_NUM_TASKS=2": "srun",
	} {
		_, err := joinWith(variables)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "NAVETTE_ALONE=1") {
			t.Errorf("%s: got %v, want %q and the way out", variables, err, want)
		}
	}
}

func TestLoneProcessesAreNotMistakenForParts(t *testing.T) {
	for situation, variables := range map[string]string{
		"batch script":     "SLURM_JOB_ID=7 SLURM_NTASKS=4 SLURM_PROCID=0",
		"salloc's shell":   "SLURM_NTASKS=4 SLURM_STEP_ID=4294967290 SLURM_STEP_NUM_TASKS=4",
		"step of one task": "SLURM_NTASKS=4 SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0",
		"mpirun -n 1":      "OMPI_COMM_WORLD_SIZE=1 PMIX_RANK=0",
		"mpiexec -n 1":     "PMI_SIZE=1 PMI_RANK=0 PMI_FD=999999",
		"srun --mpi=pmix":  "SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1 PMIX_RANK=0 PMIX_NAMESPACE=slurm.pmix.7.0",
		"Open MPI's -n 1":  "OMPI_COMM_WORLD_SIZE=1 OMPI_NUM_APP_CTX=1 PMIX_RANK=0 PMIX_NAMESPACE=x",
		"task farm":        "NAVETTE_ALONE=1 PMI_SIZE=4 PMI_FD=999999 NAVETTE_AGENT=x",
	} {
		if s, err := joinWith(variables); err != nil || s.Membership().Map.Ranks() != 1 {
			t.Errorf("%s: %v", situation, err)
		}
	}
}
