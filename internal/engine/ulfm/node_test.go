package ulfm

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
)

const (
	job         = placement.Job(1)
	testContext = 6
)

// A cluster runs nodes in an order drawn from a seed. Each pair's messages stay in
// order, and each survivor learns of each death at a time of its own.
type cluster struct {
	t       *testing.T
	random  *rand.Rand
	world   *group.Group
	each    int // ranks of a process
	hosts   []*testHost
	pending []event
	sent    int
}

// An event waits for earlier ones of the same sender and receiver.
type event struct {
	from, to int
	happen   func()
}

const nobody = -1 // the sender of an event that is no message

type testHost struct {
	*cluster
	node        *Node
	index       int
	killed      bool
	dead        map[placement.Endpoint]bool
	revocations int
}

func newCluster(t *testing.T, seed uint64, processes, each int) *cluster {
	c := &cluster{t: t, random: rand.New(rand.NewPCG(seed, 1)), world: group.World(job, processes*each), each: each}
	for i := range processes {
		h := &testHost{cluster: c, index: i, dead: map[placement.Endpoint]bool{}}
		h.node = NewNode(h, job.Endpoint(i*each), each)
		c.hosts = append(c.hosts, h)
	}
	return c
}

func (c *cluster) hostOf(e placement.Endpoint) *testHost { return c.hosts[e.Rank()/c.each] }

func (c *cluster) schedule(from int, to *testHost, happen func()) {
	c.pending = append(c.pending, event{from, to.index, happen})
}

// kill ends a process at some time, with any tail of what it has sent.
func (c *cluster) kill(victim *testHost) {
	c.schedule(nobody-1-c.random.IntN(99), victim, func() {
		victim.killed = true
		cut := map[int]bool{}
		c.pending = slices.DeleteFunc(c.pending, func(e event) bool {
			if e.from == victim.index && c.random.IntN(2) == 0 {
				cut[e.to] = true
			}
			return e.from == victim.index && cut[e.to]
		})
		for _, h := range c.hosts {
			c.schedule(nobody, h, func() { h.learn(c.world.Slice(victim.index*c.each, c.each)) })
		}
	})
}

// run takes so many steps, or all for -1.
func (c *cluster) run(steps int) {
	for ; len(c.pending) > 0 && steps != 0; steps-- {
		drawn := c.pending[c.random.IntN(len(c.pending))]
		i := slices.IndexFunc(c.pending, func(e event) bool { return e.from == drawn.from && e.to == drawn.to })
		next := c.pending[i]
		if c.pending = slices.Delete(c.pending, i, i+1); !c.hosts[next.to].killed {
			next.happen()
		}
	}
}

// runWithDeaths kills up to half the processes, mostly near the root, while all else happens.
func (c *cluster) runWithDeaths() {
	for range c.random.IntN(len(c.hosts)/2 + 1) {
		c.run(c.random.IntN(4 * len(c.hosts)))
		c.kill(c.hosts[c.random.IntN(1+c.random.IntN(len(c.hosts)))])
	}
	c.run(-1)
}

func (h *testHost) learn(dead *group.Group) {
	before := len(h.dead)
	for _, e := range dead.All() {
		h.dead[e] = true
	}
	if len(h.dead) > before {
		h.node.Repair()
	}
}

func (h *testHost) Dead(e placement.Endpoint) bool { return h.dead[e] }
func (h *testHost) Suspects() bool                 { return false }
func (h *testHost) Monitor(placement.Endpoint)     {}
func (h *testHost) Revoked(uint64)                 { h.revocations++ }

func (h *testHost) ProcessOf(e placement.Endpoint) placement.Process {
	return placement.Process{Job: job, Index: int32(e.Rank() / h.each)}
}

func (h *testHost) Send(m *Message) {
	data, to := m.Encode(), h.hostOf(m.To)
	h.sent++
	h.schedule(h.index, to, func() {
		m, err := Parse(data)
		if err == nil {
			err = to.node.Step(m)
		}
		if err != nil {
			h.t.Fatal(err)
		}
	})
}

