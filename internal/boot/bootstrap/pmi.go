package bootstrap

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io"
	"math/bits"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/base/version"
	"github.com/navette-mpi/navette/internal/boot/control"
	"github.com/navette-mpi/navette/internal/boot/pmi"
)

// pmiSession is the session of a process that another launcher started. It makes one
// barrier, in Publish. Before it every process puts its card, the first of each
// host describes that host, and rank 0 puts the secret. If rank 0 is bound to one of several
// NUMA nodes, the first of each host collects its processes' nodes before a second barrier.
type pmiSession struct {
	client      *pmi.Client
	membership  Membership
	joinTimeout time.Duration
	getenv      func(string) string
	node        int // the NUMA node of this process
	stderr      io.Writer
	orphaned    func()
	leaving     atomic.Bool
	failed      sync.Once
}

const (
	jobKey     = "navette-job"
	secretSize = 32

	// describedHosts bounds the look-ups at start-up. Later hosts go by number,
	// and are taken to have the cores and NUMA nodes of the first.
	describedHosts = 64
)

func cardKey(process int32) string { return fmt.Sprint("navette-card-", process) }
func hostKey(host int) string      { return fmt.Sprint("navette-host-", host) }
func nodeKey(process int32) string { return fmt.Sprint("navette-node-", process) }
func nodesKey(host int) string     { return fmt.Sprint("navette-nodes-", host) }

// jobInfo is what rank 0 tells the job.
type jobInfo struct {
	Version string
	Secret  []byte
	Bound   bool // to one of several NUMA nodes
}

// A protocol is a way to reach another launcher.
type protocol struct {
	name    string
	connect func(context.Context, func(string) string, settings.Values) (*pmi.Client, error)
}

// joinPMI calls orphaned if the launcher goes away once the job has started.
func joinPMI(through protocol, getenv func(string) string, stderr io.Writer, orphaned func()) (Session, error) {
	values, err := settings.FromEnvironment(getenv)
	if err != nil {
		return nil, fault.New(fault.Arg, "%w", err)
	}
	s := &pmiSession{joinTimeout: settings.JoinTimeout.Get(values), stderr: stderr, getenv: getenv, node: ownNode(), orphaned: orphaned}
	limit := settings.StartTimeout.Get(values)
	ctx, cancel := limited(limit)
	defer cancel()
	if s.client, err = through.connect(ctx, getenv, values); err == nil {
		if err = s.place(ctx); err != nil {
			s.client.Close()
		}
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("no answer in %v (see %s)", limit, settings.StartTimeout.Variable())
	}
	if err != nil {
		return nil, fault.New(fault.Other, "cannot join the job through %s: %w. To run alone, set %s=1", through.name, err, control.AloneVariable)
	}
	return s, nil
}

// limited returns a context that ends after limit, or never if that is 0.
func limited(limit time.Duration) (context.Context, context.CancelFunc) {
	if limit == 0 {
		return context.WithCancel(context.Background())
	}
	return context.WithTimeout(context.Background(), limit)
}

// place works out what every process can know without hearing from the others.
func (s *pmiSession) place(ctx context.Context) error {
	runs, err := s.client.Mapping(ctx)
	if err != nil {
		return err
	}
	if runs == nil { // TCP works wherever the processes are
		runs = func(yield func(pmi.Run) bool) {
			for host := 0; host < s.client.Size && yield(pmi.Run{Host: host, Ranks: 1}); {
				host++
			}
		}
	}
	programs, err := s.client.Programs(ctx)
	if err != nil {
		return err
	}
	var hosts []placement.Host
	blocks := placement.Fold(func(yield func(placement.Block) bool) {
		rank := 0
		for run := range runs {
			if run.Host == len(hosts) {
				hosts = append(hosts, placement.Host{Name: fmt.Sprint("host ", run.Host)})
			}
			for end := rank + run.Ranks; rank < end; {
				if rank == programs[0].End {
					programs = programs[1:]
				}
				count := min(end, programs[0].End) - rank
				if rank += count; !yield(placement.Block{Processes: count, RanksPerProcess: 1, Host: run.Host, Program: programs[0].Program}) {
					return
				}
			}
		}
	})
	name := fnv.New32a()
	_, _ = io.WriteString(name, s.client.JobName())
	world, err := placement.New(placement.Job(name.Sum32()), blocks, hosts)
	if err != nil {
		return err
	}
	hosts[world.HostOf(world.Process(s.client.Rank))].Name, _ = os.Hostname() // only ever shown to people
	// Random until Publish, so that a premature use lets nobody in.
	s.membership = Membership{Self: world.Process(s.client.Rank), Map: world, Secret: make([]byte, secretSize)}
	rand.Read(s.membership.Secret)
	return nil
}

func (s *pmiSession) Membership() Membership { return s.membership }

func (s *pmiSession) Publish(card []byte) error {
	ctx, cancel := limited(s.joinTimeout)
	defer cancel()
	err := s.putOwn(ctx, card)
	if err == nil {
		err = s.awaitAll(ctx)
	}
	if err == nil {
		err = s.learnJob(ctx)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("not all %d processes have joined after %v (see %s)", s.client.Size, s.joinTimeout, settings.JoinTimeout.Variable())
	}
	if err != nil {
		return fault.New(fault.Other, "%w", err)
	}
	go s.watch()
	return nil
}

func (s *pmiSession) awaitAll(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go s.watchSiblings(ctx, cancel)
	err := s.client.Barrier(ctx)
	if errors.Is(err, context.Canceled) {
		return context.Cause(ctx)
	}
	return err
}

