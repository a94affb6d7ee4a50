package datatype

import (
	"cmp"
	"math"
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// Overlap reports whether a and b share a byte. Interleaved layouts that share
// none do not overlap. Only irregular ones whose spans meet are listed run by run.
func Overlap(a, b Buffer) bool {
	if a.Size() == 0 || b.Size() == 0 {
		return false
	}
	distance := int(uintptr(b.Base) - uintptr(a.Base))
	aLow, aHigh := a.Span()
	bLow, bHigh := b.Span()
	if !(interval{aLow, aHigh}).meets(interval{bLow, bHigh}.shift(distance)) {
		return false
	}
	return interleavedOverlap(a, b, distance)
}

func interleavedOverlap(a, b Buffer, distance int) bool {
	var aLoop, bLoop node
	p := loopIn(&aLoop, a.Count, a.Type.extent, a.Type.wire)
	q := loopIn(&bLoop, b.Count, b.Type.extent, b.Type.wire).shift(distance)
	if p.isRun() && q.isRun() {
		return true
	}
	if apartInSomePeriod(p, q) || apartInSomePeriod(q, p) {
		return false
	}
	for ps, qs := p.sortedRuns(math.MaxInt), q.sortedRuns(math.MaxInt); len(ps) > 0 && len(qs) > 0; {
		switch {
		case ps[0].meets(qs[0]):
			return true
		case ps[0].high <= qs[0].low:
			ps = ps[1:]
		default:
			qs = qs[1:]
		}
	}
	return false
}

// apartInSomePeriod reports whether p and q use different bytes modulo one of
// p's strides, as two columns or faces of one grid do.
func apartInSomePeriod(p, q plan) bool {
	for l := p; l.isLoop(); l = l.node.body {
		period := abs(l.node.stride)
		if period == 0 {
			continue
		}
		i, j := p.spanModulo(period), q.spanModulo(period)
		gap := (j.low - i.low) % period
		if gap < 0 {
			gap += period
		}
		if gap >= i.length() && j.length() <= period-gap {
			return true
		}
	}
	return false
}

// spanModulo returns p's span without the loops that step by whole periods.
func (p plan) spanModulo(period int) interval {
	if !p.isLoop() {
		return p.span()
	}
	body := p.node.body.spanModulo(period).shift(p.offset)
	if p.node.stride%period == 0 {
		return body
	}
	return new(checked).sweep(body, 0, p.node.count, p.node.stride)
}

// sortedRuns returns the first runs of p, at most limit, by address.
func (p plan) sortedRuns(limit int) (runs []interval) {
	p.walk(0, func(offset, length int) bool {
		runs = append(runs, interval{offset, offset + length})
		return len(runs) < limit
	})
	sortIntervals(runs)
	return runs
}

func sortIntervals(s []interval) {
	slices.SortFunc(s, func(i, j interval) int { return cmp.Compare(i.low, j.low) })
}

func allApart(sorted []interval) bool {
	for i := 1; i < len(sorted); i++ {
		if sorted[i].low < sorted[i-1].high {
			return false
		}
	}
	return true
}

// mostRunsCompared bounds the time and memory of CheckWritable for a layout whose
// strides prove nothing. Later runs are taken on trust.
const mostRunsCompared = 1 << 20

// CheckWritable judges it a breach if b names some byte twice, which the standard
// forbids in a buffer that receives. The type remembers the answer.
func (b Buffer) CheckWritable() error {
	if b.Count == 0 || b.Count <= b.Type.wireUpTo {
		return nil
	}
	return b.checkDisjoint()
}

var errNamedTwice = fault.New(fault.Type, "the datatype names some element twice, so it can be sent but not received into")

func (b Buffer) checkDisjoint() error {
	t, count := b.Type, b.Count
	if abs(t.extent) >= t.data.length() {
		count = 1
	}
	if int64(count) <= t.disjointUpTo.Load() {
		return nil
	}
	if !loop(count, t.extent, t.wire).disjoint() {
		if err := fault.Breach(errNamedTwice); err != nil {
			return err
		}
		t.tolerated.Store(true)
	}
	t.disjointUpTo.Store(int64(count))
	return nil
}

// NamesTwice reports whether CheckWritable has let b pass as a breach.
func (b Buffer) NamesTwice() bool {
	return b.Type.tolerated.Load() && !loop(b.Count, b.Type.extent, b.Type.wire).disjoint()
}

func (p plan) disjoint() bool {
	if p.plainlyDisjoint() {
		return true
	}
	// No scalar more than doubles on the wire, so this much data cannot fit the span.
	if p.size/2 > p.span().length() {
		return false
	}
	// Most mistakes show in the first few runs.
	return allApart(p.sortedRuns(1<<8)) && allApart(p.sortedRuns(mostRunsCompared))
}

// plainlyDisjoint proves from strides and spans alone that no byte is named
// twice. Nested loops commute, so they are taken from the shortest stride up.
func (p plan) plainlyDisjoint() bool {
	var loops []*node
	for ; p.isLoop(); p = p.node.body {
		loops = append(loops, p.node)
	}
	slices.SortFunc(loops, func(a, b *node) int { return cmp.Compare(abs(a.stride), abs(b.stride)) })
	length := p.span().length()
	for _, l := range loops {
		if abs(l.stride) < length {
			return false
		}
		length += (l.count - 1) * abs(l.stride)
	}
	if p.isRun() {
		return true
	}
	spans := make([]interval, len(p.node.parts))
	for i, part := range p.node.parts {
		if spans[i] = part.span(); !part.plainlyDisjoint() {
			return false
		}
	}
	sortIntervals(spans)
	return allApart(spans)
}
