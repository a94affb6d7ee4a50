package mpiio

import (
	"bytes"
	"cmp"
	"iter"
	"math"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/comm"
)

// An exchange is one rank's part in two-phase I/O, after del Rosario, Bordawekar and
// Choudhary (1993): ranks trade data so that a few, the aggregators, each reach the
// file in long stretches. Aggregators get the others' views and not lists of runs,
// as in the listless I/O of Worringen, Träff and Ritzdorf (2003).
//
// Every rank goes through the rounds that concern it in rising order, so none waits
// in a cycle, and no barrier is needed. After a failure it goes on, so that none is stranded.
type exchange struct {
	*transfer
	file     *File
	requests []*engine.Request
	failure  error

	packed, staged, window, mask *scratch
}

func (f *File) moveInTwoPhases(t *transfer, d domains) error {
	own := d.shares(t)
	served, err := f.announce(t, own, d)
	if err != nil {
		return err
	}
	x := exchange{transfer: t, file: f, packed: borrow(), staged: borrow(), window: borrow(), mask: borrow()}
	for _, s := range []*scratch{x.packed, x.staged, x.window, x.mask} {
		defer s.release()
	}
	for {
		switch round := min(d.nextRound(own), d.nextRound(served)); {
		case round == noRound:
			return x.failure
		case t.writes():
			x.write(d.take(own, round), d.take(served, round))
		default:
			x.read(d.take(own, round), d.take(served, round))
		}
	}
}

// announce tells the aggregators this rank's shares, and returns those that it serves.
func (f *File) announce(t *transfer, own []share, d domains) ([]share, error) {
	out := make([]comm.SparseMessage, len(own))
	for i, s := range own {
		out[i] = comm.SparseMessage{Rank: s.peer, Data: s.encode(t.view.description())}
	}
	in, err := f.comm.SparseExchangeBytes(out)
	served := make([]share, len(in))
	for i := 0; i < len(in) && err == nil; i++ {
		served[i], err = d.parseShare(in[i].Data, in[i].Rank, f.comm.Rank())
	}
	return served, err
}

func (x *exchange) note(err error) { x.failure = cmp.Or(x.failure, err) }

func (x *exchange) track(request *engine.Request, err error) {
	if x.note(err); request != nil {
		x.requests = append(x.requests, request)
	}
}

func (x *exchange) send(data []byte, to int) {
	x.track(x.file.comm.Isend(&comm.Side{Buffer: datatype.BytesOf(data), Peer: to}, engine.Standard))
}

func (x *exchange) receive(data []byte, from int) {
	x.track(x.file.comm.Irecv(&comm.Side{Buffer: datatype.BytesOf(data), Peer: from}, nil))
}

func (x *exchange) wait() {
	for _, request := range x.requests {
		x.note(second(x.file.comm.Engine().Process().Wait(request)))
	}
	x.requests = x.requests[:0]
}

func sizeOf(pieces []share) (total int) {
	for _, piece := range pieces {
		total += piece.size()
	}
	return total
}

// carve returns room for each piece.
func carve(s *scratch, pieces []share) [][]byte {
	rest, rooms := s.sized(sizeOf(pieces)), make([][]byte, len(pieces))
	for i, piece := range pieces {
		rooms[i], rest = rest[:piece.size()], rest[piece.size():]
	}
	return rooms
}

// rooms returns the bytes of this rank's pieces, in the user's memory if direct, and
// of those that it serves. A piece that is both has the same room twice.
func (x *exchange) rooms(own, served []share) (ownRooms, servedRooms [][]byte, direct bool) {
	memory, direct := x.stored.Bytes()
	if direct {
		for _, piece := range own {
			ownRooms = append(ownRooms, memory[piece.from-x.from:piece.to-x.from])
		}
	} else {
		ownRooms = carve(x.packed, own)
	}
	servedRooms = carve(x.staged, served)
	for i, piece := range own {
		for j := 0; piece.peer == x.file.comm.Rank() && j < len(served); j++ {
			if served[j].peer == piece.peer {
				servedRooms[j] = ownRooms[i]
			}
		}
	}
	return ownRooms, servedRooms, direct
}

