package coll

import (
	"slices"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/coll/area"
	"github.com/navette-mpi/navette/internal/data/datatype"
)

// Blocks that go straight to their ranks take the area if both are on one host and they are
// not too long. The direct algorithm sends the rest. It is built only once the area has told
// which those are, so that ranks that disagree on a length still agree on the way.

// A hostExchange is the area's part in a direct algorithm, whose task is among all ranks or those of the host.
type hostExchange struct {
	area.Exchange
	task
	member *Member
	direct func(*schedule, task)
}

// outgoing and incoming are the blocks of an exchange, by member of the area.
type (
	outgoing hostExchange
	incoming hostExchange
)

func (x *outgoing) Block(member int) datatype.Buffer {
	if x.To != area.Everyone {
		return x.send
	}
	return x.sendBlock((*hostExchange)(x).peerOf(member))
}

func (x *incoming) Block(member int) datatype.Buffer {
	if x.From != area.Everyone {
		return x.recv
	}
	return x.recvBlock((*hostExchange)(x).peerOf(member))
}

func (x *hostExchange) peerOf(member int) int {
	if x.size == x.member.host.size {
		return member
	}
	return x.member.host.rank(member)
}

// memberOf reports false for a peer on another host.
func (x *hostExchange) memberOf(peer int) (member int, here bool) {
	host := x.member.host
	if x.size != host.size {
		peer = x.member.layout.positionOf(peer) - host.position(0)
	}
	return peer, uint(peer) < uint(host.size)
}

// messages returns whether a task sends a peer a message and gets one, given what it would do without an area.
func (t *task) messages(peer int, sends, receives bool) (bool, bool) {
	if x := t.exchange; x != nil {
		if member, here := x.memberOf(peer); here {
			return x.Pairs[member].Sends, x.Pairs[member].Receives
		}
	}
	return sends, receives
}

// applyDirect adds an algorithm that forwards nothing. Block is one of those that it moves.
func (s *schedule) applyDirect(f family, block datatype.Buffer, t task, direct func(*schedule, task)) {
	if s.area == nil {
		direct(s, t)
		return
	}
	if s.exchange == nil {
		s.exchange = new(hostExchange)
	}
	x, here := s.exchange, true
	pairs := slices.Grow(x.Pairs[:0], s.member.host.size)[:s.member.host.size]
	clear(pairs)
	*x = hostExchange{task: t, member: s.member, direct: direct}
	x.Exchange = area.Exchange{
		Send: (*outgoing)(x), Recv: (*incoming)(x), From: area.Everyone, To: area.Everyone, Like: nothing,
		TakesShort: s.takesShortBlocks(), Pairs: pairs,
	}
	switch f {
	case gatherFamily:
		x.To, here = x.memberOf(t.root)
	case scatterFamily:
		x.From, here = x.memberOf(t.root)
	}
	if !here {
		direct(s, t)
		return
	}
	if s.kind == Gather || s.kind == Scatter || s.kind == Alltoall {
		x.Like = block
	}
	if t.sendBlocks != nil && t.sendBlocks == t.recvBlocks {
		x.Staging, _ = s.scratch.bytes(s.area.StagingSize(&x.Exchange)).Bytes()
	}
	t.exchange = x
	s.steps = append(s.steps, step{local: exchangeInArea, number: len(s.loops)})
	s.later(1, t, func(s *schedule, t task, _ int) { t.exchange.direct(s, t) })
}

// exchangeInArea leaves out the loop that follows, if no message is left for it.
func exchangeInArea(p *plan, s *step) error {
	x, rest := p.exchange, &p.main.loops[s.number]
	rest.iterations = 1
	err := p.area.Exchange(&x.Exchange)
	if err != nil || x.size > len(x.Pairs) || slices.ContainsFunc(x.Pairs, func(p area.Pair) bool { return p.Sends || p.Receives }) {
		return err
	}
	rest.iterations = 0
	if me := p.area.Me; x.Moves(me, me) {
		if dst, src := x.Recv.Block(me), x.Send.Block(me); dst != src {
			return datatype.Copy(dst, src)
		}
	}
	return nil
}

// takesShortBlocks reports whether a block may fill only the start of its place. --check compares the lengths by other means.
func (p *plan) takesShortBlocks() bool { return fault.Tolerate != nil && p.kind.TakesShortBlocks() }
