package coll

import (
	"slices"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

// Gathers and scatters by level. Blocks travel in runs, in the order of their
// ranks' positions.

// A blockArray is all the blocks of a call in that order. It is the caller's own
// buffer where that has the order, and otherwise a staged copy in wire form.
type blockArray struct {
	task   // over all ranks; recv holds the blocks
	staged bool
}

func (s *schedule) orderBlocks(blocks *Blocks, ranks int, order []int32) blockArray {
	l := blockArray{task: task{subgroup: subgroup{size: ranks, order: order}, recvBlocks: blocks}, staged: order != nil}
	if blocks.Counts != nil {
		s.table = Pack(s.table[:0], blocks.Counts)
		l.staged = l.staged || !slices.Equal(s.table, blocks.Offsets)
	}
	scale := 1
	if l.staged {
		scale = blocks.Type.Size()
	}
	l.unit = blocks.Count * scale
	if blocks.Counts != nil {
		s.table = append(s.table[:0], 0)
		for position := range ranks {
			s.table = append(s.table, s.table[position]+blocks.Counts[rankAt(order, position)]*scale)
		}
		l.table = s.table
	}
	if l.recv = blocks.Sub(0, l.cut(ranks)); l.staged {
		l.recv = s.scratch.bytes(l.cut(ranks))
	}
	return l
}

func (s *schedule) stage(l *blockArray) {
	if l.staged {
		s.repeat(l.size, l.task, func(s *schedule, t task, position int) {
			s.copy(t.piece(t.recv, position), t.recvBlocks.Block(rankAt(t.order, position)))
		})
	}
}

func (s *schedule) unstage(l *blockArray) {
	if l.staged {
		s.repeat(l.size, l.task, func(s *schedule, t task, position int) {
			s.copy(t.recvBlocks.Block(rankAt(t.order, position)), t.piece(t.recv, position))
		})
	}
}

// within returns the task of a subgroup that works in place in the blockArray.
func (l *blockArray) within(t subgroup) task {
	part := task{subgroup: t, recv: l.pieces(l.recv, t.position(0), t.position(t.size)), division: l.division}
	part.send = part.piece(part.recv, t.me)
	return part
}

// flatTask returns the task of a rooted operation that ignores the levels.
func (s *schedule) flatTask(root int) task {
	t := task{subgroup: s.member.everyone}
	t.rootAt(root, root)
	return t
}

// blockTask returns the task of a subgroup that moves blocks of the given bytes, and
// the buffer for all of them if this rank is the subgroup's root.
func (s *schedule) blockTask(t subgroup, bytes int, all *blockArray) (part task, whole datatype.Buffer) {
	part = task{subgroup: t, division: division{unit: bytes}}
	switch {
	case t.me != t.root:
	case t.ranks() == all.size:
		part.division, whole = all.division, all.recv
	default:
		whole = s.scratch.bytes(t.ranks() * bytes)
	}
	return part, whole
}

func (s *schedule) gather(own datatype.Buffer, blocks *Blocks) {
	flat, bytes := s.flatTask(s.root), own.Size()
	atRoot := flat.me == flat.root
	if s.kind == Gatherv || s.choose(gatherFamily, bytes, &flat, true).flat {
		if flat.send = own; atRoot {
			flat.recvBlocks = blocks
		}
		s.directGather(flat)
		return
	}
	var all blockArray
	if atRoot {
		all = s.orderBlocks(blocks, flat.size, s.subgroups[0].order)
	}
	p := s.pathTo(s.root)
	for _, g := range p.subgroups[:p.count] {
		t, whole := s.blockTask(g, bytes, &all)
		t.send, t.recv, own = own, whole, whole
		s.apply(gatherFamily, bytes, t)
	}
	s.unstage(&all)
}

func (s *schedule) scatter(blocks *Blocks, own datatype.Buffer, root int) {
	flat, bytes := s.flatTask(root), own.Size()
	atRoot := flat.me == flat.root
	if s.kind == Scatterv || s.kind == ReduceScatter && blocks.Counts != nil || s.choose(scatterFamily, bytes, &flat, true).flat {
		if flat.recv = own; atRoot {
			flat.sendBlocks = blocks
		}
		s.directScatter(flat)
		return
	}
	var all blockArray
	if atRoot {
		all = s.orderBlocks(blocks, flat.size, s.subgroups[0].order)
		s.stage(&all)
	}
	var tasks [levels]task
	p := s.pathTo(root)
	for i, g := range p.subgroups[:p.count] {
		t, whole := s.blockTask(g, bytes, &all)
		t.recv, t.send, own = own, whole, whole
		tasks[i] = t
	}
	if atRoot && s.inPlace && s.kind == Scatter {
		// The root's buffer may be read-only, so its block is not copied back.
		tasks[0].recv = tasks[0].piece(tasks[0].send, tasks[0].me)
	}
	for i := p.count - 1; i >= 0; i-- {
		s.apply(scatterFamily, bytes, tasks[i])
	}
}

func (s *schedule) allgather(own datatype.Buffer, blocks *Blocks) {
	all := s.orderBlocks(blocks, s.member.everyone.size, s.subgroups[0].order)
	s.copy(all.piece(all.recv, s.member.layout.positionOf(s.member.me)), own)
	p, bytes := s.pathTo(0), all.recv.Size()
	for _, t := range p.below() {
		s.apply(gatherFamily, bytes/all.size, all.within(t))
	}
	if p.top {
		s.apply(allgatherFamily, bytes, all.within(p.subgroups[p.count-1]))
	}
	s.descend(p.below(), all.recv)
	s.unstage(&all)
}
