package comm

import (
	"cmp"

	"github.com/navette-mpi/navette/internal/base/fault"
	"github.com/navette-mpi/navette/internal/base/group"
	"github.com/navette-mpi/navette/internal/base/placement"
	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/data/reduce"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/object/info"
)

// CreateIntercomm joins c's group to a disjoint one, whose ranks make the same
// call. The two leaders meet in peer. Only on the leader do peer, remoteLeader
// and tag count; what it finds wrong with them, all of c's ranks return.
func (c *Comm) CreateIntercomm(leader int, peer *Comm, remoteLeader, tag int) (*Comm, error) {
	return c.Bridge(leader, func() (placement.Endpoint, engine.Context, error) {
		if c.interrupted.Load() {
			return 0, 0, c.member().Interrupted()
		}
		if peer == nil {
			return 0, 0, fault.New(fault.Comm, "the leader needs a communicator in which to meet the other leader")
		}
		if err := cmp.Or(peer.usable(), peer.peers.CheckRank(remoteLeader), checkTag(tag)); err != nil {
			return 0, 0, err
		}
		return peer.peers.Endpoint(remoteLeader), peer.context.Derive(bridgeWord, uint64(tag)), nil
	})
}

// CreateIntercommFromGroups is CreateIntercomm without parents: c only says which rank calls.
func (c *Comm) CreateIntercommFromGroups(local *group.Group, leader int, remote *group.Group, remoteLeader int, tag string, hints *info.Info) (*Comm, error) {
	if remote == group.Empty {
		return nil, nil
	}
	side, err := c.CreateFromGroup(local, tag, nil)
	if side == nil {
		return nil, err
	}
	inter, err := side.Bridge(leader, func() (placement.Endpoint, engine.Context, error) {
		if remote == nil {
			return 0, 0, errNullGroup
		}
		if err := remote.CheckRank(remoteLeader); err != nil {
			return 0, 0, err
		}
		return remote.Endpoint(remoteLeader), contextNamed(tag).Derive(bridgeWord), nil
	})
	return inter.withHints(hints), cmp.Or(err, side.Free())
}

// Bridge makes an intercommunicator. On the leader, locate says whom to meet and where.
func (c *Comm) Bridge(leader int, locate func() (placement.Endpoint, engine.Context, error)) (*Comm, error) {
	id, err := c.nextIntraID()
	if err = cmp.Or(err, c.group.CheckRank(leader)); err != nil {
		return nil, err
	}
	var other placement.Endpoint
	n, err := c.creationChannel(id).broadcast(c.group, c.rank, leader, func() *creationMessage {
		var place engine.Context
		var err error
		if other, place, err = locate(); err != nil {
			return &creationMessage{failure: err}
		}
		return c.exchangeGroups(other, place, id)
	})
	if err == nil && (c.hasOtherJob(c.group) || c.hasOtherJob(n.members)) {
		err = (&cardExchange{comm: c, leader: leader, other: other, remote: n.members, place: n.id}).run()
	}
	if err != nil {
		return nil, err
	}
	return c.between(c.group, n.members, n.id), nil
}

// exchangeGroups swaps groups with the other leader, and returns the remote group and the joint id.
func (c *Comm) exchangeGroups(other placement.Endpoint, place, id engine.Context) *creationMessage {
	if rank, ours := c.group.RankOf(other); ours {
		return &creationMessage{failure: fault.New(fault.Rank, "the remote leader is rank %d of the local group: the groups must be disjoint", rank)}
	}
	self := c.engine.Endpoint()
	k := c.creationChannel(place.Derive(uint64(min(self, other)), uint64(max(self, other)))).among(nil).toStrangers()
	theirs, err := k.swap(&creationMessage{id: id, members: c.group}, other)
	if err != nil {
		if c.scope.Err() != nil { // the other leader would take this message for that of a second try
			c.interrupted.Store(true)
		}
		return &creationMessage{failure: err}
	}
	if theirs.failure != nil {
		return theirs
	}
	if shared := c.group.Common(theirs.members); shared > 0 {
		return &creationMessage{failure: fault.New(fault.Comm, "the two groups share %d ranks, and must be disjoint", shared)}
	}
	return &creationMessage{id: min(id, theirs.id).Derive(uint64(max(id, theirs.id))), members: theirs.members}
}

// between returns the intercommunicator of two groups, of which local has c's rank.
func (c *Comm) between(local, remote *group.Group, id engine.Context) *Comm {
	rank, _ := local.RankOf(c.engine.Endpoint())
	inter := newComm(c.engine, id.Variant(local.Digest()^remote.Digest()), local, rank)
	inter.setPeers(remote)
	return inter
}

// comesFirst orders the two groups of an intercommunicator, the same way on both sides.
func (c *Comm) comesFirst() bool { return c.group.Endpoint(0) < c.peers.Endpoint(0) }

// joined returns the intracommunicator of both groups.
func (c *Comm) joined(localFirst bool, id engine.Context) *Comm {
	if localFirst {
		return newComm(c.engine, id, group.Concat(c.group, c.peers), c.rank)
	}
	return newComm(c.engine, id, group.Concat(c.peers, c.group), c.peers.Size()+c.rank)
}

// Merge returns the intracommunicator of both groups, with the one that says
// high last. If both say the same, the one whose rank 0 is lower in the world comes first.
func (c *Comm) Merge(high bool) (*Comm, error) {
	if err := c.usableAsInter(); err != nil {
		return nil, err
	}
	id, err := c.nextID()
	if err != nil {
		return nil, err
	}
	// Each group has two bits, for low and high, so that all see a group that is divided.
	const saysLow, saysHigh, saysBoth = 1, 2, 3
	vote, ourShift := byte(saysLow), 0
	if high {
		vote = saysHigh
	}
	if !c.comesFirst() {
		ourShift = 2
	}
	votes := []byte{vote << ourShift}
	both := c.joined(c.comesFirst(), id.Derive(unionWord)).Serving(c)
	if err := cmp.Or(both.Allreduce(datatype.BytesOf(votes), datatype.BytesOf(votes), reduce.Bor), both.Free()); err != nil {
		return nil, err
	}
	ours, theirs := votes[0]>>ourShift&saysBoth, votes[0]>>(2-ourShift)&saysBoth
	if ours == saysBoth || theirs == saysBoth {
		return nil, fault.New(fault.NotSame, "the ranks of one group disagree on whether it is the high one")
	}
	return c.joined(ours < theirs || ours == theirs && c.comesFirst(), id).TrackConnection(), nil
}

// splitInter splits the union of the two groups, and takes the result apart again.
func (c *Comm) splitInter(mine colorKey, id engine.Context) (*Comm, error) {
	both := c.joined(c.comesFirst(), id.Derive(unionWord)).Serving(c)
	members, err := both.divide(mine, id)
	if err = cmp.Or(err, both.Free()); err != nil {
		return nil, err
	}
	remote := members.Intersection(c.peers)
	if remote.Size() == 0 {
		return nil, nil
	}
	return c.between(members.Intersection(c.group), remote, id), nil
}

func (c *Comm) createInter(members *group.Group) (*Comm, error) {
	if err := c.checkSubgroup(members); err != nil {
		return nil, c.abstain(err)
	}
	if rank, ok := members.RankOf(c.engine.Endpoint()); ok {
		return c.Split(0, rank)
	}
	return c.Split(group.Undefined, 0)
}
