// Package group holds ordered sets of ranks as runs of evenly spaced
// endpoints, so that the world, a row, a column or the world less one rank
// takes a few words whatever its size.
package group

import (
	"cmp"
	"iter"
	"slices"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/navette-mpi/navette/internal/base/placement"
)

// Undefined is the rank of an endpoint in a group that lacks it, numbered as
// in the standard's ABI.
const Undefined = -32766

// fewRuns is the most runs that are searched one by one. A group with more is
// indexed, and shared by all ranks of the process.
const fewRuns = 32

// Group is an immutable sequence of distinct endpoints.
type Group struct {
	first  placement.Endpoint `c:"shared"`
	stride int                `c:"shared"` // not 0 when the group is a single run
	size   int                `c:"shared"`
	runs   []run              `c:"shared"` // as long as can be, from the left: equal groups have equal runs
	digest uint64
	mixed  bool          // its members are of several jobs
	within atomic.Uint64 // the digest of the last group found to contain this one

	indexOnce  sync.Once
	byEndpoint []int32 // the ranks in order of endpoint, when there are many runs
}

// Empty is the group without members. Every operation that selects none returns it.
var Empty = &Group{}

// World returns the group of all ranks of a job.
func World(job placement.Job, size int) *Group {
	var b Builder
	b.AddRun(Run{First: job.Endpoint(0), Stride: 1, Count: size})
	return b.Group()
}

// Single returns the group of one endpoint.
func Single(e placement.Endpoint) *Group {
	var b Builder
	b.Add(e)
	return b.Group()
}

// Size returns the number of members.
func (g *Group) Size() int { return g.size }

// Endpoint returns the member with the given rank, which must be in range.
func (g *Group) Endpoint(rank int) placement.Endpoint {
	if g.stride != 0 {
		return g.first + placement.Endpoint(rank*g.stride)
	}
	return g.search(rank)
}

func (g *Group) search(rank int) placement.Endpoint {
	r := &g.runs[g.runOf(rank)]
	return r.At(rank - r.rank)
}

func (g *Group) runOf(rank int) int {
	return sort.Search(len(g.runs), func(i int) bool { return g.runs[i].rank > rank }) - 1
}

// RankOf returns the rank of a member, or Undefined and false.
func (g *Group) RankOf(e placement.Endpoint) (int, bool) {
	if len(g.runs) > fewRuns {
		return g.lookUp(e)
	}
	for i := range g.runs {
		if at, ok := g.runs[i].indexOf(e); ok {
			return g.runs[i].rank + at, true
		}
	}
	return Undefined, false
}

func (g *Group) lookUp(e placement.Endpoint) (int, bool) {
	g.indexOnce.Do(g.buildIndex)
	i, found := slices.BinarySearchFunc(g.byEndpoint, e, func(rank int32, e placement.Endpoint) int {
		return cmp.Compare(g.search(int(rank)), e)
	})
	if !found {
		return Undefined, false
	}
	return int(g.byEndpoint[i]), true
}

func (g *Group) buildIndex() {
	members := make([]placement.Endpoint, g.size)
	g.byEndpoint = make([]int32, g.size)
	for rank, e := range g.All() {
		members[rank], g.byEndpoint[rank] = e, int32(rank)
	}
	slices.SortFunc(g.byEndpoint, func(a, b int32) int { return cmp.Compare(members[a], members[b]) })
}

// All yields each rank with its endpoint, in order.
func (g *Group) All() iter.Seq2[int, placement.Endpoint] {
	return func(yield func(int, placement.Endpoint) bool) {
		for _, r := range g.runs {
			for i := range r.Count {
				if !yield(r.rank+i, r.At(i)) {
					return
				}
			}
		}
	}
}

// Runs yields each run with the rank of its first member, in order.
func (g *Group) Runs() iter.Seq2[int, Run] {
	return func(yield func(int, Run) bool) {
		for _, r := range g.runs {
			if !yield(r.rank, r.Run) {
				return
			}
		}
	}
}

// Digest returns a hash of the members in order, equal on all machines.
func (g *Group) Digest() uint64 { return g.digest }

// AllOf reports whether every member belongs to a job.
func (g *Group) AllOf(job placement.Job) bool {
	return g.size == 0 || !g.mixed && g.runs[0].First.Job() == job
}
