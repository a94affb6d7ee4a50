package job

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/bootstrap"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/object/dynamic"
	"github.com/navette-mpi/navette/internal/trace/record"
)

// abortedBy ends the job, with the same status, for a rank of another.
func (j *Job) abortedBy(e placement.Endpoint, code int) {
	if j.aborted.Swap(true) {
		return
	}
	go func() {
		dynamic.AwaitOutput(j.Process, e.Job())
		j.fail(bootstrap.WholeJob, ExitStatus(code),
			fmt.Errorf("rank %d of job %08x has aborted, with code %d, a communicator that it shares with this job", e.Rank(), uint32(e.Job()), code))
	}()
}

// yieldToAbort does not return if another job has aborted this one, so that no other end comes first.
func (j *Job) yieldToAbort() {
	if j.aborted.Load() {
		select {}
	}
}

// AbortGroup ends the processes of c, if the job outlives its ranks and has others.
// Otherwise it returns, and the whole job is to be ended.
func (j *Job) AbortGroup(c *comm.Comm, code int, cause error) {
	detector, world := j.session.Membership().FailureDetector, j.Process.Map()
	if detector == nil || c.SpansJobs() {
		return
	}
	groups := []*group.Group{c.Group()}
	if remote, err := c.RemoteGroup(); err == nil {
		groups = append(groups, remote)
	}
	var processes []int
	for _, g := range groups {
		for _, member := range g.All() {
			processes = append(processes, int(world.ProcessOf(member.Rank()).Index))
		}
	}
	slices.Sort(processes)
	if processes = slices.Compact(processes); len(processes) == world.Processes() {
		return
	}
	status := ExitStatus(code)
	j.saveAll()
	detector.Aborted(control.Aborted{Rank: c.Engine().Endpoint().Rank(), Status: status, Processes: processes, Message: cause.Error()})
	os.Exit(status)
}

// secondaryDelay lets the rank that met an error report it before those that only heard of it.
const secondaryDelay = 2 * time.Second

// Fail ends the whole job because of a rank's error, and exits with status.
func (j *Job) Fail(rank, status int, err error) {
	j.yieldToAbort()
	j.fail(rank, status, err)
}

func (j *Job) fail(rank, status int, err error) {
	if j.Process != nil {
		record.Of(j.Process).Flush()
	}
	if fault.IsSecondary(err) {
		time.Sleep(secondaryDelay)
	} else if j.checker != nil {
		time.Sleep(findingDelay)
	}
	j.saveProfiles()
	j.session.Fail(bootstrap.Failure{
		Rank: rank, Status: status, Message: err.Error(), Secondary: errors.Is(err, fault.ProcAborted) || fault.IsSecondary(err),
	})
	os.Exit(status)
}

func (j *Job) abort(rank, code int) {
	j.Fail(rank, ExitStatus(code), fmt.Errorf("called Abort with code %d", code))
}

// ExitStatus returns the exit status for an error code. It is never that of success.
func ExitStatus(code int) int { return max(int(uint8(code)), 1) }
