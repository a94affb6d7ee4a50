package format

import (
	"slices"
	"time"
)

// An Operation is a kind of collective.
type Operation uint8

// The operations, at first in the order of package coll. Alltoallv covers the w form,
// ReduceScatter the block form, and the neighbourhood ones their v and w forms.
const (
	Barrier Operation = iota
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
	SparseExchange
	Unknown // such as Split
)

// A Part is one rank's part in a collective, as it was asked for.
type Part struct {
	Operation Operation
	Blocking  bool
	Internal  bool // the library's own, on the communicator of a window or a file
	Rank      int  // in the world

	// Groups that share a context have different leaders: the world ranks of their ranks 0.
	Context              uint64
	Leader, RemoteLeader int // None for a group that is absent or of another job
	Series               int // which of the communicator's persistent collectives it is, from 1; or 0

	Size, Member int // of the local group, and the rank in it
	Root         int // as it was given

	// SendBytes and ReceiveBytes are the size of one block; where blocks differ, of the rank's own.
	// A ReduceScatter sends its whole input.
	SendBytes, ReceiveBytes int
	Element                 int // the bytes of an operand, in a reduction

	// Sends and Receives list the blocks of a neighbourhood, those of an Alltoallv that
	// are not empty, and what a sparse exchange sends.
	Sends, Receives []Block
}

// A Block is data for a rank of a communicator, or from one.
type Block struct{ Peer, Bytes int }

// A PartID counts the parts of a file from 0.
type PartID int

// StartPart records that a rank begins its part.
func (w *Writer) StartPart(now time.Duration, p *Part) PartID {
	w.mu.Lock()
	defer w.unlock()
	w.listBlocks(flagSend, p.Sends)
	w.listBlocks(0, p.Receives)
	w.changes(byte(PartStart)|flag(p.Internal, flagInternal)|flag(p.Blocking, flagSynchronous), now, p.Context, &[numberFields]int64{
		int64(p.Rank), w.last.fields[fieldRequest], int64(p.Member), int64(p.Root), int64(p.Operation), int64(p.SendBytes),
	})
	w.numbers(int64(p.Size), int64(p.Leader), int64(p.RemoteLeader), int64(p.Series), int64(p.ReceiveBytes), int64(p.Element))
	w.parts++
	return w.parts - 1
}

// listBlocks precedes the part, so that a file never has a part with only some of its blocks.
func (w *Writer) listBlocks(flags byte, blocks []Block) {
	for some := range slices.Chunk(blocks, maxListed) {
		w.block = append(w.block, byte(blockList)|flags)
		w.numbers(int64(len(some)))
		for _, b := range some {
			w.numbers(int64(b.Peer), int64(b.Bytes))
		}
		w.flushIfFull()
	}
}

// CompletePart records the end of a part.
func (w *Writer) CompletePart(now time.Duration, id PartID) { w.stepPart(PartComplete, now, id) }

// NoticePart records that a wait or test has found a part complete.
func (w *Writer) NoticePart(now time.Duration, id PartID) { w.stepPart(PartNotice, now, id) }

func (w *Writer) stepPart(kind Kind, now time.Duration, id PartID) {
	w.mu.Lock()
	defer w.unlock()
	w.block = append(w.block, byte(kind))
	w.numbers(w.advance(now), int64(w.parts-1-id))
}

func (r *Reader) listBlocks(first byte) {
	list := &r.lists[flag(first&flagSend == 0, 1)]
	for range r.below(maxListed + 1) {
		*list = append(*list, Block{r.below(MaxWorldSize), r.size()})
	}
}

func (r *Reader) startPart(first byte, record *Record) {
	r.changes(first, record)
	e := &record.Event
	r.part = Part{
		Operation: Operation(e.Tag), Blocking: e.Synchronous, Internal: e.Internal, Rank: e.Rank, Context: e.Context,
		Member: e.Source, Root: e.Peer, SendBytes: e.Bytes, Sends: r.lists[0], Receives: r.lists[1],
		Size: r.below(MaxWorldSize + 1), Leader: int(r.number()), RemoteLeader: int(r.number()), Series: int(r.number()),
		ReceiveBytes: r.size(), Element: r.size(),
	}
	r.bad = r.bad || uint(e.Tag) > uint(Unknown) || uint(e.Source) >= uint(r.part.Size) || e.Bytes < 0
	record.Part, record.PartID = &r.part, r.parts
	r.parts, r.lists = r.parts+1, [2][]Block{}
}

func (r *Reader) size() int {
	bytes := r.number()
	r.bad = r.bad || bytes < 0
	return int(bytes)
}
