package coll

import (
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/group"
	"github.com/navette-mpi/navette/internal/placement"
	"github.com/navette-mpi/navette/internal/settings"
)

// A Member is one rank's share in the collectives of one communicator. Its
// methods are safe from any goroutine; calls match in the order they start.
type Member struct {
	rank          *engine.Rank
	local, remote *group.Group // remote is nil on an intracommunicator
	me            int
	contexts      [2]engine.Context // within the local group, and between the groups

	*common
	everyone team
	levels   []team

	mu       sync.Mutex
	sequence uint64
	idle     []*plan // the most recently used is last
}

// common is what the members in one process share.
type common struct {
	layout *layout
	forced *forced
}

// maxIdle is the most plans that a member keeps for later calls.
const maxIdle = 4

// Words that derive the contexts of collectives from a communicator's own.
const (
	betweenGroups uint64 = 0xc011<<32 + iota
	persistentCall
)

func derive(context engine.Context, words ...uint64) engine.Context {
	_, collective := context.Derive(words...).Pair()
	return collective
}

// NewMember returns the share of rank me of the local group. It sends nothing.
func NewMember(rank *engine.Rank, context engine.Context, local, remote *group.Group, me int) *Member {
	m := &Member{
		rank: rank, local: local, remote: remote, me: me,
		contexts: [2]engine.Context{context, derive(context, betweenGroups)},
		common:   commonOf(rank.Process(), context, local),
	}
	m.levels = m.layout.teamsOf(me)
	m.everyone = team{size: local.Size(), me: me, tier: m.levels[len(m.levels)-1].tier}
	return m
}

func newCommon(process *engine.Process, g *group.Group) *common {
	l := newLayout(g, process.Map())
	if !settings.CollectiveLevels.Get(process.Settings()) {
		l = l.flattened()
	}
	return &common{l, forcedBy(process.Settings())}
}

// A commonKey names a communicator's group. Groups that share a context are
// disjoint, so their first members tell them apart.
type commonKey struct {
	context engine.Context
	first   placement.Endpoint
}

// commons finds the tables that a process has in use, without keeping them alive.
type commons struct {
	mu    sync.Mutex
	byKey map[commonKey]weak.Pointer[common]
}

func commonOf(process *engine.Process, context engine.Context, g *group.Group) *common {
	if process.Ranks() == 1 || g.Size() == 1 {
		return newCommon(process, g)
	}
	type slot struct{}
	all := process.Shared(slot{}, func() any { return &commons{byKey: map[commonKey]weak.Pointer[common]{}} }).(*commons)
	key := commonKey{context, g.Endpoint(0)}
	all.mu.Lock()
	defer all.mu.Unlock()
	c := all.byKey[key].Value()
	if c == nil {
		c = newCommon(process, g)
		all.byKey[key] = weak.Make(c)
		runtime.AddCleanup(c, all.drop, key)
	}
	return c
}

func (all *commons) drop(key commonKey) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byKey[key].Value() == nil {
		delete(all.byKey, key)
	}
}

// Run returns when this rank's part in a call is over.
func (m *Member) Run(c *Call) error {
	p, err := m.acquire(c)
	if err != nil {
		return err
	}
	err = p.run()
	m.release(p)
	return err
}

// Start begins a call, which completes the request. After an error the request is untouched.
func (m *Member) Start(request *engine.Request, c *Call) error {
	p, err := m.acquire(c)
	if err == nil {
		p.start(request)
	}
	return err
}

// Init plans a persistent call. It takes a turn in the order of collectives, but
// sends nothing; the runs have contexts of their own.
func (m *Member) Init(c *Call) (*Persistent, error) {
	p, turn := newPlan(m), m.takeTurn()
	p.tag, p.background = tagOf(turn, c.Kind), &background{persistent: true}
	for i, context := range m.contexts {
		p.contexts[i] = derive(context, persistentCall, turn)
	}
	if err := p.adopt(c); err != nil {
		return nil, err
	}
	return &Persistent{p}, nil
}

// Skip takes the turn of a call that was refused, so that this rank's next call
// cannot match the messages of those ranks that went ahead.
func (m *Member) Skip() { m.takeTurn() }

func (m *Member) takeTurn() uint64 {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.sequence++
	return m.sequence
}

// tagOf keeps apart the calls in flight, and those of ranks that disagree on the operation.
func tagOf(turn uint64, kind Kind) int { return int((turn<<5 | uint64(kind)) & engine.MaxTag) }

// acquire returns a plan for c: one built for the same call if there is one,
// and else one whose memory it rebuilds.
func (m *Member) acquire(c *Call) (*plan, error) {
	var p *plan
	m.mu.Lock()
	m.sequence++
	turn := m.sequence
	i, built := m.findIdle(c)
	if i >= 0 {
		p = m.idle[i]
		m.idle = slices.Delete(m.idle, i, i+1)
	}
	m.mu.Unlock()
	if p == nil {
		p = newPlan(m)
	}
	if p.tag = tagOf(turn, c.Kind); built {
		return p, nil
	}
	return p, p.adopt(c)
}

func (m *Member) findIdle(c *Call) (index int, built bool) {
	index = -1
	for i := len(m.idle) - 1; i >= 0; i-- {
		if p := m.idle[i]; p.serves(c) {
			return i, true
		} else if p.kind == c.Kind || !p.built {
			index = i
		}
	}
	if index < 0 && len(m.idle) == maxIdle {
		index = 0
	}
	return index, false
}

func (m *Member) release(p *plan) {
	if !p.light() {
		p.forget()
	}
	m.mu.Lock()
	if len(m.idle) < maxIdle {
		m.idle = append(m.idle, p)
	}
	m.mu.Unlock()
}
