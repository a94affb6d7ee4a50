// Package bootstrap connects a process to whatever started it: Navette's
// launcher, another launcher through PMI or PMIx, or nothing.
package bootstrap

import (
	"context"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/wan/route"
)

// Membership is a process's place in its job.
type Membership struct {
	Self            placement.Process
	Map             *placement.Map
	Secret          []byte
	Relay           *route.Access    // nil unless the job spans sites
	FailureDetector *FailureDetector // nil unless the job outlives its ranks

	World  int  // how many MPI programs the ranks have run before
	Nested bool // a rank of another job has started this process
}

// A Session is a process's line to its launcher. It is safe for concurrent use.
type Session interface {
	// Membership is known as soon as the session exists, but for what comes
	// through PMI's barriers: Publish fills in, in place, the bytes of the
	// secret and the hosts' names, cores and NUMA nodes. Nothing may read those before.
	Membership() Membership

	// Publish makes this process's card, its addresses, known to the job.
	// Every process calls it once, before any Lookup.
	Publish(card []byte) error

	// Lookup returns a peer's card, waiting until the peer has published it.
	Lookup(ctx context.Context, peer placement.Process) ([]byte, error)

	// Fail reports why the job must end, and sees that the user reads it once.
	// The caller exits with f.Status when it returns.
	Fail(f Failure)

	// Close says that all ranks of this process have finalized. A process that
	// exits without it fails the job.
	Close() error
}

// WholeJob is the rank of a failure that is no one rank's.
const WholeJob = -1

// line returns what the user reads where there is no launcher of ours to say it.
func (f Failure) line(m Membership) string {
	if f.Rank == WholeJob {
		return "navette: " + f.Message + "\n"
	}
	return "navette: " + m.Map.Describe(m.Self) + ": " + f.Message + "\n"
}

// Failure is why a rank ends its job.
type Failure struct {
	Rank    int    // or WholeJob
	Status  int    // exit status, 1 to 255
	Message string // what happened, without the rank and host
	// Secondary marks a failure that follows from the loss of another process,
	// whose own end is the better explanation.
	Secondary bool
}
