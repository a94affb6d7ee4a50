package coll

import (
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/sharedmem"
	"github.com/navette-mpi/navette/internal/coll/area"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/datatype/signature"
	"github.com/navette-mpi/navette/internal/data/reduce"
)

// An area costs as much as some dozens of small collectives, so a communicator gets one only once
// it has shown that it is in use. Its ranks must meet for that, and do so in a call that makes
// them wait for one another anyway. If any cannot take part, all keep to messages.

const (
	// shareFrom is the first sequence number at which they meet.
	shareFrom = 16

	// Among so many members a single alltoall costs more than an area does.
	shareAtOnceFrom = 8
)

// sharing is a member's use of its host's area. It belongs to the blocking call that holds the member.
type sharing struct {
	area    *area.Area `c:"shared"` // nil unless it is mapped
	agreed  bool       `c:"shared"` // all members have it
	settled bool       // they have met
}

// sharingHost returns the subgroup of a member's host, if that may have an area.
func (m *Member) sharingHost(subgroups []subgroup) *subgroup {
	host := &subgroups[0]
	if !m.mayShare || m.remote != nil || host.level != InHost || host.size > area.MaxMembers {
		return nil
	}
	where := m.rank.Process().Map()
	for i := range host.size {
		if where.BlockOf(where.ProcessOf(m.local.Endpoint(host.rank(i)).Rank())).RanksPerProcess > 1 {
			return nil
		}
	}
	return host
}

// spansHost reports whether a task is among all the ranks of a host that may have an area.
func (m *Member) spansHost(t *task) bool {
	return m.host != nil && t.level == InHost && t.size == m.host.size
}

func (m *Member) dueToShare(kind Kind, sequence uint64) bool {
	if m.host == nil {
		return false
	}
	switch kind {
	case Alltoall:
		return sequence >= shareFrom || m.host.size >= shareAtOnceFrom
	case Barrier, Allreduce, Allgather, Allgatherv, Alltoallv, ReduceScatter:
		return sequence >= shareFrom
	}
	return false
}

// share meets the other ranks of the host before a call, with the tag and the scope of its plan.
func (m *Member) share(call *plan) error {
	m.settled = true
	config, names, able := m.areaConfig(), make([]area.Name, 1), make([]uint8, 1)
	name, _ := datatype.Slice(names) // they hold no pointers
	vote, _ := datatype.Slice(able)
	hasRoom := area.HasRoom(m.rank.Process())
	if hasRoom && config.Me == 0 {
		var grant sharedmem.Grant
		m.area, names[0], grant, _ = area.Create(config) // without it, the name is zero
		defer grant.Close()
	}
	join := func(*plan, *step) error {
		if hasRoom && config.Me != 0 && names[0] != (area.Name{}) {
			m.area, _ = area.Open(config, names[0]) // the vote tells
		}
		if m.area != nil {
			able[0] = 1
		}
		return nil
	}

	p := newPlan(m)
	p.kind, p.tag, p.bounded, p.scope, p.blocking, p.staged = call.kind, call.tag, call.bounded, call.scope, true, signature.Any
	p.op = reduce.Min
	p.kernel, _ = p.op.Kernel(vote.Type) // it has one for integers
	p.main.apply(bcastFamily, name.Size(), task{subgroup: *m.host, recv: name})
	p.main.steps = append(p.main.steps, step{local: join})
	p.main.apply(allreduceFamily, vote.Size(), task{subgroup: *m.host, send: vote, recv: vote})
	if err := p.run(m.Interrupted()); err != nil {
		return err // others may have agreed, so the area stays, to tell them
	}
	if m.agreed = able[0] == 1; !m.agreed {
		m.closeArea()
	}
	m.replan()
	return nil
}

func (m *Member) areaConfig() area.Config {
	where := m.rank.Process().Map()
	c := area.Config{Rank: m.rank, Peers: make([]area.Peer, m.host.size), Me: m.host.me, Oversubscribed: m.host.oversubscribed}
	for i := range c.Peers {
		rank := m.host.rank(i)
		endpoint := m.local.Endpoint(rank)
		c.Peers[i] = area.Peer{Endpoint: endpoint, Rank: rank, Node: where.NUMANode(where.ProcessOf(endpoint.Rank()))}
	}
	return c
}

func (m *Member) closeArea() {
	if m.area != nil {
		m.area.Close()
		m.sharing = sharing{settled: true}
		m.replan()
	}
}

// replan follows the coming or going of the area.
func (m *Member) replan() {
	for _, p := range &m.blocking {
		if p != nil {
			p.built = false
		}
	}
}

// Free gives back the member's shared memory. If a call is still using it, the collector does so later.
func (m *Member) Free() {
	if m.caches != nil && m.counter.Or(held)&held == 0 {
		m.closeArea()
		m.counter.And(^uint64(held))
	}
}

// Area returns the area that all the ranks of the communicator have agreed on, or nil, and the
// word that counts their calls. No blocking call may be under way.
func (m *Member) Area() (*area.Area, *atomic.Uint64) {
	if m.caches == nil || !m.agreed || m.host.size < m.local.Size() {
		return nil, nil
	}
	return m.area, &m.counter
}