// A testRank makes some agreements in a row, and clears its own bit of the flags.
type testRank struct {
	host      *testHost
	rank      int
	rounds    int
	decisions []Value
}

func (c *cluster) agree(rounds int) (ranks []*testRank) {
	for rank, e := range c.world.All() {
		r := &testRank{host: c.hostOf(e), rank: rank, rounds: rounds}
		r.next()
		ranks = append(ranks, r)
	}
	return ranks
}

func (r *testRank) next() {
	if h := r.host; len(r.decisions) < r.rounds {
		h.schedule(nobody-100-r.rank, h, func() { h.node.Agree(job.Endpoint(r.rank), testContext, h.world, r) })
	}
}

func (r *testRank) Contribution() Value {
	var failed group.Builder
	for _, e := range r.host.world.All() {
		if r.host.dead[e] {
			failed.Add(e)
		}
	}
	return Value{^(1 << r.rank), failed.Group(), group.Empty}
}

func (r *testRank) Decided(number uint64, v Value) {
	if r.decisions = append(r.decisions, v); int(number) != len(r.decisions) {
		r.host.t.Fatalf("rank %d's decision %d has the number %d", r.rank, len(r.decisions), number)
	}
	r.next()
	r.host.learn(v.Failed)
}

func (r *testRank) Aborted(err error) { r.host.t.Fatal(err) }

func eachCluster(t *testing.T, check func(*cluster) error) {
	for seed := range uint64(400) {
		if err := check(newCluster(t, seed, 1+int(seed%21), 1+int(seed/21%3))); err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
	}
}

func TestSurvivorsDecideAlikeWhoeverDiesAndWhenever(t *testing.T) {
	const rounds = 3
	eachCluster(t, func(c *cluster) error {
		ranks := c.agree(rounds)
		c.runWithDeaths()
		survivors := slices.DeleteFunc(slices.Clone(ranks), func(r *testRank) bool { return r.host.killed })
		for _, r := range survivors {
			if len(r.decisions) < rounds {
				return fmt.Errorf("rank %d is stuck in agreement %d", r.rank, len(r.decisions)+1)
			}
			for i, v := range r.decisions {
				if other := survivors[0].decisions[i]; v.Flags != other.Flags || v.Failed.Digest() != other.Failed.Digest() {
					return fmt.Errorf("ranks %d and %d differ on agreement %d", survivors[0].rank, r.rank, i+1)
				}
			}
		}
		for _, v := range survivors[0].decisions {
			for _, r := range ranks {
				if _, failed := v.Failed.RankOf(job.Endpoint(r.rank)); failed && !r.host.killed {
					return fmt.Errorf("rank %d lives, and is taken for failed", r.rank)
				} else if !failed && v.Flags&(1<<r.rank) != 0 {
					return fmt.Errorf("rank %d has neither contributed nor failed", r.rank)
				}
			}
		}
		return nil
	})
}

func TestAnAgreementCostsTwoMessagesARank(t *testing.T) {
	c := newCluster(t, 0, 60, 1)
	c.agree(1)
	if c.run(-1); c.sent != 2*59 {
		t.Errorf("%d messages", c.sent)
	}
}

func TestARevocationReachesAllSurvivorsOnceIfItReachesAny(t *testing.T) {
	eachCluster(t, func(c *cluster) error {
		c.hosts[c.random.IntN(len(c.hosts))].node.Revoke(testContext, c.world)
		c.runWithDeaths()
		survivors := slices.DeleteFunc(slices.Clone(c.hosts), func(h *testHost) bool { return h.killed })
		for _, h := range survivors {
			if h.revocations > 1 || h.revocations != survivors[0].revocations || h.revocations == 0 && len(survivors) == len(c.hosts) {
				return fmt.Errorf("process %d has heard %d times, and process %d %d times", h.index, h.revocations, survivors[0].index, survivors[0].revocations)
			}
		}
		return nil
	})
}

func TestAMessageForAnotherProcessIsAnError(t *testing.T) {
	if newCluster(t, 0, 2, 1).hosts[0].node.Step(&Message{Kind: Decision, To: job.Endpoint(1)}) == nil {
		t.Error("it was accepted")
	}
}
