package coll

import (
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
)

// buildBetweenGroups adds the steps of a call on an intercommunicator. Data that
// a whole group shares or combines passes through its leader, rank 0.
func (s *schedule) buildBetweenGroups(send, recv *Blocks) {
	remote := task{subgroup: subgroup{size: s.member.remote.Size(), me: s.member.me, remote: true}}
	switch s.kind {
	case Barrier:
		s.barrier(&remote)
	case Allreduce:
		s.exchangeLeaders(&remote, s.reduceTo(send.Buffer, datatype.Buffer{}, 0), recv.Buffer)
		s.bcast(recv.Buffer, 0)
	case Allgather, Allgatherv:
		s.allgatherRemote(remote, send.Buffer, recv)
	case Alltoall, Alltoallv:
		remote.sendBlocks, remote.recvBlocks = send, recv
		s.directAlltoall(remote)
	case ReduceScatter:
		t := s.divide(send.Buffer, recv)
		ours := s.reduceTo(t.send, datatype.Buffer{}, 0)
		if t.me == 0 {
			theirs := s.scratch.like(t.send)
			s.exchangeLeaders(&remote, ours, theirs)
			t.sendBlocks.Base = theirs.Base
		}
		s.scatter(t.sendBlocks, t.recv, 0)
	default:
		if s.root == Root {
			s.inRootGroup(remote, send, recv)
		} else if s.root != engine.ProcNull {
			remote.rootAt(s.root, s.root)
			s.oppositeRoot(remote, send.Buffer, recv.Buffer)
		}
	}
}

func (s *schedule) exchangeLeaders(remote *task, out, in datatype.Buffer) {
	if remote.me == 0 {
		s.send(remote, 0, out)
		s.recv(remote, 0, in)
		s.wait()
	}
}

func (s *schedule) inRootGroup(remote task, send, recv *Blocks) {
	remote.sendBlocks, remote.recvBlocks = send, recv
	switch s.kind {
	case Bcast:
		s.send(&remote, 0, recv.Buffer)
	case Reduce:
		s.recv(&remote, 0, recv.Buffer)
	case Gather, Gatherv:
		s.directGather(remote)
	case Scatter, Scatterv:
		s.directScatter(remote)
	}
}

func (s *schedule) oppositeRoot(remote task, send, recv datatype.Buffer) {
	switch s.kind {
	case Bcast:
		if remote.me == 0 {
			s.recv(&remote, remote.root, recv)
			s.wait()
		}
		s.bcast(recv, 0)
	case Reduce:
		if sum := s.reduceTo(send, datatype.Buffer{}, 0); remote.me == 0 {
			s.send(&remote, remote.root, sum)
		}
	case Gather, Gatherv:
		s.send(&remote, remote.root, send)
	case Scatter, Scatterv:
		s.recv(&remote, remote.root, recv)
	}
}

// allgatherRemote has each leader gather the other group's blocks, whose lengths
// its own group knows, and broadcast them.
func (s *schedule) allgatherRemote(remote task, own datatype.Buffer, blocks *Blocks) {
	all := s.orderBlocks(blocks, remote.size, nil)
	if remote.me == 0 {
		s.exchangeLeaders(&remote, own, all.piece(all.recv, 0))
		remote.recv, remote.division = all.recv, all.division
		s.repeat(ceilDiv(remote.size, directWindow), remote, func(s *schedule, t task, iteration int) {
			peers := window(t.size, directWindow, iteration)
			for i := max(1, peers.from); i < peers.to; i++ {
				s.recv(&t, i, t.piece(t.recv, i))
			}
		})
	} else {
		s.send(&remote, 0, own)
		s.wait()
	}
	s.bcast(all.recv, 0)
	s.unstage(&all)
}
