// Package mpitest runs MPI ranks inside an ordinary go test, with no launcher.
// Ranks are goroutines on the real engine, so the race detector sees them all.
//
//	func TestSum(t *testing.T) {
//		mpitest.Run(t, 4, func(t testing.TB, world *mpi.Comm) error {
//			sum := []int{world.Rank()}
//			if err := world.Allreduce(sum, sum, mpi.Sum); err != nil {
//				return err
//			}
//			if sum[0] != 6 {
//				t.Errorf("sum is %d", sum[0])
//			}
//			return nil
//		})
//	}
package mpitest

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"runtime/pprof"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/boot/job"
	"github.com/navette-mpi/navette/internal/object/comm"
	"github.com/navette-mpi/navette/internal/wan/route"
	"github.com/navette-mpi/navette/mpi"
)

// Run calls body once for each of so many ranks, at the same time, and returns
// when all have. Each Run is a job of its own, so tests may be parallel.
//
// The body's t names its rank in every message. A returned error, a panic,
// Abort or t.Fatal on any rank fails the test and ends the other ranks' waits.
// So does a deadlock, after a few seconds, with a report of who waits for whom,
// and failing that the time limit.
//
// The job runs as under "navette run --check", and each finding fails the test,
// unless t is a benchmark or the option [Unchecked] is given.
func Run(t testing.TB, ranks int, body func(t testing.TB, world *mpi.Comm) error, options ...Option) {
	t.Helper()
	_, benchmark := t.(*testing.B)
	config := config{timeLimit: time.Minute, settings: map[string]string{"check": strconv.FormatBool(!benchmark)}}
	for _, option := range options {
		option(&config)
	}
	r := &run{t: t, live: map[int]bool{}}
	layout, err := config.layout(ranks)
	var plan *route.Plan
	if err == nil {
		layout, plan, err = config.spread(layout)
	}
	if err == nil {
		r.job, err = job.StartLocal(job.LocalConfig{
			Map: layout, Plan: plan, Settings: config.settings, MaxDelay: config.maxDelay, Seed: config.seed, Abort: r.abort,
		})
	}
	if err != nil {
		t.Fatalf("mpitest: %v", err)
	}
	for rank := range ranks {
		r.live[rank] = true
	}
	r.watch()
	var running sync.WaitGroup
	for rank := range ranks {
		running.Go(func() {
			time.Sleep(config.startDelay(rank))
			r.runRank(rank, body)
		})
	}
	finished := make(chan struct{})
	go func() {
		running.Wait()
		close(finished)
	}()
	r.await(finished, config.timeLimit)
}

// grace is how long ranks get to notice that the time limit has passed.
const grace = 2 * time.Second

var errStopped = errors.New("mpitest has stopped the job")

type run struct {
	t   testing.TB
	job *job.Local
	watching

	mu      sync.Mutex
	live    map[int]bool
	stopped bool // what ranks report from now on only follows from that
	skip    string
}

func (r *run) await(finished <-chan struct{}, limit time.Duration) {
	r.t.Helper()
	select {
	case <-finished:
	case <-time.After(limit):
		r.report(r.t.Error, fmt.Sprintf("mpitest: the ranks have not finished after %v:\n%s", limit, r.monitors[0].Status().Waiting()))
		r.stop()
		select {
		case <-finished:
		case <-time.After(grace):
		}
	}
	err := r.job.Close()
	if err != nil {
		r.report(r.t.Error, "mpitest: finalizing: "+err.Error())
	}
	r.stopWatching(err == nil)
	r.stop()
	if r.skip != "" {
		r.t.Skip(r.skip)
	}
}

func (r *run) runRank(rank int, body func(testing.TB, *mpi.Comm) error) {
	t, returned := &rankT{TB: r.t, run: r, rank: rank}, false
	defer func() {
		if value := recover(); value != nil {
			t.Errorf("panic: %v\n%s", value, debug.Stack())
		} else if !returned {
			t.Error("its goroutine exited without returning")
		}
		if !returned {
			t.stop()
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.live, rank)
	}()
	pprof.SetGoroutineLabels(r.labels)
	self := r.job.Ranks[rank]
	err := body(t, comm.Wrap(comm.World(self)).(*mpi.Comm))
	if err == nil {
		err = self.Finalize()
	}
	if returned = true; err != nil {
		t.Error(err)
		t.stop()
	}
}

func (r *run) abort(rank, code int) {
	r.report(r.t.Error, fmt.Sprintf("rank %d: called Abort with code %d", rank, code))
	r.stop()
	runtime.Goexit()
}

// report passes a message on, unless the job has been stopped.
func (r *run) report(to func(...any), message string) {
	r.t.Helper()
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.stopped {
		to(message)
	}
}

func (r *run) stop() {
	r.mu.Lock()
	r.stopped = true
	r.mu.Unlock()
	r.job.Fail(errStopped)
}

func (c *config) layout(ranks int) (*placement.Map, error) {
	if ranks < 1 {
		return nil, fmt.Errorf("%d ranks: a job needs at least one", ranks)
	}
	each := ranks
	if c.ranksPerProcess != 0 {
		each = min(c.ranksPerProcess, ranks)
	} else if c.maxDelay > 0 || c.sites > 1 || c.settings["transport"] != "" {
		each = 1
	}
	if each < 1 {
		return nil, fmt.Errorf("%d ranks per process: a process needs at least one", each)
	}
	blocks := []placement.Block{{Processes: ranks / each, RanksPerProcess: each}}
	if rest := ranks % each; rest > 0 {
		blocks = append(blocks, placement.Block{Processes: 1, RanksPerProcess: rest})
	}
	return placement.New(placement.Job(rand.Uint32()), blocks, []placement.Host{{Name: "localhost"}})
}
