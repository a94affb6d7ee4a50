package coll

import "github.com/navette-mpi/navette/internal/data/datatype"

// Compositions in which no one rank leads a host throughout. They have two levels: the
// ranks of a host, and all hosts. What a host has for another crosses the network once.

// An allreduce has a leader on each host for every leaderShare bytes, up to maxLeaders. One
// process can neither fill a fast network nor add as quickly as that delivers.
const (
	leaderShare = 64 << 10
	maxLeaders  = 8
)

func (l *layout) leadersFor(operand datatype.Buffer) int {
	if !l.nested() || l.starts[InProcess] != nil {
		return 1
	}
	return max(1, min(operand.Size()/leaderShare, operand.Count, l.smallestHost, maxLeaders))
}

// allreduceByLeaders has each leader carry a piece through the levels above the host.
func (s *schedule) allreduceByLeaders(send, recv datatype.Buffer, leaders int) {
	host := s.subgroups[0]
	shares := task{subgroup: subgroup{size: leaders}}
	shares.evenly(recv.Count)
	for leader := range leaders {
		t := task{subgroup: host.ledBy(leader), send: shares.piece(send, leader), recv: shares.piece(recv, leader)}
		s.apply(reduceFamily, t.send.Size(), t)
	}
	if host.me < leaders {
		above := append(make([]subgroup, 0, levels), s.subgroups[1:]...)
		for i := range above {
			above[i].actThrough(host.me)
		}
		own := shares.piece(recv, host.me)
		s.allreduceAlong(s.pathThrough(above, host.order.at(host.me)), own, own)
	}
	for leader := range leaders {
		t := task{subgroup: host.ledBy(leader), recv: shares.piece(recv, leader)}
		s.apply(bcastFamily, t.recv.Size(), t)
	}
}

// scanByHost scans within each host, whose last rank then learns the sum of the hosts before and
// tells the others. The ranks of a host must be consecutive.
func (s *schedule) scanByHost(send, recv datatype.Buffer) {
	host, hosts := s.member.layout.byHost(s.member.me)
	last, total := host.me == host.size-1, recv
	if s.kind == Scan {
		s.apply(scanFamily, recv.Size(), task{subgroup: host, send: send, recv: recv})
	} else {
		if last {
			total = s.scratch.like(send)
			s.copy(total, send)
		}
		if s.exscan(host, send, recv); last && host.me > 0 {
			s.reduce(total, recv, total)
		}
	}
	var before datatype.Buffer
	if hosts.me > 0 {
		before = s.scratch.like(send)
	}
	if s.wait(); last {
		hosts.actThrough(lastRank)
		s.exscan(hosts, total, before)
	}
	if hosts.me == 0 {
		return
	}
	s.apply(bcastFamily, before.Size(), task{subgroup: host.ledBy(host.size - 1), recv: before})
	if s.kind == Exscan && host.me == 0 {
		s.copy(recv, before)
	} else {
		s.reduce(recv, before, recv)
	}
}

// reduceScatterByHost has each host's leader add up its ranks' operands, trade with the other
// leaders the parts for their hosts, and hand out its own. It keeps the order of operands
// only if the ranks of a host are consecutive.
func (s *schedule) reduceScatterByHost(all task) {
	host, hosts := s.member.layout.byHost(s.member.me)
	sums := s.ascend([]subgroup{host}, all.send, datatype.Buffer{})
	if host.me > 0 {
		s.applyDirect(scatterFamily, all.recv, task{subgroup: host, recv: all.recv}, (*schedule).directScatter)
		return
	}
	byRank := all.sendBlocks
	byRank.Base = sums.Base
	sorted := task{subgroup: subgroup{size: all.size, order: host.order}, recv: sums, recvBlocks: byRank, division: s.divisionOf(byRank, all.size, host.order, 1)}
	if host.order != nil {
		sorted.recv = s.scratch.like(sums)
		s.stage(&blockArray{sorted, true})
	}
	sums = s.scratch.like(sorted.pieces(sorted.recv, host.position(0), host.position(host.size)))
	s.pairwiseReduceScatter(task{subgroup: hosts, division: sorted.division, send: sorted.recv, recv: sums})
	s.applyDirect(scatterFamily, all.recv, task{subgroup: host, division: sorted.division, send: sums, recv: all.recv}, (*schedule).directScatter)
}

