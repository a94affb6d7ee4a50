package mpitest

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/navette-mpi/navette/internal/base/settings"
)

// Survive runs the job as "navette run --survive" would, so that [Kill] can be used.
func Survive() Option { return Setting(settings.Survive.Name, "true") }

// Kill makes a rank of the world fail, as if its process had been killed. The t is
// that of any rank's body, and the job needs the option [Survive].
//
// A rank that names itself does not return. Any other runs on, but all its calls
// fail with an error of class ErrOther, and what it reports or returns is ignored.
func Kill(t testing.TB, rank int) {
	t.Helper()
	caller, ok := t.(*rankT)
	if !ok {
		t.Fatal("mpitest: Kill needs the t that Run gives to a rank")
	}
	job := caller.run.job
	if !job.Processes[0].Survives() {
		t.Fatal("mpitest: Kill needs the option mpitest.Survive()")
	}
	if rank < 0 || rank >= len(job.Ranks) {
		t.Fatalf("mpitest: Kill: there is no rank %d: the world's ranks are 0 to %d", rank, len(job.Ranks)-1)
	}
	job.Kill(rank, fmt.Sprintf("world rank %d was killed by mpitest", rank))
	if rank == caller.rank {
		runtime.Goexit()
	}
}

func (t *rankT) killed() bool { return t.run.job.Ranks[t.rank].Dead() }
