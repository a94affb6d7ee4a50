package hang

import (
	"fmt"
	"slices"
	"strings"

	"github.com/navette-mpi/navette/internal/base/fault"
)

// An edge is an operation of a wait, which names a peer.
type edge struct{ wait, op int32 }

// cycle returns the first cycle of waits that a depth-first search finds, or nil.
// It keeps its own stack, since a cycle may pass through every rank.
func (s *Snapshot) cycle() []edge {
	const unseen, onPath, done = 0, 1, 2
	state, firstWait := make([]uint8, s.WorldSize), make([]int32, s.WorldSize)
	for rank := range state {
		state[rank] = done
	}
	for i := len(s.Waits) - 1; i >= 0; i-- {
		state[s.Waits[i].Rank], firstWait[s.Waits[i].Rank] = unseen, int32(i)
	}
	var path []edge
	enter := func(rank int) {
		state[rank], path = onPath, append(path, edge{firstWait[rank], -1})
	}
	for start := range state {
		if state[start] == unseen {
			enter(start)
		}
		for len(path) > 0 {
			top := &path[len(path)-1]
			rank := s.Waits[top.wait].Rank
			if !s.advance(top) {
				state[rank], path = done, path[:len(path)-1]
				continue
			}
			switch peer := s.op(*top).Peer; {
			case peer < 0 || peer >= s.WorldSize:
			case state[peer] == unseen:
				enter(peer)
			case state[peer] == onPath:
				return path[slices.IndexFunc(path, func(e edge) bool { return s.Waits[e.wait].Rank == peer }):]
			}
		}
	}
	return nil
}

func (s *Snapshot) op(e edge) *Op { return &s.Waits[e.wait].Ops[e.op] }

// advance moves e to the next operation of its rank, if there is one.
func (s *Snapshot) advance(e *edge) bool {
	for e.op++; int(e.op) >= len(s.Waits[e.wait].Ops); e.wait, e.op = e.wait+1, 0 {
		if next := int(e.wait) + 1; next == len(s.Waits) || s.Waits[next].Rank != s.Waits[e.wait].Rank {
			return false
		}
	}
	return true
}

func (s *Snapshot) explainCycle() []string {
	const shown = 8
	cycle := s.cycle()
	if cycle == nil {
		return nil
	}
	var steps []string
	for _, e := range cycle[:min(len(cycle), shown)] {
		steps = append(steps, fmt.Sprint(s.Waits[e.wait].Rank))
	}
	length := ""
	if len(cycle) > shown {
		steps[shown-2], steps[shown-1] = "...", fmt.Sprint(s.Waits[cycle[len(cycle)-1].wait].Rank)
		length = fmt.Sprintf(" (%d ranks)", len(cycle))
	}
	lines := []string{"cycle: rank " + strings.Join(append(steps, steps[0]), " -> ") + length}
	if !slices.ContainsFunc(cycle, func(e edge) bool { return s.op(e).Role != Send }) {
		lines = append(lines, fault.Spell("cause: each of these ranks sends before it receives, and only small messages are buffered; use Sendrecv, or Irecv first"))
	}
	return lines
}
