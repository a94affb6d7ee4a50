package coll

import (
	"encoding/binary"
	"hash/fnv"

	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/diag/check"
)

// declare has the checker compare a call with the next member's, which makes a
// ring of them all, and each block of a v form with its other end.
func (p *plan) declare(sequence uint64) {
	m := p.member
	call, self := check.Collective{Context: m.contexts[0], Sequence: sequence}, m.rank.Endpoint()
	s := check.Statement{Side: check.Caller(m.rank, m.scope), Kind: p.kind.String()}
	if m.remote != nil { // whose ranks have unlike arguments, and so agree only on the call
		if m.me == 0 {
			m.checker.Tell(call, self, m.remote.Endpoint(0), false, s)
			m.checker.Expect(call, m.remote.Endpoint(0), self, false, s)
		}
	} else {
		p.declareBlocks(call, s, m.local)
		p.describe(&s)
	}
	if n := m.local.Size(); n > 1 {
		m.checker.Tell(call, self, m.local.Endpoint((m.me+1)%n), false, s)
		m.checker.Expect(call, m.local.Endpoint((m.me+n-1)%n), self, false, s)
	}
}

// describe adds what must be the same on all members.
func (p *plan) describe(s *check.Statement) {
	switch p.kind {
	case Bcast, Reduce, Gather, Gatherv, Scatter, Scatterv:
		s.Root = p.root
	}
	if p.op != nil {
		s.Op = p.op.Innermost().String()
	}
	switch p.kind {
	case Barrier, Gatherv, Scatterv, Alltoallv, NeighborAllgather, NeighborAlltoall:
	case Allgatherv, ReduceScatter:
		sizes := fnv.New64a()
		for i := range p.member.local.Size() {
			_, _ = sizes.Write(binary.LittleEndian.AppendUint64(nil, uint64(p.recvBlocks.blockSize(i))))
		}
		s.Counts = sizes.Sum64()
	default:
		if s.Content = check.ContentOf(p.sendBlocks.Buffer); absent(p.sendBlocks.Buffer) {
			s.Content = check.ContentOf(p.recvBlocks.Buffer)
		}
	}
}

func (b *Blocks) blockSize(i int) int {
	switch {
	case absent(b.Buffer):
		return 0
	case b.Counts == nil:
		return b.Size()
	}
	return b.Counts[i] * b.Type.Size()
}

func (p *plan) declareBlocks(call check.Collective, s check.Statement, members *group.Group) {
	m, self := p.member, p.member.rank.Endpoint()
	sends := func(to int, content check.Content) {
		s.Content = content
		m.checker.Tell(call, self, members.Endpoint(to), true, s)
	}
	expects := func(from int, content check.Content) {
		s.Content = content
		m.checker.Expect(call, members.Endpoint(from), self, true, s)
	}
	out, in, root := &p.sendBlocks.Blocks, &p.recvBlocks.Blocks, m.me == p.root
	if p.inPlace && p.kind == Alltoallv {
		out = in
	}
	switch {
	case p.kind == Gatherv && !root:
		sends(p.root, check.ContentOf(out.Buffer))
	case p.kind == Scatterv && !root:
		expects(p.root, check.ContentOf(in.Buffer))
	case p.kind == Gatherv || p.kind == Scatterv || p.kind == Alltoallv:
		for peer := range members.Size() {
			if peer != m.me && p.kind != Gatherv {
				sends(peer, check.ContentOf(out.Block(peer)))
			}
			if peer != m.me && p.kind != Scatterv {
				expects(peer, check.ContentOf(in.Block(peer)))
			}
		}
	}
}