// post starts a message for each piece of another rank.
func (x *exchange) post(start func([]byte, int), pieces []share, rooms [][]byte) {
	for i, piece := range pieces {
		if piece.peer != x.file.comm.Rank() {
			start(rooms[i], piece.peer)
		}
	}
}

// windowOf returns memory for the stretch of the file that some pieces lie in, and its offset.
func (x *exchange) windowOf(pieces []share) ([]byte, int) {
	low, high := math.MaxInt, 0
	for _, piece := range pieces {
		first, end := piece.span()
		low, high = min(low, first), max(high, end)
	}
	return x.window.sized(high - low), low
}

func (x *exchange) write(own, served []share) {
	ownRooms, servedRooms, direct := x.rooms(own, served)
	x.post(x.receive, served, servedRooms)
	for i := 0; !direct && i < len(own); i++ {
		x.stored.Pack(ownRooms[i], own[i].from-x.from)
	}
	x.post(x.send, own, ownRooms)
	if x.wait(); len(served) == 0 || x.failure != nil {
		return
	}
	window, start := x.windowOf(served)
	for i, piece := range served {
		piece.tiling.Scatter(window, start, servedRooms[i], piece.from)
	}
	mask := x.cover(served, start, len(window))
	if x.file.mayConflict(x.transfer) && bytes.Count(mask, ones[:1]) < sizeOf(served) {
		x.note(x.findConflict(window, start, served, servedRooms))
	}
	store := func() (int, error) { return 0, x.file.storeRuns(window, compact(window, start, mask), x.sieves()) }
	switch {
	case x.failure != nil:
	case x.sieves():
		x.note(second(x.file.locked(start, start+len(window), true, store)))
	default:
		x.note(second(store()))
	}
}

var ones = bytes.Repeat([]byte{1}, 16<<10)

// cover returns 1 for each byte of a window that some piece has, and 0 for the
// others. Sizes cannot tell, since pieces may overlap.
func (x *exchange) cover(pieces []share, start, size int) []byte {
	mask := x.mask.sized(size)
	clear(mask)
	for _, piece := range pieces {
		for from := piece.from; from < piece.to; from += len(ones) {
			piece.tiling.Scatter(mask, start, ones[:min(len(ones), piece.to-from)], from)
		}
	}
	return mask
}

// compact yields the runs that a mask covers, and moves their data together at the window's start.
func compact(window []byte, start int, mask []byte) iter.Seq2[int, int] {
	next := func(value byte, from int) int {
		if i := bytes.IndexByte(mask[from:], value); i >= 0 {
			return from + i
		}
		return len(mask)
	}
	return func(yield func(offset, length int) bool) {
		for at, moved := 0, 0; at < len(mask); {
			end := next(0, at)
			if moved += copy(window[moved:], window[at:end]); !yield(start+at, end-at) {
				return
			}
			at = next(1, end)
		}
	}
}

func (x *exchange) read(own, served []share) {
	ownRooms, servedRooms, direct := x.rooms(own, served)
	x.post(x.receive, own, ownRooms)
	if len(served) > 0 {
		window, start := x.windowOf(served)
		n, err := x.file.fetch(window, start)
		if x.note(err); n < len(window) {
			x.note(fault.New(fault.IO, "%s was cut short while it was being read", x.file.name))
		}
		for i, piece := range served {
			piece.tiling.Gather(window, start, servedRooms[i], piece.from)
		}
	}
	x.post(x.send, served, servedRooms)
	x.wait()
	for i := 0; !direct && i < len(own); i++ {
		x.note(x.stored.Unpack(ownRooms[i], own[i].from-x.from))
	}
}
