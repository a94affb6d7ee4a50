package control

import (
	"cmp"
	"strings"
)

// Variables by which a process finds its agent. They pass through any wrapper,
// which a descriptor would not.
const (
	AddressVariable = "NAVETTE_AGENT"
	TokenVariable   = "NAVETTE_AGENT_TOKEN"
	ProcessVariable = "NAVETTE_PROCESS"
)

// AloneVariable, set to 1, makes a process a job of its own whatever started it.
const AloneVariable = "NAVETTE_ALONE"

// Variables and the argument by which a process spawns a job.
const (
	CommandVariable = "NAVETTE_COMMAND" // the path of the navette command
	ParentVariable  = "NAVETTE_PARENT"  // the port at which a spawned job finds its parents

	// SpawnFlag makes the command read the arguments of navette run from standard
	// input, in gob, and run that job for as long as the input stays open.
	SpawnFlag = "--serve-as-spawner"
)

// MemberVariable is set by a process that has joined, for the programs that it starts.
const MemberVariable = AddressVariable + "_MEMBER"

// Another MPI library that finds no launcher of its own takes each process for a
// job of one rank. So an agent names itself as the PMI and the PMIx server, and
// ends the job when such a library calls.

// StubID is the PMI_ID by which Navette's own programs recognise that stub server.
const StubID = "2147483647"

// StubSelection keeps Open MPI 4 from settling on a job of one rank before it has called.
const StubSelection = "OMPI_MCA_schizo=^orte"

// StubEnvironment returns the variables that lead other MPI libraries to a TCP
// address. It leaves out PMIX_NAMESPACE, which MPICH refuses beside PMI_SIZE.
func StubEnvironment(address string) []string {
	env := []string{"PMI_PORT=" + address, "PMI_ID=" + StubID, StubSelection}
	for version := range strings.FieldsSeq("2 21 3 4 41") {
		env = append(env, "PMIX_SERVER_URI"+version+"=navette.0;tcp4://"+address)
	}
	return env
}

// KeyPrefix opens the variables that carry keys of MPI_INFO_ENV to a process.
const KeyPrefix = "NAVETTE_INFO_"

// ErrhandlerKey names the initial error handler, in MPI_INFO_ENV and among the hints of a spawn.
const ErrhandlerKey = "mpi_initial_errhandler"

// MemoryKindsKey names the kinds of memory that are asked for, or supported.
const MemoryKindsKey = "mpi_memory_alloc_kinds"

// ErrhandlerName also takes Open MPI's short names.
func ErrhandlerName(text string) string {
	name := strings.ToLower(text)
	if long, short := map[string]string{"fatal": "are_fatal", "abort": "abort", "return": "return"}[name]; short {
		return "mpi_errors_" + long
	}
	return name
}

// LaunchKey returns what the flags of navette run or of Open MPI's mpirun, or a spawn's hints, have said of a key.
func LaunchKey(getenv func(string) string, key string) string {
	value := getenv(KeyVariable(key))
	if key == ErrhandlerKey || key == MemoryKindsKey {
		value = cmp.Or(value, getenv("OMPI_MCA_"+key))
	}
	if key == ErrhandlerKey {
		return ErrhandlerName(value)
	}
	return value
}

// KeyVariable returns the variable that carries a key of MPI_INFO_ENV.
func KeyVariable(key string) string { return KeyPrefix + strings.ToUpper(key) }
