package job

import (
	"os"
	"slices"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/trace/record"
)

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
	record.Of(j.Process).Flush()
	j.saveTools()
	detector.Aborted(control.Aborted{Rank: c.Engine().Endpoint().Rank(), Status: status, Processes: processes, Message: cause.Error()})
	os.Exit(status)
}
