package mpiio

import (
	"io"
	"math"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// longRun is the mean length of runs from which ranks do better to reach the file themselves.
const longRun = 64 << 10

// The places in the contribution of a collective access.
const (
	lowest, addressLimit         = 0, 1    // least
	highest, fileSize, irregular = 0, 1, 2 // most
	kinds                        = 3       // both
	spans, amounts, runs         = 0, 1, 2 // sum
)

var errMixedKinds = fault.New(fault.NotSame, "some ranks read while others write: all must make the same collective call")

// moveCollectively does and finishes a collective transfer. If it fails on one rank, it fails on all.
func (f *File) moveCollectively(t *transfer) (moved int, err error) {
	if t.kind&Shared != 0 {
		size := t.to - t.from
		t.from, t.refusal = f.advanceInOrder(t.view, size, t.refusal)
		t.to = t.from + size
	}
	own, refusal := f.describe(t)
	all, err := f.combine(refusal, own)
	if err != nil {
		return 0, err
	}
	if all.most[kinds] != all.least[kinds] {
		return 0, errMixedKinds
	}
	wanted := t.to - t.from
	d, aggregated, err := f.choose(t, &all)
	switch {
	case err != nil:
	case !aggregated:
		moved, err = f.moveIndependently(t)
	default:
		if !t.writes() {
			t.to = t.view.Reach(t.from, t.to, int(all.most[fileSize]))
		}
		moved, err = t.to-t.from, f.moveInTwoPhases(t, d)
	}
	var short contribution
	if moved < wanted {
		short.most[0] = int64(f.comm.Size() - f.comm.Rank())
	}
	count, err := t.finish(moved, err)
	switch short, err = f.combine(err, short); {
	case err != nil || short.most[0] == 0 || !f.strict:
		return count, err
	case moved < wanted:
		return count, f.errEnded(moved, wanted)
	}
	return count, fault.Secondary(fault.New(fault.IO, "%s ends before the read of rank %d does: %w", f.name, f.comm.Size()-int(short.most[0]), io.EOF))
}

// choose says whether a transfer goes through aggregators, and how. It is collective.
func (f *File) choose(t *transfer, all *contribution) (d domains, aggregated bool, err error) {
	if t.atomic || !all.allowsAggregators() {
		return d, false, nil
	}
	h := f.hintsInForce().on(f.stripe)
	d = divide(int(all.least[lowest]), int(all.most[highest]), h, f.comm.Size())
	if aggregated = all.favoursAggregators(h.buffering); !aggregated && f.mayConflict(t) {
		aggregated, err = f.overlap(t, d) // only an aggregator can compare the data
	}
	return d, aggregated, err
}

// describe returns this rank's contribution.
func (f *File) describe(t *transfer) (b contribution, err error) {
	b.least[lowest], b.least[addressLimit] = math.MaxInt64, maxOffset
	b.least[kinds], b.most[kinds] = number(t.writes()), number(t.writes())
	size := t.to - t.from
	if t.refusal != nil || size == 0 {
		return b, t.refusal
	}
	low, high := t.span()
	b.least[lowest], b.most[highest], b.most[irregular] = int64(low), int64(high), number(!t.view.Ascends())
	b.sum[spans], b.sum[amounts] = int64(high-low), int64(size)
	if high-low > size {
		b.sum[runs] = int64(t.view.RunsIn(size))
	}
	if !t.writes() {
		size, err = f.Size()
		b.most[fileSize] = int64(size)
	}
	return b, err
}

func (b *contribution) allowsAggregators() bool {
	return b.sum[amounts] > 0 && b.most[irregular] == 0 && b.most[highest] <= b.least[addressLimit]
}

// favoursAggregators is true where the ranks' data is interleaved in short runs.
func (b *contribution) favoursAggregators(choice buffering) bool {
	if choice != automatic {
		return choice == always
	}
	return b.sum[spans] > b.most[highest]-b.least[lowest] && b.sum[runs] > b.sum[amounts]/longRun
}
