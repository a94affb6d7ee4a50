// Package self is the C program's one rank: how it joins and leaves its job, how its
// threads sleep, and how an error ends it.
package self

import (
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/capi/internal/abi"
	"github.com/navette-mpi/navette/capi/internal/program"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/trace/record"
)

// A C program is one rank. It joins its job at MPI_Init or its first session, which sets these.
var (
	Job     *job.Job
	Process *engine.Process
	Rank    *engine.Rank
	Comm    *comm.Comm // the communicator behind MPI_COMM_SELF
)

var membership struct {
	sync.Mutex
	joined   atomic.Bool // stays true after the process has left
	inJob    atomic.Bool
	threaded atomic.Bool // several threads may call at once
	sessions atomic.Int32
}

// HasJoined reports whether the process is or has been in its job.
func HasJoined() bool { return membership.joined.Load() }

// InJob reports whether the process has joined its job and not left.
func InJob() bool { return membership.inJob.Load() }

var joinHooks []func()

// OnJoin has hook called when the process has joined its job.
func OnJoin(hook func()) { joinHooks = append(joinHooks, hook) }

// OnThreaded is called after those hooks, when the program first asks for MPI_THREAD_MULTIPLE.
var OnThreaded = func() {}

// joinJob is called with the lock of membership.
func joinJob(level int) error {
	if !membership.joined.Load() {
		if err := joinFirst(); err != nil {
			return err
		}
	}
	if !membership.inJob.Load() {
		return fault.New(fault.Other, "this process has left its job; to use sessions after MPI_Finalize, open one before it")
	}
	if level == abi.MPI_THREAD_MULTIPLE && !membership.threaded.Swap(true) {
		OnThreaded()
	}
	program.C.Joined(Rank.Endpoint().Rank(), !membership.threaded.Load(), Process.Survives())
	return nil
}

func joinFirst() error {
	joined, err := job.JoinAs(job.Binding{Clock: threadClock{}, PromptSends: true, SharedWithC: true, Navette: program.C.Navette()}, fixSetting)
	if err != nil {
		return err
	}
	if joined.Process.Model() != nil {
		return fault.New(fault.Other, "only a Go program that uses mpi.Main can run on a model; drop --model")
	}
	if ranks := joined.Process.Ranks(); ranks > 1 {
		return fault.New(fault.Other, "a C program is one rank, and this process has %d; drop --ranks-per-process", ranks)
	}
	if recorder := record.Of(joined.Process); recorder != nil {
		if err := program.C.SaveAtCrash(recorder.Flush); err != nil {
			return fault.New(fault.Other, "--trace: %v", err)
		}
	}
	Job, Process, Rank = joined, joined.Process, joined.Process.Rank(0)
	if Process.Survives() {
		Process.KeepWildcardsPending()
	}
	provideProcessors(1)
	Comm = comm.Self(Rank)
	joined.SetActivity(threadActivity)
	joined.LabelGoroutine(Rank.Endpoint().Rank())
	membership.joined.Store(true)
	membership.inJob.Store(true)
	for _, hook := range joinHooks {
		hook()
	}
	return nil
}

// leaveJob waits for the other ranks, unless a session is open.
func leaveJob() error {
	membership.Lock()
	defer membership.Unlock()
	if !membership.inJob.Load() || membership.sessions.Load() > 0 {
		return nil
	}
	program.C.FlushStreams() // a failure elsewhere may end this process while it waits
	if err := Rank.Finalize(); err != nil {
		return err
	}
	if err := Job.Close(); err != nil {
		return err
	}
	membership.inJob.Store(false)
	return nil
}

// AtExit leaves the job for a program that has finalized everything, but might have begun another session.
func AtExit() {
	if phase.Load() == initialized {
		return
	}
	if err := leaveJob(); err != nil {
		Fail("exit", err)
	}
}

// Running returns an error unless the program has MPI_Init or a session in force.
func Running() error {
	if membership.sessions.Load() > 0 {
		return nil
	}
	return WorldRunning()
}

// Settings holds, by variable, the settings that tools have written or MPI_Init has read.
var Settings sync.Map

// fixSetting is getenv for MPI_Init.
func fixSetting(name string) string {
	text, _ := Settings.LoadOrStore(name, program.C.Getenv(name))
	return text.(string)
}
