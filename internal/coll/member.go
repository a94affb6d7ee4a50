package coll

import (
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/navette-mpi/navette/internal/check"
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
	scope         *engine.Scope
	checker       *check.Checker    // nil as a rule
	contexts      [2]engine.Context // within the local group, and between the groups

	*common
	everyone team
	levels   []team

	turns    atomic.Uint64 // twice the turns taken, plus 1 while a call holds blocking
	blocking planCache

	mu    sync.Mutex
	spare planCache // for the calls that do not hold it
}

// common is what the members in one process share.
type common struct {
	layout *layout
	forced *forced
}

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
func NewMember(rank *engine.Rank, context engine.Context, scope *engine.Scope, local, remote *group.Group, me int) *Member {
	m := &Member{
		rank: rank, scope: scope, local: local, remote: remote, me: me, checker: check.Of(rank.Process()),
		contexts: [2]engine.Context{context, derive(context, betweenGroups)},
		common:   commonOf(rank.Process(), context, local),
	}
	m.levels = m.layout.teamsOf(me)
	m.everyone = team{size: local.Size(), me: me, tier: m.levels[len(m.levels)-1].tier}
	return m
}

func newCommon(process *engine.Process, g *group.Group) *common {
	l := newLayout(g, process.Places())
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
