package group

import (
	"runtime"
	"slices"
	"sync"
	"weak"

	"github.com/navette-mpi/navette/internal/base/placement"
)

// Builder makes a group from members given in rank order. The caller sees to
// it that they are distinct. The zero value is ready for use.
type Builder struct {
	closed []run
	open   run // the last run, which may still grow
}

// Add appends one member.
func (b *Builder) Add(e placement.Endpoint) {
	r := &b.open
	switch {
	case r.Count == 0:
		r.Run = Run{e, 1, 1}
	case r.Count == 1 && r.First.Job() == e.Job() && r.First != e:
		r.Stride, r.Count = e.Rank()-r.First.Rank(), 2
	case r.Count > 1 && r.First.Job() == e.Job() && r.At(r.Count-1)+placement.Endpoint(r.Stride) == e:
		r.Count++
	default:
		b.closed = append(b.closed, *r)
		*r = run{Run{e, 1, 1}, r.rank + r.Count}
	}
}

// AddRun appends a run's members, in constant time.
func (b *Builder) AddRun(r Run) {
	for i := range r.Count {
		b.Add(r.At(i))
		if b.open.Count > 1 && b.open.Stride == r.Stride {
			b.open.Count += r.Count - 1 - i
			return
		}
	}
}

// addRanks appends the members of g that have the given ranks.
func (b *Builder) addRanks(g *Group, p progression) {
	for p.count > 0 {
		r := &g.runs[g.runOf(p.first)]
		at := p.first - r.rank
		room := r.Count - 1 - at
		if p.stride < 0 {
			room = -at
		}
		taken := Run{r.At(at), 1, min(p.count, room/p.stride+1)}
		if taken.Count > 1 {
			taken.Stride = r.Stride * p.stride
		}
		b.AddRun(taken)
		p.first, p.count = p.at(taken.Count), p.count-taken.Count
	}
}

// Group returns the group built. The builder must not be used afterwards.
func (b *Builder) Group() *Group {
	last := b.open
	if last.Count == 0 {
		return Empty
	}
	var g *Group
	if len(b.closed) == 0 {
		whole := &struct {
			Group
			only [1]run
		}{Group{first: last.First, stride: last.Stride}, [1]run{last}}
		g = &whole.Group
		g.runs = whole.only[:]
	} else {
		g = &Group{runs: append(b.closed, last)}
	}
	g.size = last.rank + last.Count
	for _, r := range g.runs {
		g.mixed = g.mixed || r.First.Job() != last.First.Job()
		g.digest = mix(mix(g.digest, uint64(r.First)), uint64(r.Stride)<<32|uint64(r.Count))
	}
	if len(g.runs) > fewRuns {
		return share(g)
	}
	return g
}

func mix(hash, word uint64) uint64 {
	const odd = 0x9e3779b97f4a7c15
	hash = (hash ^ word + odd) * odd
	hash = (hash ^ hash>>32) * odd
	return hash ^ hash>>29
}

// shared maps a digest to a weak pointer to the live group that has it, so
// that the ranks of a process keep one copy of an irregular group among them.
var shared sync.Map

func share(g *Group) *Group {
	if known, ok := shared.Load(g.digest); ok {
		if twin := known.(weak.Pointer[Group]).Value(); twin != nil && slices.Equal(twin.runs, g.runs) {
			return twin
		}
	}
	pointer := weak.Make(g)
	shared.Store(g.digest, pointer)
	runtime.AddCleanup(g, func(digest uint64) { shared.CompareAndDelete(digest, pointer) }, g.digest)
	return g
}
