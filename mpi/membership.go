package mpi

import (
	"errors"
	"os"
	"sync"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/boot/job"
)

// A user is something that keeps the process in its job.
type user uint8

const (
	byMain user = iota
	byInit
	bySession
)

// A member is a process's place in the one job that it may join.
type member struct {
	mu       sync.Mutex
	job      *job.Job
	users    [bySession + 1]int
	hadWorld bool
	over     error // why it cannot begin again
}

var membership member

var errLeft = fault.New(fault.Other, "this process has left its job, and cannot join again; keep a session open for as long as MPI may be needed")

// begin joins the job, unless an earlier user has.
func (m *member) begin(by user) (*job.Job, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if by != bySession && m.hadWorld {
		return nil, fault.New(fault.Other, "MPI has been started already: call Main or Init once per process")
	}
	if m.job == nil && m.over == nil {
		if m.job, m.over = job.Join(os.Getenv); m.over == nil {
			m.job.Process.ReportUnwaited()
		}
	}
	switch {
	case m.over != nil:
		return nil, m.over
	case by == byMain:
	case m.job.Process.Model() != nil:
		return nil, fault.New(fault.Other, "a modelled run needs mpi.Main: use that, or drop --model")
	case m.job.Process.Ranks() > 1:
		return nil, fault.New(fault.Other, "this process has %d ranks: use mpi.Main, or drop --ranks-per-process", m.job.Process.Ranks())
	}
	m.users[by]++
	m.hadWorld = m.hadWorld || by != bySession
	return m.job, nil
}

// end leaves the job after its last user, or after Main, whose ranks have finalized.
func (m *member) end(by user) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.users[by] == 0 {
		return fault.New(fault.Other, "it must follow Init, once; Main finalizes by itself")
	}
	if m.users[by]--; m.over != nil || by != byMain && m.users != [len(m.users)]int{} {
		return nil
	}
	m.over = errLeft
	if by == byMain {
		return m.job.Close()
	}
	return errors.Join(m.job.Process.Rank(0).Finalize(), m.job.Close())
}
