package bootstrap

import (
	"fmt"
	"hash/fnv"
	"os"
	"strconv"
	"strings"

	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/boot/pmi"
)

// An MPI program that a rank starts inherits the rank's variables, but is a job
// of its own. The rank leaves a mark in its environment. A program that gets an
// older copy of that, as from Python's os.environ, is known by its ancestors.

// placeOf sums up the variables by which launchers give a process its place.
// It changes when another launcher stands between a rank and a program.
func placeOf(getenv func(string) string) string {
	sum := fnv.New64a()
	for name := range strings.FieldsSeq("PMI_FD PMI_PORT PMI_ID PMI_RANK PMIX_NAMESPACE SLURM_STEP_ID " + control.AddressVariable) {
		fmt.Fprintln(sum, getenv(name))
	}
	for _, v := range sizeVariables {
		fmt.Fprintln(sum, getenv(v.variable))
	}
	for _, v := range rankVariables {
		fmt.Fprintln(sum, getenv(v.variable))
	}
	return strconv.FormatUint(sum.Sum64(), 16)
}

// markMember also takes the stub server away, so that the programs that this one starts may use any MPI.
func markMember(getenv func(string) string, stubbed bool) {
	_ = os.Setenv(control.MemberVariable, fmt.Sprint(os.Getpid(), " ", placeOf(getenv))) // these fail only for a bad name
	for _, pair := range control.StubEnvironment("") {
		if name, _, _ := strings.Cut(pair, "="); stubbed {
			_ = os.Unsetenv(name)
		}
	}
}

// startedByMember is false for a program that has replaced the member by exec, and so comes next in its rank.
func startedByMember(getenv func(string) string) bool {
	pid, place, _ := strings.Cut(getenv(control.MemberVariable), " ")
	return place == placeOf(getenv) && pid != strconv.Itoa(os.Getpid()) && !pmi.Inherited(getenv)
}
