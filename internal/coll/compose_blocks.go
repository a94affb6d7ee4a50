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

func (s *schedule) orderBlocks(blocks *Blocks, ranks int, order *series) blockArray {
	l := blockArray{task: task{subgroup: subgroup{size: ranks, order: order}, recvBlocks: blocks}, staged: order != nil}
	if blocks.Counts != nil {
		s.table = Pack(s.table[:0], blocks.Counts)
		l.staged = l.staged || !slices.Equal(s.table, blocks.Offsets)
	}
	if l.staged {
		l.division = s.divisionOf(blocks, ranks, order, blocks.Type.Size())
		l.recv = s.scratch.bytes(l.cut(ranks))
	} else {
		l.division = s.divisionOf(blocks, ranks, order, 1)
		l.recv = blocks.Sub(0, l.cut(ranks))
	}
	return l
}

// divisionOf cuts a buffer that holds the blocks by position, with scale units for each element.
func (s *schedule) divisionOf(blocks *Blocks, ranks int, order *series, scale int) division {
	if blocks.Counts == nil {
		return division{unit: blocks.Count * scale}
	}
	s.table = append(s.table[:0], 0)
	for position := range ranks {
		s.table = append(s.table, s.table[position]+blocks.Counts[order.at(position)]*scale)
	}
	return division{table: s.table}
}

func (s *schedule) stage(l *blockArray) {
	if l.staged {
		s.repeat(l.size, l.task, func(s *schedule, t task, position int) {
			s.copy(t.piece(t.recv, position), t.recvBlocks.Block(t.order.at(position)))
		})
	}
}

func (s *schedule) unstage(l *blockArray) {
	if l.staged {
		s.repeat(l.size, l.task, func(s *schedule, t task, position int) {
			s.copy(t.recvBlocks.Block(t.order.at(position)), t.piece(t.recv, position))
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

// maxForwardedBlock is the longest that a host's leader passes on. A longer one is worth a
// message and a link of its own, which spares a copy.
const maxForwardedBlock = 1 << 20

// blockPath returns the path of a gather's or a scatter's equal blocks, unless they go straight
// to their ranks.
func (s *schedule) blockPath(f family, bytes int, flat *task) (p path, byLevel bool) {
	switch l := s.member.layout; {
	case !s.choose(f, bytes, flat).flat:
		return s.pathTo(flat.rootRank), true
	case !l.nested() || bytes > maxForwardedBlock || s.member.forced[f] != nil || s.subgroups[0].order != l.order:
		return p, false
	}
	host, hosts := s.member.layout.byHost(s.member.me)
	if host.size == 1 {
		return s.pathThrough([]subgroup{hosts}, flat.rootRank), true
	}
	return s.pathThrough([]subgroup{host, hosts}, flat.rootRank), true
}

func (s *schedule) gather(own datatype.Buffer, blocks *Blocks) {
	flat, bytes := s.flatTask(s.root), own.Size()
	atRoot := flat.me == flat.root
	p, byLevel := s.blockPath(gatherFamily, bytes, &flat)
	if s.kind == Gatherv || !byLevel {
		if flat.send = own; atRoot {
			flat.recvBlocks = blocks
		}
		s.applyDirect(gatherFamily, own, flat, (*schedule).directGather)
		return
	}
	var all blockArray
	if atRoot {
		all = s.orderBlocks(blocks, flat.size, s.subgroups[0].order)
	}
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
	p, byLevel := s.blockPath(scatterFamily, bytes, &flat)
	if s.kind == Scatterv || s.kind == ReduceScatter && blocks.Counts != nil || !byLevel {
		if flat.recv = own; atRoot {
			flat.sendBlocks = blocks
		}
		s.applyDirect(scatterFamily, own, flat, (*schedule).directScatter)
		return
	}
	var all blockArray
	if atRoot {
		all = s.orderBlocks(blocks, flat.size, s.subgroups[0].order)
		s.stage(&all)
	}
	var tasks [levels]task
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