// An alltoall goes by host while the blocks are so short that messages cost more than copies,
// and all those between two hosts make a message of moderate length.
const (
	maxBundledBlock = 8 << 10
	maxBundle       = 4 << 20
)

func (l *layout) bundles(block int) bool {
	const tinyBlock = 256 // which Bruck's algorithm serves better among very many small hosts
	return l.nested() && block <= maxBundledBlock && block <= maxBundle/l.largestHost/l.largestHost &&
		(block > tinyBlock || l.hosts/directWindow <= l.largestHost)
}

// alltoallByHost sends one bundle from each host to each other. The ranks of a host take turns
// at gathering a bundle, trading it, and scattering the one that they get for it.
func (s *schedule) alltoallByHost(send, recv *Blocks) {
	l := s.member.layout
	host, hosts := l.byHost(s.member.me)
	out := s.orderBlocks(send, l.size, l.order)
	s.stage(&out)
	in, own := out, task{subgroup: host, sendBlocks: out.blocksFrom(host.position(0))}
	if own.recvBlocks = own.sendBlocks; send != recv {
		in = s.orderBlocks(recv, l.size, l.order)
		own.recvBlocks = in.blocksFrom(host.position(0))
	}
	s.apply(alltoallFamily, recv.Size(), own)
	width := min(directWindow, maxBundle/l.largestHost/l.largestHost/max(1, recv.Size())*l.smallestHost)
	s.repeat(ceilDiv(hosts.size, width), task{subgroup: hosts}, func(s *schedule, hosts task, iteration int) {
		s.tradeBundles(host, hosts, &out, &in, window(hosts.size, width, iteration))
	})
	s.unstage(&in)
}

// blocksFrom returns equal blocks from a position on.
func (l *blockArray) blocksFrom(position int) *Blocks {
	return &Blocks{Buffer: l.piece(l.recv, position)}
}

// tradeBundles deals with the partners of some steps.
func (s *schedule) tradeBundles(host subgroup, hosts task, out, in *blockArray, steps span) {
	block := in.piece(in.recv, 0).Size()
	var bundles [directWindow]struct{ outgoing, incoming datatype.Buffer }
	each := func(do func(step, partner, ranks int, leads bool)) {
		for step := steps.from; step < steps.to; step++ {
			if partner := hosts.partner(step, hosts.size); partner != hosts.me {
				do(step, partner, hosts.position(partner+1)-hosts.position(partner), step%host.size == host.me)
			}
		}
	}
	within := func(step, ranks int) task {
		return task{subgroup: host.ledBy(step % host.size), division: division{unit: ranks * block}}
	}
	each(func(step, partner, ranks int, leads bool) {
		t, b := within(step, ranks), &bundles[step-steps.from]
		if leads {
			b.outgoing, b.incoming = s.scratch.bytes(host.size*ranks*block), s.scratch.bytes(host.size*ranks*block)
		}
		t.send, t.recv = out.pieces(out.recv, hosts.position(partner), hosts.position(partner+1)), b.outgoing
		s.apply(gatherFamily, ranks*block, t)
	})
	each(func(step, partner, ranks int, leads bool) {
		if t := hosts; leads {
			t.actThrough(step % ranks)
			s.send(&t, partner, bundles[step-steps.from].outgoing)
			s.recv(&t, partner, bundles[step-steps.from].incoming)
		}
	})
	s.wait()
	each(func(step, partner, ranks int, leads bool) {
		t, b := within(step, ranks), &bundles[step-steps.from]
		if leads {
			s.transpose(b.outgoing, b.incoming, ranks, block)
		}
		t.send, t.recv = b.outgoing, in.pieces(in.recv, hosts.position(partner), hosts.position(partner+1))
		s.apply(scatterFamily, ranks*block, t)
	})
}

// transpose takes src for a matrix of blocks with so many rows.
func (s *schedule) transpose(dst, src datatype.Buffer, rows, block int) {
	if block > 0 {
		s.steps = append(s.steps, step{local: transposeStep, dst: dst, left: src, right: src.Sub(0, block), number: rows})
	}
}

func transposeStep(_ *plan, s *step) error {
	dst, _ := s.dst.Bytes()
	src, _ := s.left.Bytes()
	block, rows := s.right.Count, s.number
	columns := len(src) / block / rows
	for row := range rows {
		for column := range columns {
			copy(dst[(column*rows+row)*block:][:block], src[(row*columns+column)*block:])
		}
	}
	return nil
}
