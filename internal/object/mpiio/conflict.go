package mpiio

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/reduce"
)

// Two ranks conflict if one collective write gives a byte two values. The standard leaves the
// result open, and a strict file refuses. Ranks may overlap with equal data, as halos do.

// mayConflict reports whether a collective transfer is to be checked.
func (f *File) mayConflict(t *transfer) bool {
	return f.strictRanks == f.comm.Size() && f.comm.Size() > 1 && t.writes() && t.kind&Shared == 0
}

// overlap reports whether any two ranks' transfers share a byte. It is collective, and moves no data.
func (f *File) overlap(t *transfer, d domains) (bool, error) {
	if ordered, err := f.inRankOrder(t); ordered || err != nil {
		return false, err
	}
	served, err := f.announce(t, d.shares(t), d)
	found := false
	var runs []run
	for round := d.nextRound(served); err == nil && !found && round != noRound; round = d.nextRound(served) {
		runs = runs[:0]
		for _, piece := range d.take(served, round) {
			for offset, length := range piece.tiling.Runs(piece.from, piece.to) {
				runs = append(runs, run{offset, length})
			}
		}
		slices.SortFunc(runs, func(a, b run) int { return cmp.Compare(a.offset, b.offset) })
		for i := 1; i < len(runs) && !found; i++ {
			found = runs[i].offset < runs[i-1].end()
		}
	}
	return f.onAnyRank(found, err)
}

// inRankOrder reports whether each rank's transfer lies past those of all lower ranks.
func (f *File) inRankOrder(t *transfer) (bool, error) {
	low, high := maxOffset, 0
	if t.from < t.to {
		low, high = t.span()
	}
	reached := new(int64(high))
	err := f.comm.Collective(&coll.Call{Kind: coll.Exscan, InPlace: true, Op: reduce.Max, Recv: coll.Blocks{Buffer: bufferOf(reached)}})
	behind, err := f.onAnyRank(f.comm.Rank() > 0 && int64(low) < *reached, err)
	return !behind, err
}

// findConflict checks a window into which all pieces have been scattered, and whose mask shows that they overlap.
func (x *exchange) findConflict(window []byte, start int, pieces []share, rooms [][]byte) error {
	for i, piece := range pieces {
		data := rooms[i]
		for offset, length := range piece.tiling.Runs(piece.from, piece.to) {
			if stored := window[offset-start:][:length]; !bytes.Equal(stored, data[:length]) {
				for ; stored[0] == data[0]; offset++ {
					stored, data = stored[1:], data[1:]
				}
				return x.errConflict(piece.peer, lastWriter(pieces, offset), offset)
			}
			data = data[length:]
		}
	}
	return nil
}

func lastWriter(pieces []share, offset int) (rank int) {
	for _, piece := range pieces {
		if at := piece.tiling.Reach(piece.from, piece.to, offset); at < piece.to && piece.tiling.Offset(at) == offset {
			rank = piece.peer
		}
	}
	return rank
}

func (x *exchange) errConflict(one, other, offset int) error {
	remedy := "offsets count bytes until SetView is called, so multiply them by the size of an element, or set a view"
	if x.view.Typed {
		remedy = "check their offsets and the layouts of their views"
	}
	return fault.New(fault.Arg, "the pieces of ranks %d and %d overlap, and give byte %d of %s different values: %s",
		min(one, other), max(one, other), offset, x.file.name, remedy)
}
