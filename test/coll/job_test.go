package coll

import (
	"errors"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/mpi"
)

// A setup is a job to run.
type setup struct {
	blocks   []placement.Block
	cores    int                 // of each host
	numa     placement.NUMANodes // likewise
	settings map[string]string
	maxDelay time.Duration
	observer engine.Observer
}

func oneProcess(ranks int) []placement.Block {
	return []placement.Block{{Processes: 1, RanksPerProcess: ranks}}
}

func oneHost(ranks int) []placement.Block {
	return []placement.Block{{Processes: ranks, RanksPerProcess: 1}}
}

// threeSites has 17 ranks, in uneven processes and hosts.
var threeSites = []placement.Block{
	{Processes: 2, RanksPerProcess: 2, Host: 0, Site: 0},
	{Processes: 3, RanksPerProcess: 1, Host: 1, Site: 0},
	{Processes: 1, RanksPerProcess: 1, Host: 2, Site: 1},
	{Processes: 1, RanksPerProcess: 3, Host: 3, Site: 2},
	{Processes: 2, RanksPerProcess: 3, Host: 4, Site: 2},
}

// interleaved has 13 ranks, dealt to hosts and sites in turn.
var interleaved = []placement.Block{
	{Processes: 1, RanksPerProcess: 2, Host: 2, Site: 1},
	{Processes: 1, RanksPerProcess: 1, Host: 0, Site: 0},
	{Processes: 2, RanksPerProcess: 1, Host: 1, Site: 1},
	{Processes: 1, RanksPerProcess: 3, Host: 3, Site: 2},
	{Processes: 1, RanksPerProcess: 2, Host: 0, Site: 0},
	{Processes: 2, RanksPerProcess: 1, Host: 2, Site: 1},
	{Processes: 1, RanksPerProcess: 1, Host: 4, Site: 0},
}

func (s setup) place(t testing.TB) *placement.Map {
	hosts := make([]placement.Host, len(s.blocks))
	for i := range hosts {
		hosts[i] = placement.Host{Name: "localhost", Cores: s.cores, NUMA: s.numa}
	}
	where, err := placement.New(7, s.blocks, hosts)
	if err != nil {
		t.Fatal(err)
	}
	return where
}

func (s setup) run(t testing.TB, body func(world *mpi.Comm) error) {
	t.Helper()
	local, err := job.StartLocal(job.LocalConfig{Map: s.place(t), Settings: s.settings, MaxDelay: s.maxDelay})
	if err != nil {
		t.Fatal(err)
	}
	for _, p := range local.Processes {
		if s.observer != nil {
			p.Observe(s.observer, engine.AllEvents)
		}
	}
	var first error
	var once sync.Once
	fail := func(err error) {
		once.Do(func() { first = err })
		local.Fail(errors.New("the test has failed"))
	}
	watchdog := time.AfterFunc(5*time.Minute, func() { fail(fmt.Errorf("stuck: %v", local.Processes[0].Survey().Waiting())) })
	defer watchdog.Stop()
	var ranks sync.WaitGroup
	for _, rank := range local.Ranks {
		ranks.Go(func() {
			if err := body(comm.Wrap(comm.World(rank)).(*mpi.Comm)); err != nil {
				fail(err)
			}
		})
	}
	ranks.Wait()
	if err := local.Close(); first != nil || err != nil {
		t.Fatalf("%v with %v: %v", s.blocks, s.settings, errors.Join(first, err))
	}
}
