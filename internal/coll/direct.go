package coll

import "github.com/navette-mpi/navette/internal/datatype"

// Direct algorithms send every block straight to the rank that wants it, a
// window of peers at a time. They take blocks of any length and type, and
// stage nothing unless they work in place. Cost: (n-1)α + mβ.

const directWindow = 32

// window returns the turn's share of n peers.
func window(n, width, turn int) span {
	return span{turn * width, turn*width + min(width, n-turn*width)}
}

// self reports whether peer i is this rank.
func (t *task) self(i int) bool { return i == t.me && !t.remote }

func (s *schedule) directGather(t task) {
	if t.recvBlocks == nil {
		s.send(&t, t.root, t.send)
		s.wait()
		return
	}
	s.repeat(ceilDiv(t.size, directWindow), t, func(s *schedule, t task, turn int) {
		peers := window(t.size, directWindow, turn)
		for i := peers.from; i < peers.to; i++ {
			if t.self(i) {
				s.copy(t.recvBlocks.Block(i), t.send)
			} else {
				s.recv(&t, i, t.recvBlocks.Block(i))
			}
		}
	})
}

func (s *schedule) directScatter(t task) {
	if t.sendBlocks == nil {
		s.recv(&t, t.root, t.recv)
		s.wait()
		return
	}
	s.repeat(ceilDiv(t.size, directWindow), t, func(s *schedule, t task, turn int) {
		peers := window(t.size, directWindow, turn)
		for i := peers.from; i < peers.to; i++ {
			if t.self(i) {
				s.copy(t.recv, t.sendBlocks.Block(i))
			} else {
				s.send(&t, i, t.sendBlocks.Block(i))
			}
		}
	})
}

func (s *schedule) directAlltoall(t task) { s.swapBlocks(t, directWindow) }

// swapBlocks exchanges blocks with so many partners in each round.
func (s *schedule) swapBlocks(t task, width int) {
	t.unit = width
	s.repeat(ceilDiv(s.pairings(&t), width), t, (*schedule).swapWindow)
}

func (s *schedule) pairings(t *task) int { return max(t.size, s.member.local.Size()) }

func (s *schedule) swapWindow(t task, turn int) {
	n := s.pairings(&t)
	steps := window(n, t.unit, turn)
	var peers [directWindow]int
	var outgoing [directWindow]datatype.Buffer
	count := 0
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
		if t.sendBlocks == t.recvBlocks {
			staged := s.scratch.bytes(out.Size())
			s.copy(staged, out)
			out = staged
		}
		peers[count], outgoing[count] = peer, out
		count++
	}
	// The v form is often sparse, and both ends know which blocks are empty.
	dense := s.kind != Alltoallv
	for i, peer := range peers[:count] {
		if dense || outgoing[i].Size() > 0 {
			s.send(&t, peer, outgoing[i])
		}
		if in := t.recvBlocks.Block(peer); dense || in.Size() > 0 {
			s.recv(&t, peer, in)
		}
	}
}
