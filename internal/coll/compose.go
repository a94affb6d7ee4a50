package coll

import "github.com/navette-mpi/navette/internal/data/datatype"

// Composition by level. Data moves towards a root through the subgroups of a
// process, a host, a site and all sites, each run by the roots of the subgroups
// below, and away from it in the reverse order. So a broadcast enters each
// process, host and site once.

// build adds the steps of the plan's call.
func (s *schedule) build() {
	send, recv := &s.sendBlocks.Blocks, &s.recvBlocks.Blocks
	if s.inPlace {
		send = recv
	}
	if s.member.remote != nil {
		s.buildBetweenGroups(send, recv)
		return
	}
	switch s.kind {
	case Barrier:
		s.barrier(nil)
	case Bcast:
		s.bcast(recv.Buffer, s.root)
	case Reduce:
		s.reduceTo(send.Buffer, recv.Buffer, s.root)
	case Allreduce:
		s.allreduce(send.Buffer, recv.Buffer)
	case Gather, Gatherv:
		s.gather(s.ownBlock(send), recv)
	case Scatter, Scatterv:
		if send = &s.sendBlocks.Blocks; s.inPlace {
			recv = send
		}
		s.scatter(send, s.ownBlock(recv), s.root)
	case Allgather, Allgatherv:
		s.allgather(s.ownBlock(send), recv)
	case Alltoall, Alltoallv:
		s.alltoall(send, recv)
	case ReduceScatter:
		s.reduceScatter(send.Buffer, recv)
	case Scan, Exscan:
		s.scan(send.Buffer, recv.Buffer)
	case NeighborAllgather, NeighborAlltoall:
		s.neighborExchange()
	}
}

// ownBlock returns the side of a call that holds this rank's block alone.
func (s *schedule) ownBlock(b *Blocks) datatype.Buffer {
	if s.inPlace {
		return b.Block(s.member.me)
	}
	return b.Buffer
}

// apply adds the algorithm that the table chooses for a task.
func (s *schedule) apply(f family, bytes int, t task) {
	if !s.applyShared(f, bytes, &t) {
		s.choose(f, bytes, &t).build(s, t)
	}
	s.wait()
}

func (s *schedule) choose(f family, bytes int, t *task) *algorithm {
	return s.member.forced.choose(f, Situation{
		Members: t.size, Bytes: bytes, Level: t.level, Oversubscribed: t.oversubscribed,
		Ordered: s.op != nil && !s.op.Commutative(), Shared: s.member.spansHost(t),
	})
}

// A path is the subgroups that one rank works in, from near to far. It is the root
// of all but the last.
type path struct {
	subgroups [levels]subgroup
	count     int
	top       bool // the last subgroup stands for all ranks
}

func (s *schedule) pathTo(root int) path { return s.pathThrough(s.subgroups, root) }

func (s *schedule) pathThrough(subgroups []subgroup, root int) (p path) {
	position := root
	if subgroups[0].order != nil {
		position = s.member.layout.positionOf(root)
	}
	for _, t := range subgroups {
		t.rootAt(root, position)
		p.subgroups[p.count] = t
		p.count++
		if t.me != t.root {
			break
		}
	}
	p.top = p.subgroups[p.count-1].ranks() == s.member.everyone.size
	return p
}

// below returns the subgroups under the top one. Rank 0 has position 0, so on a path
// to it every subgroup is led by its first member.
func (p *path) below() []subgroup {
	if p.top {
		return p.subgroups[:p.count-1]
	}
	return p.subgroups[:p.count]
}

func (s *schedule) descend(subgroups []subgroup, b datatype.Buffer) {
	for i := len(subgroups) - 1; i >= 0; i-- {
		s.apply(bcastFamily, b.Size(), task{subgroup: subgroups[i], recv: b})
	}
}

func (s *schedule) bcast(b datatype.Buffer, root int) {
	p := s.pathTo(root)
	s.descend(p.subgroups[:p.count], b)
}

// barrier can extend to another group: the leaders meet when all have arrived.
func (s *schedule) barrier(remote *task) {
	p := s.pathTo(0)
	subgroups := p.below()
	if remote != nil {
		subgroups = p.subgroups[:p.count]
	}
	for _, t := range subgroups {
		s.apply(gatherFamily, 0, task{subgroup: t, send: nothing, recv: nothing})
	}
	if remote != nil {
		s.exchangeLeaders(remote, nothing, nothing)
	} else if p.top {
		s.apply(barrierFamily, 0, task{subgroup: p.subgroups[p.count-1], send: nothing, recv: nothing})
	}
	s.descend(subgroups, nothing)
}

