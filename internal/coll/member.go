package coll

import (
	"runtime"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/diag/check"
	"github.com/navette-mpi/navette/internal/engine"
)

// A Member is one rank's share in the collectives of one communicator. Its
// methods are safe from any goroutine; calls match in the order they start.
type Member struct {
	rank          *engine.Rank
	local, remote *group.Group // remote is nil on an intracommunicator
	me            int
	scope         *engine.Scope
	interrupted   *atomic.Bool      // shared with the rank's other member of the communicator
	checker       *check.Checker    `c:"opaque"` // nil as a rule
	contexts      [2]engine.Context // within the local group, and between the groups

	*common
	*hierarchy     // nil until the first plan
	findsHierarchy sync.Once
	typed          bool // it is of a Go program, which is held to the standard where C is not

	counter     atomic.Uint64 `c:"shared"` // sequenceStep for each sequence number taken, plus the flags of blocking calls
	lastRefused atomic.Uint64 // a sequence number
	*caches     `c:"shared"`  // nil if plans are pooled
}

// caches are a member's own plans.
type caches struct {
	blocking planCache
	sharing

	mu   sync.Mutex
	idle planCache // for the calls that do not hold it
}

// A hierarchy is the subgroups that a member works in, from near to far.
type hierarchy struct {
	everyone  subgroup
	subgroups []subgroup
	host      *subgroup // nil unless its ranks may have an area
}

func (m *Member) findHierarchy() {
	own := m.layout.subgroupsOf(m.me)
	m.hierarchy = &hierarchy{everyone(own, m.local.Size(), m.me), own, m.sharingHost(own)}
}

// everyone returns the subgroup of all ranks, given those of one of them.
func everyone(own []subgroup, size, me int) subgroup {
	widest := &own[len(own)-1]
	return subgroup{size: size, me: me, level: widest.level, oversubscribed: widest.oversubscribed}
}

// common is what the members in one process share, of all communicators that have the same group.
type common struct {
	layout *layout
	forced *forced
	pool   *planPool // nil unless the process has very many ranks

	mayShare bool // as far as the settings go
}

// Words that derive the contexts of collectives from a communicator's own.
const (
	betweenGroups uint64 = 0xc011<<32 + iota
	persistentCall
	nonBlockingCalls
)

func derive(context engine.Context, words ...uint64) engine.Context {
	_, collective := context.Derive(words...).Pair()
	return collective
}

// NonBlocking returns the context for a communicator's non-blocking calls, given that of the others.
func NonBlocking(context engine.Context) engine.Context { return derive(context, nonBlockingCalls) }

// NewMember returns the share of rank me of the local group. It sends nothing.
func NewMember(rank *engine.Rank, context engine.Context, scope *engine.Scope, local, remote *group.Group, me int, typed bool, interrupted *atomic.Bool) *Member {
	m := &Member{
		rank: rank, scope: scope, local: local, remote: remote, me: me, typed: typed, interrupted: interrupted, checker: check.Of(rank.Process()),
		contexts: [2]engine.Context{context, derive(context, betweenGroups)},
		common:   commonOf(rank.Process(), local),
	}
	if m.pool == nil {
		m.caches = new(caches)
	}
	return m
}

func newCommon(process *engine.Process, g *group.Group) *common {
	l := newLayout(g, process.Places())
	if !settings.CollectiveLevels.Get(process.Settings()) {
		l = l.flattened()
	}
	c := &common{layout: l, forced: forcedBy(process.Settings())}
	c.mayShare = process.SharesMemory() && settings.SharedCollectives.Get(process.Settings()) && *c.forced == forced{}
	if process.Ranks() >= manyRanks {
		type slot struct{}
		c.pool = &planPool{process.Shared(slot{}, func() any { return new(sync.Pool) }).(*sync.Pool), everyone(l.subgroupsOf(0), l.size, 0)}
	}
	return c
}

// commons finds the tables that a process has in use, without keeping them alive.
type commons struct {
	mu       sync.Mutex
	byDigest map[uint64]weak.Pointer[common]
}

// smallGroup is the most ranks whose tables are made more quickly than they are filed.
const smallGroup = 16

func commonOf(process *engine.Process, g *group.Group) *common {
	if g.Size() == 1 || g.Size() <= smallGroup && process.Ranks() == 1 {
		return newCommon(process, g)
	}
	type slot struct{}
	all := process.Shared(slot{}, func() any { return &commons{byDigest: map[uint64]weak.Pointer[common]{}} }).(*commons)
	all.mu.Lock()
	defer all.mu.Unlock()
	c := all.byDigest[g.Digest()].Value()
	if c == nil || c.layout.group.Compare(g) != group.Identical {
		c = newCommon(process, g)
		all.byDigest[g.Digest()] = weak.Make(c)
		runtime.AddCleanup(c, all.drop, g.Digest())
	}
	return c
}

func (all *commons) drop(digest uint64) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byDigest[digest].Value() == nil {
		delete(all.byDigest, digest)
	}
}
