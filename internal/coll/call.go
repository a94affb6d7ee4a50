// Package coll runs collective operations.
//
// A Call is compiled to a schedule: rounds of messages, with copies and
// reductions between them. A plan runs a schedule in the blocking, non-blocking
// and persistent forms. An algorithm, in a file named OPERATION_ALGORITHM.go, adds
// the steps of one rank in one subgroup; compose.go applies algorithms level by
// level (process, host, site), and selection.go chooses them.
//
// In cost formulas n is the number of members, m the bytes of the whole buffer,
// d the depth of a tree, α the latency of a message and β the time per byte.
//
// Arguments are trusted here: package comm checks them.
package coll

import (
	"slices"

	"github.com/navette-mpi/navette/internal/coll/area"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
	"github.com/navette-mpi/navette/internal/diag/hang"
	"github.com/navette-mpi/navette/internal/engine"
)

// Kind names a collective operation.
type Kind uint8

// The operations. Alltoallv covers the w form, ReduceScatter the block form,
// and the neighbourhood kinds their v and w forms.
const (
	Barrier Kind = iota
	Bcast
	Reduce
	Allreduce
	Gather
	Gatherv
	Scatter
	Scatterv
	Allgather
	Allgatherv
	Alltoall
	Alltoallv
	ReduceScatter
	Scan
	Exscan
	NeighborAllgather
	NeighborAlltoall
	kinds
)

var kindNames [kinds]string = hang.Collectives

func (k Kind) String() string { return kindNames[k] }

// TakesShortBlocks reports whether a block that is shorter than its receiver expects does
// no harm, because each goes straight to its place.
func (k Kind) TakesShortBlocks() bool { return k == Gatherv || k == Scatterv || k == Alltoallv }

// Root is what the root passes as Call.Root on an intercommunicator. The other
// ranks of its group pass engine.ProcNull.
const Root = -4

// Call describes one rank's part in a collective. A side that the operation
// does not use on this rank is ignored.
type Call struct {
	Kind Kind

	// InPlace takes the input from Recv and ignores Send. In a scatter it leaves
	// the root's block in Send and ignores Recv.
	InPlace bool

	Root int
	Op   *reduce.Op

	// Bcast uses Recv. ReduceScatter takes its counts from Recv.
	Send, Recv Blocks

	// Package comm fills in these.
	Neighbors *Neighbors
	Bounded   *engine.Scope // in place of the member's, if the call has a context
}

// Neighbors lists the peers of a neighbourhood collective, in block order.
// It must not change. A peer may be engine.ProcNull.
type Neighbors struct {
	Sources, Destinations []int
	Cartesian             bool // the lists hold a pair for each dimension
}

// Blocks is a buffer that may hold one block per peer. Count is the length of
// one block, unless Counts gives each its own.
type Blocks struct {
	datatype.Buffer
	Counts  []int
	Offsets []int            // in extents, or in bytes with Types; nil if the blocks are packed
	Types   []*datatype.Type // one per block, in place of Type
}

// Block returns block i. Blocks that have Counts must have Offsets by now.
func (b *Blocks) Block(i int) datatype.Buffer {
	switch {
	case b.Counts == nil:
		return b.Sub(i*b.Count, b.Count)
	case b.Types == nil:
		return b.Sub(b.Offsets[i], b.Counts[i])
	case b.Counts[i] == 0:
		return nothing
	}
	at := datatype.Buffer{Base: b.Base, Type: datatype.Byte}.Sub(b.Offsets[i], 1)
	return datatype.Buffer{Base: at.Base, Count: b.Counts[i], Type: b.Types[i]}
}

// Total returns the number of elements in the first n blocks.
func (b *Blocks) Total(n int) int {
	if b.Counts == nil {
		return n * b.Count
	}
	total := 0
	for _, count := range b.Counts[:n] {
		total += count
	}
	return total
}

// Pack appends to offsets those of blocks that follow one another.
func Pack(offsets, counts []int) []int {
	at := 0
	for _, count := range counts {
		offsets = append(offsets, at)
		at += count
	}
	return offsets
}

// nothing is the content of a message that only signals.
var nothing = datatype.Buffer{Type: datatype.Byte}

// keptBlocks is a copy of Blocks that reuses its memory from call to call.
type keptBlocks struct {
	Blocks
	counts, offsets []int
	types           []*datatype.Type
	packed          bool // the caller gave no offsets
}

// dividedLike reports whether b has the same counts and offsets, and no types.
func (k *keptBlocks) dividedLike(b *Blocks) bool {
	return k.Counts == nil && b.Counts == nil || k.sameLists(b)
}

func (k *keptBlocks) sameLists(b *Blocks) bool {
	return k.Counts != nil && k.Types == nil && b.Types == nil && slices.Equal(k.Counts, b.Counts) && (k.packed && b.Offsets == nil || slices.Equal(k.Offsets, b.Offsets))
}

// small reports whether a plan may keep the buffer alive.
func (k *keptBlocks) small() bool {
	if k.Counts == nil {
		return k.Size() <= maxKept
	}
	reach := 0
	for i, count := range k.Counts {
		reach = max(reach, k.Offsets[i]+count)
	}
	return k.Types == nil && len(k.Counts) <= area.MaxMembers && reach <= maxKept/max(1, k.Type.Extent(), k.Type.Size())
}

func (k *keptBlocks) keep(b *Blocks) {
	k.Blocks = Blocks{Buffer: b.Buffer}
	if len(b.Counts) == 0 {
		return
	}
	k.counts = append(k.counts[:0], b.Counts...)
	if k.packed = b.Offsets == nil; k.packed {
		k.offsets = Pack(k.offsets[:0], b.Counts)
	} else {
		k.offsets = append(k.offsets[:0], b.Offsets...)
	}
	k.Counts, k.Offsets = k.counts, k.offsets
	if b.Types != nil {
		k.types = append(k.types[:0], b.Types...)
		k.Types = k.types
	}
}