// ascend reduces through the given subgroups and returns this rank's latest sum.
// Without a recv it takes scratch memory where it needs any.
func (s *schedule) ascend(subgroups []subgroup, send, recv datatype.Buffer) datatype.Buffer {
	for _, t := range subgroups {
		if absent(recv) && t.me == t.root {
			recv = s.scratch.like(send)
		}
		if t.size == 1 {
			s.copy(recv, send)
			s.wait()
		} else {
			s.apply(reduceFamily, send.Size(), task{subgroup: t, send: send, recv: recv})
		}
		send = recv
	}
	return send
}

func (s *schedule) reduceTo(send, recv datatype.Buffer, root int) datatype.Buffer {
	p := s.pathTo(root)
	return s.ascend(p.subgroups[:p.count], send, recv)
}

func (s *schedule) allreduce(send, recv datatype.Buffer) {
	if leaders := s.member.layout.leadersFor(recv); leaders > 1 && len(s.subgroups) > 1 {
		s.allreduceByLeaders(send, recv, leaders)
	} else {
		s.allreduceAlong(s.pathTo(0), send, recv)
	}
}

func (s *schedule) allreduceAlong(p path, send, recv datatype.Buffer) {
	send = s.ascend(p.below(), send, recv)
	if t := p.subgroups[p.count-1]; p.top && t.size == 1 {
		s.copy(recv, send)
	} else if p.top {
		s.apply(allreduceFamily, recv.Size(), task{subgroup: t, send: send, recv: recv})
	}
	s.descend(p.below(), recv)
}

func (s *schedule) alltoall(send, recv *Blocks) {
	t := task{subgroup: s.member.everyone, sendBlocks: send, recvBlocks: recv}
	f, block := alltoallFamily, recv.Buffer
	if s.kind == Alltoallv {
		f, block = alltoallvFamily, nothing
	}
	switch a := s.choose(f, block.Size(), &t); {
	case f == alltoallFamily && s.member.layout.bundles(block.Size()) && s.member.forced[f] == nil:
		s.alltoallByHost(send, recv)
	case s.applyShared(f, block.Size(), &t):
	case a.flat:
		s.applyDirect(f, block, t, a.build)
	default:
		a.build(s, t)
	}
}

// divide describes the input of a reduce-scatter, whose blocks have recv's lengths.
func (s *schedule) divide(send datatype.Buffer, recv *Blocks) task {
	s.divided = *recv
	s.divided.Base = send.Base
	send.Count = recv.Total(s.member.everyone.size)
	own := recv.Sub(0, s.divided.Block(s.member.me).Count)
	return task{subgroup: s.member.everyone, send: send, recv: own, sendBlocks: &s.divided}
}

func (s *schedule) reduceScatter(send datatype.Buffer, recv *Blocks) {
	t := s.divide(send, recv)
	switch {
	case t.size == 1:
		s.copy(t.recv, t.send)
	case !s.member.layout.nested() || !s.choose(reduceScatterFamily, t.send.Size(), &t).flat:
		s.apply(reduceScatterFamily, t.send.Size(), t)
	case s.op.Commutative() || s.member.layout.order == nil:
		s.reduceScatterByHost(t)
	default:
		s.rootedReduceScatter(t)
	}
}

func (s *schedule) scan(send, recv datatype.Buffer) {
	switch l := s.member.layout; {
	case l.nested() && l.order == nil:
		s.scanByHost(send, recv)
	case s.kind == Exscan:
		s.exscan(s.member.everyone, send, recv)
	default:
		s.apply(scanFamily, recv.Size(), task{subgroup: s.member.everyone, send: send, recv: recv})
	}
}

// exscan shifts the operands one member to the right, where they are scanned.
func (s *schedule) exscan(members subgroup, send, recv datatype.Buffer) {
	if s.wait(); s.applyShared(scanFamily, send.Size(), &task{subgroup: members, send: send, recv: recv}) {
		return
	}
	t := task{subgroup: members, send: recv, recv: recv}
	if t.me+1 < t.size {
		if send == recv && t.me > 0 {
			send = s.scratch.like(recv)
			s.copy(send, recv)
		}
		s.send(&t, t.me+1, send)
	}
	if t.me == 0 {
		s.wait()
		return
	}
	s.recv(&t, t.me-1, recv)
	s.wait()
	t.size, t.me, t.first = t.size-1, t.me-1, t.first+1
	t.subgroup = t.ledBy(0)
	s.apply(scanFamily, recv.Size(), t)
}
