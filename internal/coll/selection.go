package coll

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/settings"
)

// An algorithm adds one member's steps to a schedule.
type algorithm struct {
	name     string
	build    func(*schedule, task)
	radix    int  // of a tree; else 0
	reorders bool // operands, so that it needs a commutative operator
	regroups bool // operands otherwise than by halves, as an area does
	chained  bool // adds strictly from left to right
	flat     bool // forwards nothing, so that it needs no level between the host and all hosts
}

// A family is the algorithms for one operation.
type family uint8

const (
	barrierFamily family = iota
	bcastFamily
	reduceFamily
	allreduceFamily
	gatherFamily
	scatterFamily
	allgatherFamily
	alltoallFamily
	alltoallvFamily
	reduceScatterFamily
	scanFamily
	families
)

// A Situation is what selection may depend on: values on which all the members
// of a subgroup agree.
type Situation struct {
	Members        int
	Bytes          int // of one block in a gather, scatter or alltoall; else of the whole buffer
	Level          Level
	Oversubscribed bool // processes outnumber cores
	Ordered        bool // the operator is not commutative
	Shared         bool // blocking calls may use an area, so all others must give the same bits
}

// A rule takes an algorithm when all its conditions hold. Zero values set none.
type rule struct {
	take                   *algorithm
	minMembers, maxMembers int
	maxBytes               int
	levels                 []Level

	// The members share the cores, as oversubscribed processes or the goroutines
	// of one process do. Each dependent round then costs a pass over all of them.
	sharingCores bool
}

type choices struct {
	name       string
	setting    settings.Setting[string]
	algorithms []*algorithm
	rules      []rule // the first that holds wins; the last always holds
}

// table is the one selection table. It is filled once, in init, because some
// algorithms consult it in turn.
var table [families]choices

func init() {
	const kib = 1 << 10
	far := []Level{AcrossSites}
	define := func(f family, name string, setting settings.Setting[string], rules []rule, others ...*algorithm) {
		for _, r := range rules {
			if !slices.Contains(others, r.take) {
				others = append(others, r.take)
			}
		}
		table[f] = choices{name, setting, others, rules}
	}

	binomial, wide := trees((*schedule).treeAllgather)
	bruck := &algorithm{name: "bruck", build: (*schedule).bruckAllgather}
	define(barrierFamily, "barrier", settings.BarrierAlgorithm, []rule{
		{take: bruck, maxMembers: 4, levels: []Level{InHost}},
		{take: wide, minMembers: 3, sharingCores: true},
		{take: bruck},
	}, binomial)
	define(allgatherFamily, "allgather", settings.AllgatherAlgorithm, []rule{
		{take: wide, minMembers: 3, maxBytes: 64 * kib, sharingCores: true},
		{take: bruck, maxBytes: 512 * kib},
		{take: bruck, levels: far},
		{take: &algorithm{name: "ring", build: (*schedule).ringAllgather}},
	}, binomial)

	binomial, wide = trees((*schedule).treeBcast)
	pipeline := &algorithm{name: "pipeline", build: (*schedule).pipelineBcast}
	define(bcastFamily, "bcast", settings.BcastAlgorithm, []rule{
		{take: binomial, maxMembers: 2},
		{take: &algorithm{name: "hub", build: (*schedule).hubBcast}, maxMembers: directWindow, sharingCores: true, levels: []Level{InHost}},
		{take: wide, sharingCores: true},
		{take: wide, maxBytes: 256 * kib, levels: far},
		{take: pipeline, levels: far},
		{take: wide, maxBytes: kib / 4, maxMembers: 8},
		{take: binomial, maxBytes: 512 * kib},
		{take: pipeline, maxMembers: 8},
		{take: &algorithm{name: "ring", build: (*schedule).ringBcast}, maxMembers: 512},
		{take: binomial},
	})

	binomial, wide = trees((*schedule).treeReduce)
	wide.regroups = true
	define(reduceFamily, "reduce", settings.ReduceAlgorithm, []rule{
		{take: wide, maxBytes: 8 * kib, sharingCores: true},
		{take: wide, maxBytes: 8 * kib, levels: far},
		{take: binomial, sharingCores: true},
		{take: binomial, maxBytes: 512 * kib},
		{take: &algorithm{name: "ring", build: (*schedule).ringReduce, reorders: true}, minMembers: 3, maxMembers: 128},
		{take: binomial},
	})

	binomial, wide = trees((*schedule).treeAllreduce)
	wide.regroups = true
	doubling := &algorithm{name: "doubling", build: (*schedule).doublingAllreduce}
	halving := &algorithm{name: "halving", build: (*schedule).halvingAllreduce}
	define(allreduceFamily, "allreduce", settings.AllreduceAlgorithm, []rule{
		{take: doubling, maxMembers: 4, maxBytes: kib, levels: []Level{InHost}},
		{take: wide, minMembers: 3, maxBytes: 8 * kib, sharingCores: true},
		{take: binomial, minMembers: 3, maxBytes: 64 * kib, sharingCores: true},
		{take: halving, minMembers: 3, maxBytes: 1024 * kib, sharingCores: true},
		{take: &algorithm{name: "pairwise", build: (*schedule).pairwiseAllreduce, reorders: true}, minMembers: 3, maxMembers: 8, sharingCores: true},
		{take: halving, minMembers: 3, sharingCores: true},
		{take: doubling, maxBytes: 16 * kib},
		{take: doubling, maxBytes: 256 * kib, levels: far},
		{take: halving, maxBytes: 512 * kib},
		{take: &algorithm{name: "ring", build: (*schedule).ringAllreduce, reorders: true}, maxMembers: 64, levels: []Level{InProcess, InHost, InSite}},
		{take: halving},
	})

	rooted := func(tree func(*schedule, task, int), direct func(*schedule, task)) []rule {
		binomial, wide := trees(tree)
		return []rule{
			{take: wide, maxBytes: 8 * kib, sharingCores: true},
			{take: wide, maxBytes: 8 * kib, maxMembers: 8},
			{take: binomial, maxBytes: 8 * kib},
			{take: &algorithm{name: "direct", build: direct, flat: true}},
		}
	}
	define(gatherFamily, "gather", settings.GatherAlgorithm, rooted((*schedule).treeGather, (*schedule).directGather))
	define(scatterFamily, "scatter", settings.ScatterAlgorithm, rooted((*schedule).treeScatter, (*schedule).directScatter))

	direct := &algorithm{name: "direct", build: (*schedule).directAlltoall, flat: true}
	pairwise := &algorithm{name: "pairwise", build: (*schedule).pairwiseAlltoall, flat: true}
	define(alltoallFamily, "alltoall", settings.AlltoallAlgorithm, []rule{
		{take: &algorithm{name: "bruck", build: (*schedule).bruckAlltoall}, minMembers: directWindow + 1, maxBytes: kib / 4},
		{take: direct, maxBytes: 64 * kib},
		{take: direct, sharingCores: true},
		{take: pairwise},
	})
	define(alltoallvFamily, "alltoallv", settings.AlltoallvAlgorithm, []rule{{take: direct}}, pairwise)

	viaRoot := &algorithm{name: "rooted", build: (*schedule).rootedReduceScatter}
	define(reduceScatterFamily, "reduce-scatter", settings.ReduceScatterAlgorithm, []rule{
		{take: viaRoot, minMembers: 3, maxBytes: 64 * kib},
		{take: &algorithm{name: "pairwise", build: (*schedule).pairwiseReduceScatter, flat: true}},
	})

	doubling = &algorithm{name: "doubling", build: (*schedule).doublingScan}
	define(scanFamily, "scan", settings.ScanAlgorithm, []rule{
		{take: doubling, maxBytes: 512 * kib},
		{take: &algorithm{name: "pipeline", build: (*schedule).pipelineScan, chained: true}, maxMembers: 32},
		{take: doubling},
	})
}

