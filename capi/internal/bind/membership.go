package bind

import (
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// A C program is one rank. It joins its job at MPI_Init or its first session, which sets these.
var (
	ownJob  *job.Job
	process *engine.Process
	ownRank *engine.Rank
	alone   *comm.Comm // the communicator behind MPI_COMM_SELF
)

var membership struct {
	sync.Mutex
	joined   atomic.Bool // stays true after the process has left
	inJob    atomic.Bool
	threaded atomic.Bool // several threads may call at once
	sessions atomic.Int32
}

// joinJob is called with the lock of membership, which stays joined until leaveJob.
func joinJob(level int) error {
	if !membership.joined.Load() {
		if err := joinFirst(); err != nil {
			return err
		}
	}
	if !membership.inJob.Load() {
		return fault.New(fault.Other, "this process has left its job; to use sessions after MPI_Finalize, open one before it")
	}
	if level == MPI_THREAD_MULTIPLE && !membership.threaded.Swap(true) {
		requests.serial = false
	}
	host.Joined(ownRank.Endpoint().Rank(), requests.serial, process.Survives())
	return nil
}

func joinFirst() error {
	joined, err := job.JoinAs(job.Face{Clock: guestClock{}, PromptSends: true}, fixSetting)
	if err != nil {
		return err
	}
	if joined.Process.Model() != nil {
		return fault.New(fault.Other, "only a Go program that uses mpi.Main can run on a model; drop --model")
	}
	if ranks := joined.Process.Ranks(); ranks > 1 {
		return fault.New(fault.Other, "a C program is one rank, and this process has %d; drop --ranks-per-process", ranks)
	}
	ownJob, process, ownRank = joined, joined.Process, joined.Process.Rank(0)
	if process.Survives() {
		process.KeepWildcardsPending()
	}
	alone = comm.Self(ownRank)
	joined.SetActivity(threadActivity)
	joined.LabelGoroutine(ownRank.Endpoint().Rank())
	requests.serial = true
	runs.prepare()
	if memoryChecked {
		showMessages()
	}
	membership.joined.Store(true)
	membership.inJob.Store(true)
	tools.connect()
	return nil
}

// leaveJob waits for the other ranks, unless a session is open.
func leaveJob() error {
	membership.Lock()
	defer membership.Unlock()
	if !membership.inJob.Load() || membership.sessions.Load() > 0 {
		return nil
	}
	host.FlushStreams() // a failure elsewhere may end this process while it waits
	if err := ownRank.Finalize(); err != nil {
		return err
	}
	if err := ownJob.Close(); err != nil {
		return err
	}
	membership.inJob.Store(false)
	return nil
}

// atExit leaves the job for a program that has finalized everything, but might have begun another session.
func atExit() {
	if phase.Load() == initialized {
		return
	}
	if err := leaveJob(); err != nil {
		fail("exit", err)
	}
}

// running returns an error unless the program has MPI_Init or a session in force.
func running() error {
	if membership.sessions.Load() > 0 {
		return nil
	}
	return worldRunning()
}
