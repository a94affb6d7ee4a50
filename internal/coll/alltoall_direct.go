package coll

import "github.com/navette-mpi/navette/internal/data/datatype"

// directAlltoall sends every block straight to its rank, a window of peers at a time. Blocks
// may have any length and type. In place it stages what a round sends. Cost: (n-1)α + mβ.
func (s *schedule) directAlltoall(t task) { s.exchangeBlocks(t, directWindow) }

// stagedPerRound bounds what an exchange in place copies at a time, unless one block is larger.
const stagedPerRound = 1 << 20

// exchangeBlocks exchanges blocks with so many partners in each round.
func (s *schedule) exchangeBlocks(t task, width int) {
	t.unit = width
	if t.sendBlocks == t.recvBlocks {
		t.send = s.scratch.bytes(t.stagingSize())
	}
	s.repeat(ceilDiv(s.pairings(&t), width), t, (*schedule).exchangeWindow)
}

// stagingSize returns the room for the blocks that a round sends in place.
func (t *task) stagingSize() int {
	largest := t.recvBlocks.Size()
	if t.recvBlocks.Counts != nil {
		largest = 0
		for i := range t.size {
			if !t.self(i) {
				largest = max(largest, t.recvBlocks.Block(i).Size())
			}
		}
	}
	if largest == 0 {
		return 0
	}
	return largest * min(max(stagedPerRound/largest, 1), t.unit, t.size-1)
}

func (s *schedule) pairings(t *task) int {
	if t.remote {
		return max(t.size, s.member.local.Size())
	}
	return t.size
}

// An exchange is the block for one partner.
type exchange struct {
	peer     int
	outgoing datatype.Buffer
}

// exchangeWindow begins a new round whenever the staging memory, t.send, is full.
// Partners need not agree on that, since all take the pairings in the same order.
func (s *schedule) exchangeWindow(t task, iteration int) {
	n := s.pairings(&t)
	steps := window(n, t.unit, iteration)
	exchanges, staged := make([]exchange, 0, directWindow), 0
	for k := steps.from; k < steps.to; k++ {
		peer := t.partner(k, n)
		if peer >= t.size {
			continue
		}
		out := t.sendBlocks.Block(peer)
		if t.self(peer) {
			s.copy(t.recvBlocks.Block(peer), out)
			continue
		}
		if sends, receives := t.messages(peer, true, true); !sends && !receives {
			continue
		}
		if size := out.Size(); t.sendBlocks == t.recvBlocks && size > 0 {
			if staged+size > t.send.Count {
				s.exchangeAll(&t, exchanges)
				s.wait()
				exchanges, staged = exchanges[:0], 0
			}
			s.copy(t.send.Sub(staged, size), out)
			out, staged = t.send.Sub(staged, size), staged+size
		}
		exchanges = append(exchanges, exchange{peer, out})
	}
	s.exchangeAll(&t, exchanges)
}

func (s *schedule) exchangeAll(t *task, exchanges []exchange) {
	// The v form is often sparse, and both ends know which blocks are empty.
	dense := s.kind != Alltoallv
	for _, w := range exchanges {
		in := t.recvBlocks.Block(w.peer)
		sends, receives := t.messages(w.peer, dense || w.outgoing.Size() > 0, dense || in.Size() > 0)
		if sends {
			s.send(t, w.peer, w.outgoing)
		}
		if receives {
			s.recv(t, w.peer, in)
		}
	}
}