func (a *algorithm) serves(s Situation) bool {
	return (!a.reorders || !s.Ordered) && (!a.reorders && !a.regroups || !s.Shared)
}

func (r *rule) holds(s Situation) bool {
	return s.Members >= r.minMembers && (r.maxMembers == 0 || s.Members <= r.maxMembers) &&
		(r.maxBytes == 0 || s.Bytes <= r.maxBytes) && (r.levels == nil || slices.Contains(r.levels, s.Level)) &&
		(!r.sharingCores || s.Level == InProcess || s.Level == InHost && s.Oversubscribed) && r.take.serves(s)
}

// forced holds the algorithms that settings name, or nil.
type forced [families]*algorithm

func forcedBy(values settings.Values) *forced {
	var all forced
	for f := range table {
		name := table[f].setting.Get(values)
		if i := slices.IndexFunc(table[f].algorithms, func(a *algorithm) bool { return a.name == name }); i >= 0 {
			all[f] = table[f].algorithms[i]
		}
	}
	return &all
}

// choose passes over a forced algorithm that would give a wrong result.
func (all *forced) choose(f family, s Situation) *algorithm {
	if a := all[f]; a != nil && a.serves(s) {
		return a
	}
	rules := table[f].rules
	for i := range rules[:len(rules)-1] {
		if rules[i].holds(s) {
			return rules[i].take
		}
	}
	return rules[len(rules)-1].take
}

// A Choice says how one operation runs.
type Choice struct {
	Operation  string
	Setting    settings.Entry // that forces an algorithm
	Algorithms []string       // sorted
	Chosen     string
}

// Choices returns what each operation uses in a situation.
func Choices(values settings.Values, s Situation) []Choice {
	var choices []Choice
	all := forcedBy(values)
	for f := range families {
		c := Choice{Operation: table[f].name, Setting: table[f].setting.Entry, Chosen: all.choose(f, s).name}
		for _, a := range table[f].algorithms {
			c.Algorithms = append(c.Algorithms, a.name)
		}
		slices.Sort(c.Algorithms)
		choices = append(choices, c)
	}
	return choices
}
