package mpi

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"

	"github.com/navette-mpi/navette/internal/base/resource"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// Main joins the job, calls run with the world communicator, and returns once
// every rank's run has returned nil. If run returns an error or panics, Main
// names the rank and the cause, ends the whole job and exits with status 1 or 2.
// With "navette run --survive" a panic ends only its own rank. Requests that
// run has left behind are finished, or fail the job: see [Request].
//
// With "navette run --ranks-per-process" or "--model", Main calls run once per
// rank of this process, each on a goroutine of its own. Those ranks share package
// variables, flags, the standard streams and os.Exit.
func Main(run func(world *Comm) error) {
	j, err := membership.begin(byMain)
	if err != nil {
		fmt.Fprintln(os.Stderr, "navette:", err)
		os.Exit(1)
	}
	if j.Process.Model() != nil {
		resource.PrepareHeap(j.Process.Ranks(), modelledHeap, modelledPeak)
		j.Simulate(func(r *engine.Rank) { runRank(j, r, run) })
	} else {
		runRanks(j, run)
	}
	if err := membership.end(byMain); err != nil {
		j.Fail(j.Process.Rank(0).Endpoint().Rank(), 1, fmt.Errorf("finalizing: %w", err))
	}
}

// What a rank takes of the heap, garbage included, and at most with its stack. A modelled one has frames and a coroutine besides.
const (
	rankHeap, rankPeak         = 4 << 10, 12 << 10
	modelledHeap, modelledPeak = 24 << 10, 64 << 10
)

func runRanks(j *job.Job, run func(world *Comm) error) {
	resource.PrepareHeap(j.Process.Ranks(), rankHeap, rankPeak)
	var others sync.WaitGroup
	for i := 1; i < j.Process.Ranks(); i++ {
		others.Go(func() { runRank(j, j.Process.Rank(i), run) })
	}
	runRank(j, j.Process.Rank(0), run)
	others.Wait()
}

const panicStatus = 2 // as in the Go runtime

func runRank(j *job.Job, r *engine.Rank, run func(world *Comm) error) {
	rank, returned := r.Endpoint().Rank(), false
	j.LabelGoroutine(rank)
	defer func() {
		if value := recover(); value != nil {
			j.Crash(r, panicStatus, fmt.Errorf("panic: %v\n\n%s", value, debug.Stack()))
		} else if !returned {
			j.Crash(r, 1, errors.New("its goroutine exited without returning from the function given to mpi.Main"))
		}
	}()
	err := run(wrap(comm.World(r)))
	if err == nil {
		err = r.Finalize()
	}
	if returned = true; err != nil {
		j.Fail(rank, 1, err)
	}
}

// Init joins the job and returns the world communicator, for programs that
// cannot hand their main function to [Main]. It needs one rank per process.
// A process that exits after Init without calling [Finalize] fails the job.
func Init() (*Comm, error) {
	j, err := membership.begin(byInit)
	if err != nil {
		return nil, fmt.Errorf("mpi: Init: %w", err)
	}
	j.LabelGoroutine(j.Process.Rank(0).Endpoint().Rank())
	return wrap(comm.World(j.Process.Rank(0))), nil
}

// Finalize ends what [Init] began. Unless a [Session] is open, it returns when all
// ranks have finished too, and every later call on a communicator fails.
func Finalize() error {
	if err := membership.end(byInit); err != nil {
		return fmt.Errorf("mpi: Finalize: %w", err)
	}
	return nil
}
