package comm

import (
	"cmp"
	"math"
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/coll"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

var (
	errBuffersOverlap = fault.New(fault.Buffer,
		"the send and receive buffers overlap; separate them, or work in place where the operation allows it")
	errBlocksOverlap = fault.New(fault.Buffer, "two blocks of the receive buffer overlap; check their counts and offsets")
)

// interleavedChecks bounds the later blocks that one is compared with, which
// keeps the check linear when all blocks interleave, as in a transpose.
const interleavedChecks = 64

// A region is a block with the addresses that it spans.
type region struct {
	datatype.Buffer
	low, high uintptr
	written   bool
}

// checkDisjoint refuses a call that would write a byte twice, or one that it
// also sends. A side is a single buffer unless it still has counts.
func checkDisjoint(s *shape, send, recv *coll.Blocks) error {
	if send.Counts == nil && recv.Counts == nil {
		if recv.Count == 0 {
			return nil
		}
		if datatype.Overlap(send.Buffer, recv.Buffer) {
			return errBuffersOverlap
		}
		return recv.CheckWritable()
	}
	read, written, ascending := emptyHull, emptyHull, true
	for r := range s.recv.regions(recv) {
		if err := r.CheckWritable(); err != nil {
			return err
		}
		ascending = ascending && r.low >= written.high
		written.cover(r)
	}
	for r := range s.send.regions(send) {
		read.cover(r)
	}
	if ascending && (read.high <= written.low || written.high <= read.low) {
		return nil
	}
	return sweepRegions(s, send, recv)
}

var emptyHull = region{low: math.MaxUint}

func (r *region) cover(other region) { r.low, r.high = min(r.low, other.low), max(r.high, other.high) }

func sweepRegions(s *shape, send, recv *coll.Blocks) error {
	var few [16]region
	regions := few[:0]
	for r := range s.send.regions(send) {
		regions = append(regions, r)
	}
	for r := range s.recv.regions(recv) {
		r.written = true
		regions = append(regions, r)
	}
	slices.SortFunc(regions, func(a, b region) int { return cmp.Compare(a.low, b.low) })
	for i, a := range regions {
		for _, b := range regions[i+1 : min(i+1+interleavedChecks, len(regions))] {
			switch {
			case b.low >= a.high || !a.written && !b.written || !datatype.Overlap(a.Buffer, b.Buffer):
			case a.written && b.written: // the bytes then hold any one of their values
				if err := fault.Breach(errBlocksOverlap); err != nil {
					return err
				}
			default:
				return errBuffersOverlap
			}
		}
	}
	return nil
}

// regions yields the blocks that hold data and have a peer.
func (s *side) regions(b *coll.Blocks) func(yield func(region) bool) {
	return func(yield func(region) bool) {
		for i := range max(1, len(b.Counts)) {
			block := b.Buffer
			if b.Counts != nil {
				if block = b.Block(i); s.peers != nil && s.peers[i] == engine.ProcNull {
					continue
				}
			}
			low, high := block.Span()
			base := uintptr(block.Base)
			if high > low && !yield(region{Buffer: block, low: base + uintptr(low), high: base + uintptr(high)}) {
				return
			}
		}
	}
}
