// Package pmix joins the jobs of PMIx launchers, such as srun --mpi=pmix and prterun.
//
// PMIx is a library, whose protocol is its own affair. So each process starts the C
// program in the folder bridge, which loads the site's libpmix and serves PMI-1. The process
// needs no cgo, and gets none of the library's threads or dependencies.
package pmix

import "strings"

// Offered reports whether the environment names a server.
func Offered(getenv func(string) string) bool {
	return getenv("PMIX_NAMESPACE") != "" && getenv("PMIX_RANK") != ""
}

// Alone reports whether the launcher is known to have started only this process.
// Variables that an outer launcher may have left do not count.
func Alone(getenv func(string) string) bool {
	if strings.HasPrefix(getenv("PMIX_NAMESPACE"), "slurm.pmix.") {
		return getenv("SLURM_STEP_NUM_TASKS") == "1" && getenv("SLURM_HET_SIZE") == ""
	}
	return getenv("OMPI_COMM_WORLD_SIZE") == "1" && getenv("OMPI_NUM_APP_CTX") == "1"
}
