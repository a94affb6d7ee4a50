package control

import "strings"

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