func (s *pmiSession) watch() {
	<-s.client.Ended()
	if !s.leaving.Load() {
		s.orphaned()
	}
}

// describesHost reports whether this process speaks for its host.
func (s *pmiSession) describesHost() bool {
	self, world := s.membership.Self, s.membership.Map
	return world.HostOf(self) < describedHosts && world.PlaceOnHost(self) == 0
}

func (s *pmiSession) putOwn(ctx context.Context, card []byte) error {
	self, world := s.membership.Self, s.membership.Map
	host := world.HostOf(self)
	err := s.client.Put(ctx, cardKey(self.Index), card)
	if err == nil && host < describedHosts {
		err = s.put(ctx, nodeKey(self.Index), s.node)
	}
	if err == nil && s.describesHost() {
		err = s.put(ctx, hostKey(host), placement.Host{Name: world.Hosts()[host].Name, Cores: hostCores(s.getenv)})
	}
	if err == nil && self.Index == 0 {
		err = s.put(ctx, jobKey, jobInfo{version.Protocol, s.membership.Secret, s.node != placement.UnknownNode})
	}
	return err
}

func (s *pmiSession) learnJob(ctx context.Context) error {
	var job jobInfo
	if err := s.get(ctx, 0, jobKey, &job); err != nil {
		return err
	}
	if job.Version != version.Protocol || len(job.Secret) != secretSize {
		return fmt.Errorf("rank 0 was built with Navette %s, but this program with Navette %s", job.Version, version.Protocol)
	}
	copy(s.membership.Secret, job.Secret)
	if job.Bound {
		if err := s.shareNodes(ctx); err != nil {
			return err
		}
	}
	return s.learnHosts(ctx, job.Bound)
}

func (s *pmiSession) shareNodes(ctx context.Context) error {
	if s.describesHost() {
		world := s.membership.Map
		host := world.HostOf(s.membership.Self)
		nodes := make([]int, world.ProcessesOn(host))
		for p := range world.ProcessesOf(host) {
			if err := s.get(ctx, p.Index, nodeKey(p.Index), &nodes[world.PlaceOnHost(p)]); err != nil {
				return err
			}
		}
		if err := s.put(ctx, nodesKey(host), placement.OnNodes(nodes...)); err != nil {
			return err
		}
	}
	return s.awaitAll(ctx)
}

func (s *pmiSession) learnHosts(ctx context.Context, bound bool) error {
	world := s.membership.Map
	hosts := slices.Clone(world.Hosts())
	for i := range hosts {
		if i >= describedHosts {
			hosts[i].Cores, hosts[i].NUMA = hosts[0].Cores, hosts[0].NUMA
			continue
		}
		first := firstOn(world, i)
		err := s.get(ctx, first, hostKey(i), &hosts[i])
		if err == nil && bound {
			err = s.get(ctx, first, nodesKey(i), &hosts[i].NUMA)
		}
		if err != nil {
			return err
		}
	}
	described, err := placement.New(world.Job(), world.Blocks(), hosts)
	if err == nil {
		*world = *described
	}
	return err
}

func firstOn(world *placement.Map, host int) int32 {
	for p := range world.ProcessesOf(host) {
		return p.Index
	}
	panic("a host without processes")
}

func (s *pmiSession) put(ctx context.Context, key string, value any) error {
	encoded, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return s.client.Put(ctx, key, encoded)
}

func (s *pmiSession) get(ctx context.Context, owner int32, key string, value any) error {
	encoded, err := s.client.Get(ctx, int(owner), key)
	if err != nil {
		return explainMissing(err)
	}
	return json.Unmarshal(encoded, value)
}

func explainMissing(err error) error {
	if errors.Is(err, pmi.ErrRefused) {
		return fmt.Errorf("some process of the job does not use Navette: %w", err)
	}
	return err
}

func (s *pmiSession) Lookup(ctx context.Context, peer placement.Process) ([]byte, error) {
	if !s.membership.Map.Has(peer) {
		return nil, notInJob(peer)
	}
	card, err := s.client.Get(ctx, int(peer.Index), cardKey(peer.Index))
	if err != nil {
		return nil, fault.New(fault.Other, "cannot look up %s: %w", s.membership.Map.Describe(peer), explainMissing(err))
	}
	return card, nil
}

const (
	// No launcher here picks the first failure. So one that follows from another
	// waits to be killed by that one's abort, and higher ranks wait longer.
	secondaryDelay = time.Second
	secondaryStep  = 100 * time.Millisecond

	// outputDelay lets the launcher forward the message: an abort makes Hydra drop what it has not.
	outputDelay = 50 * time.Millisecond
	abortLimit  = time.Second
)

func (s *pmiSession) Fail(f Failure) {
	s.failed.Do(func() {
		if f.Secondary {
			select {
			case <-time.After(secondaryDelay + time.Duration(bits.Len(uint(f.Rank)))*secondaryStep):
			case <-s.client.Ended():
			}
		}
		s.leaving.Store(true)
		fmt.Fprint(s.stderr, f.line(s.membership))
		time.Sleep(outputDelay)
		ctx, cancel := limited(abortLimit)
		defer cancel()
		s.client.Abort(ctx, f.Status)
	})
}

func (s *pmiSession) Close() error {
	if s.leaving.Swap(true) {
		return nil
	}
	ctx, cancel := limited(s.joinTimeout)
	defer cancel()
	if err := s.client.Finalize(ctx); err != nil {
		return fault.New(fault.Other, "cannot leave the job through PMI: %w", err)
	}
	return nil
}
