package mpi

import (
	"errors"
	"fmt"
	"os"
	"runtime/debug"
	"sync"

	"github.com/navette-mpi/navette/internal/comm"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/fault"
	"github.com/navette-mpi/navette/internal/job"
)

// Main joins the job, calls run with the world communicator, and returns once
// every rank's run has returned nil. If run returns an error or panics, Main
// names the rank and the cause, ends the whole job and exits with status 1 or 2.
//
// With "navette run --ranks-per-process" or "--model", Main calls run once per
// rank of this process, each on a goroutine of its own. Those ranks share package
// variables, flags, the standard streams and os.Exit.
func Main(run func(world *Comm) error) {
	j, err := join()
	if err != nil {
		fmt.Fprintln(os.Stderr, "navette:", err)
		os.Exit(1)
	}
	if j.Process.Model() != nil {
		j.Simulate(func(r *engine.Rank) { runRank(j, r, run) })
	} else {
		runRanks(j, run)
	}
	if err := j.Close(); err != nil {
		j.Fail(j.Process.Rank(0).Endpoint().Rank(), 1, fmt.Errorf("finalizing: %w", err))
	}
}

func runRanks(j *job.Job, run func(world *Comm) error) {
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
			j.Fail(rank, panicStatus, fmt.Errorf("panic: %v\n\n%s", value, debug.Stack()))
		} else if !returned {
			j.Fail(rank, 1, errors.New("its goroutine exited without returning from the function given to mpi.Main"))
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

// started is the one job that a process may join.
var started struct {
	sync.Mutex
	joined bool
	job    *job.Job // from Init until Finalize
}

func join() (*job.Job, error) {
	started.Lock()
	defer started.Unlock()
	if started.joined {
		return nil, fault.New(fault.Other, "MPI has been started already: call Main or Init once per process")
	}
	started.joined = true
	return job.Join(os.Getenv)
}

// Init joins the job and returns the world communicator, for programs that
// cannot hand their main function to [Main]. It needs one rank per process.
// A process that exits after Init without calling [Finalize] fails the job.
func Init() (*Comm, error) {
	j, err := join()
	if err == nil && j.Process.Model() != nil {
		err = fault.New(fault.Other, "a modelled run needs mpi.Main: use that, or drop --model")
	} else if err == nil && j.Process.Ranks() > 1 {
		err = fault.New(fault.Other, "this process has %d ranks: use mpi.Main, or drop --ranks-per-process", j.Process.Ranks())
	}
	if err != nil {
		return nil, fmt.Errorf("mpi: Init: %w", err)
	}
	started.Lock()
	defer started.Unlock()
	started.job = j
	j.LabelGoroutine(j.Process.Rank(0).Endpoint().Rank())
	return wrap(comm.World(j.Process.Rank(0))), nil
}

// Finalize ends what [Init] began. It returns when all ranks have called it.
// Every later call on a communicator fails.
func Finalize() error {
	started.Lock()
	j := started.job
	started.job = nil
	started.Unlock()
	if j == nil {
		return fault.New(fault.Other, "mpi: Finalize: it must follow Init, once; Main finalizes by itself")
	}
	if err := errors.Join(j.Process.Rank(0).Finalize(), j.Close()); err != nil {
		return fmt.Errorf("mpi: Finalize: %w", err)
	}
	return nil
}
