package file

import (
	"math"

	"github.com/navette-mpi/navette/internal/fault"
)

// longRun is the mean length of runs from which ranks do better to reach the file themselves.
const longRun = 64 << 10

// The places in the ballot of a collective access.
const (
	lowest, addressLimit         = 0, 1    // least
	highest, fileSize, irregular = 0, 1, 2 // most
	kinds                        = 3       // both
	spans, amounts, runs         = 0, 1, 2 // sum
)

var errMixedKinds = fault.New(fault.NotSame, "some ranks read while others write: all must make the same collective call")

// moveTogether does and finishes a collective transfer. If it fails on one rank, it fails on all.
func (f *File) moveTogether(t *transfer) (moved int, err error) {
	if t.kind&Shared != 0 {
		size := t.to - t.from
		t.from, t.refusal = f.advanceInOrder(t.view, size, t.refusal)
		t.to = t.from + size
	}
	own, refusal := f.describe(t)
	all, err := f.poll(refusal, own)
	if err != nil {
		return 0, err
	}
	if all.most[kinds] != all.least[kinds] {
		return 0, errMixedKinds
	}
	if h := f.hintsInForce(); t.atomic || !all.favoursAggregators(h.buffering) {
		moved, err = f.moveAlone(t)
	} else {
		if !t.writes() {
			t.to = t.view.Reach(t.from, t.to, int(all.most[fileSize]))
		}
		moved, err = t.to-t.from, f.moveInTwoPhases(t, divide(int(all.least[lowest]), int(all.most[highest]), h, f.comm.Size()))
	}
	moved, err = t.finish(moved, err)
	return moved, f.agree(err)
}

// describe returns this rank's ballot.
func (f *File) describe(t *transfer) (b ballot, err error) {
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

// favoursAggregators is true where the ranks' data is interleaved in short runs.
func (b *ballot) favoursAggregators(choice buffering) bool {
	switch {
	case b.sum[amounts] == 0 || b.most[irregular] != 0 || b.most[highest] > b.least[addressLimit]:
		return false
	case choice != automatic:
		return choice == always
	}
	return b.sum[spans] > b.most[highest]-b.least[lowest] && b.sum[runs] > b.sum[amounts]/longRun
}
