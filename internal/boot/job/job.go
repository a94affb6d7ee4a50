// Package job joins a process to its job and wires it up. It alone names the
// concrete transports.
package job

import (
	"fmt"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/clock"
	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/resource"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/boot/bootstrap"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/dynamic"
	"github.com/navette-mpi/navette/internal/sim/machine"
	"github.com/navette-mpi/navette/internal/trace/record"
	"github.com/navette-mpi/navette/internal/transport"
)

// A Job is this process's part in a running job.
type Job struct {
	Process *engine.Process
	session bootstrap.Session
	aborted atomic.Bool // by another job
	tools
}

// Join joins the job that the environment describes, or starts one of a single rank.
// A process that has joined others and then cannot start fails the job, since they wait for it.
func Join(getenv func(string) string) (*Job, error) {
	return JoinAs(Binding{Clock: clock.Real{}}, getenv)
}

// A Binding is what a language's interface asks of its engine: see engine.Config.
type Binding struct {
	Clock       clock.Clock
	PromptSends bool
	SharedWithC bool
	Navette     string // the command that was installed with it
}

// JoinAs is Join for a binding other than Go's.
func JoinAs(binding Binding, getenv func(string) string) (*Job, error) {
	session, err := bootstrap.Join(getenv, binding.Navette)
	if err != nil {
		return nil, err
	}
	j := &Job{session: session}
	m := session.Membership()
	getenv = ownVariables(m, getenv)
	values, err := settings.FromEnvironment(getenv)
	if err != nil {
		return nil, fault.New(fault.Arg, "%w", err)
	}
	reserveDescriptors(m.Map)
	networks := acrossSites(networksFor(values), m.Relay, m.Map.BlockOf(m.Self).Site)
	config := engine.Config{Self: m.Self, Map: m.Map, Settings: values, Clock: binding.Clock, PromptSends: binding.PromptSends, SharedWithC: binding.SharedWithC, Abort: j.abort}
	if err := applyModel(&config, getenv(machine.Variable)); err != nil {
		return nil, err
	}
	if err := setFailureDetector(&config, m); err != nil {
		return nil, err
	}
	j.Process, err = start(config, networks, transport.Identity{Self: m.Self, Map: m.Map, Secret: m.Secret}, session.Publish, session.Lookup)
	if err == nil {
		j.followFailureDetector()
		dynamic.HeedAborts(j.Process, j.abortedBy)
		err = connectAtStart(j.Process)
	}
	if err == nil {
		err = j.startTools(values)
	}
	if err == nil {
		err = dynamic.MeetParent(j.Process, getenv)
	}
	if err != nil && m.Map.Processes() > 1 {
		first, _ := m.Map.RanksOf(m.Self)
		j.Fail(first, 1, fmt.Errorf("cannot start: %w", resource.Explain(err)))
	}
	if err != nil {
		return nil, err
	}
	record.Of(j.Process).Align()
	return j, nil
}

// reserveDescriptors allows for those that shared memory needs for a moment, and for a few links beyond.
func reserveDescriptors(m *placement.Map) {
	const reserved = 16
	if m.Processes() > 1 {
		resource.Reserve(reserved)
	}
}

// Close leaves the job, once all ranks of the process have finalized. It waits
// until all other processes are leaving too, and for the jobs that this one has spawned.
func (j *Job) Close() error {
	defer resource.Release()
	record.Of(j.Process).Finish()
	err := dynamic.Close(j.Process)
	j.yieldToAbort()
	if err := j.stopTools(err); err != nil {
		return err
	}
	return j.session.Close()
}
