package area

import "github.com/navette-mpi/navette/internal/data/datatype"

// The operations that only move data. Each byte is copied into the area once, and out of it once
// by each member that wants it. Long data takes several steps, so that the two overlap.

// Blocks has a buffer for each member.
type Blocks interface {
	Block(member int) datatype.Buffer
}

// Everyone stands in for the root of an operation whose result all members get.
const Everyone = -1

var nothing = datatype.BytesOf(nil)

// partAt returns the part of so many bytes that starts at offset, and is empty past their end.
func partAt(offset, limit, bytes int) part { return part{offset, max(0, min(limit, bytes-offset))} }

// stride returns the bytes of a step. Members that have cores of their own work at the same time,
// and should soon all have begun. Those that take turns should do much in each.
func (a *Area) stride() int {
	if a.Spins == 0 {
		return MaxPost
	}
	return CellSize
}

// Barrier returns once all members have called it.
func (a *Area) Barrier() error {
	err := a.post(nothing, part{}, 0)
	if err == nil && a.leader() == a.Me {
		err = a.expectAll(nothing, 0)
	}
	if err == nil && a.Relayed {
		err = a.relay(nothing)
	}
	return a.end(err)
}

// relay has the leaders, who have heard from all members, pass a result on to their groups.
func (a *Area) relay(result datatype.Buffer) error {
	whole, leader := part{size: result.Size()}, a.leader()
	if leader == a.Me {
		return a.post(result, whole, 0)
	}
	a.pass()
	if err := a.expect(leader, result, 0); err != nil {
		return err
	}
	a.Floor = a.stamp - 1
	return a.take(leader, result, whole)
}

// Bcast copies the root's b to the other members'.
func (a *Area) Bcast(b datatype.Buffer, root int) (err error) {
	bytes, stride, source, relays := b.Size(), a.stride(), root, false
	if a.Relayed {
		source, relays = a.sourceFor(root)
	}
	for offset := 0; err == nil && (offset == 0 || offset < bytes); offset += stride {
		p := partAt(offset, stride, bytes)
		switch {
		case a.Me == root:
			if err = a.post(b, p, root); err == nil && offset == 0 {
				err = a.claimRoot()
			}
		case source == root:
			err = a.receive(root, b, p, root)
		default:
			a.advance()
		}
		switch {
		case err != nil || !a.Relayed:
		case relays:
			err = a.post(b, p, root)
		case source != root:
			err = a.receive(source, b, p, root)
		default:
			a.pass()
		}
	}
	return a.end(err)
}

// receive takes a step in which this member reads a part of b from another.
func (a *Area) receive(member int, b datatype.Buffer, p part, root int) error {
	a.pass()
	if err := a.expect(member, b, root); err != nil {
		return err
	}
	return a.take(member, b, p)
}

// Gather puts each member's own into its block of the root's, or of Everyone's. Longest is the
// bytes of the longest block. The caller deals with the block that stays where it is.
func (a *Area) Gather(own datatype.Buffer, blocks Blocks, longest, root int) (err error) {
	named, stride := max(root, 0), a.stride()
	for offset := 0; err == nil && (offset == 0 || offset < longest); offset += stride {
		p := partAt(offset, stride, own.Size())
		if a.Me == root {
			p.size = 0
		}
		if err = a.post(own, p, named); err != nil || root != a.Me && root != Everyone {
			continue
		}
		for member := 0; err == nil && member < a.Members; member++ {
			if member == a.Me {
				continue
			}
			block := blocks.Block(member)
			if err = a.expect(member, block, named); err == nil {
				err = a.take(member, block, partAt(offset, stride, block.Size()))
			}
		}
		if err == nil {
			a.Floor = a.stamp
		}
	}
	return a.end(err)
}

// Scatter puts each of the root's blocks into a member's own, which is as long. The caller deals with the root's.
func (a *Area) Scatter(blocks Blocks, own datatype.Buffer, root int) (err error) {
	bytes, slice := own.Size(), a.slice()
	for offset := 0; err == nil && (offset == 0 || offset < bytes); offset += slice {
		p := partAt(offset, slice, bytes)
		if a.Me == root {
			if err = a.postBlocks(blocks, p, root); err == nil && offset == 0 {
				err = a.claimRoot()
			}
			continue
		}
		a.pass()
		if err = a.expect(root, own, root); err == nil {
			err = a.takeBlock(root, own, p)
		}
	}
	return a.end(err)
}

// Alltoall moves block j of member i's send to block i of member j's recv, which may be the
// same memory. All blocks are equally long.
func (a *Area) Alltoall(send, recv Blocks) (err error) {
	own := recv.Block(a.Me)
	bytes, slice := own.Size(), a.slice()
	for offset := 0; err == nil && (offset == 0 || offset < bytes); offset += slice {
		p := partAt(offset, slice, bytes)
		if err = a.postBlocks(send, p, 0); err == nil && offset == 0 {
			if stays := send.Block(a.Me); stays != own { // it is copied while the notices are on their way
				err = datatype.Copy(own, stays)
			}
		}
		for member := 0; err == nil && member < a.Members; member++ {
			if member == a.Me {
				continue
			}
			if err = a.expect(member, own, 0); err == nil {
				err = a.takeBlock(member, recv.Block(member), p)
			}
		}
		if err == nil {
			a.Floor = a.stamp
		}
	}
	return a.end(err)
}

// slice returns how much of each other member's block fits into a step.
func (a *Area) slice() int { return min(a.stride(), MaxPost/(a.Members-1)&^(cacheLine-1)) }

// postBlocks offers the same part of each other member's block, one after the other.
func (a *Area) postBlocks(blocks Blocks, p part, root int) error {
	room, fresh, err := a.reserve(p.size * (a.Members - 1))
	if !fresh {
		return err
	}
	for member := 0; len(room) > 0; member++ {
		if member != a.Me {
			blocks.Block(member).Pack(room[:p.size], p.offset)
			room = room[p.size:]
		}
	}
	a.publish(blocks.Block(a.Me).Size(), root)
	return nil
}

// takeBlock stores this member's share of what another has given to postBlocks.
func (a *Area) takeBlock(member int, b datatype.Buffer, p part) error {
	if p.size == 0 {
		return nil
	}
	return b.Unpack(a.data(member, part{placeAmongOthers(a.Me, member) * p.size, p.size}), p.offset)
}

// placeAmongOthers returns a member's index in a list of all but the poster.
func placeAmongOthers(member, poster int) int {
	if member > poster {
		return member - 1
	}
	return member
}
