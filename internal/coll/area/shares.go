package area

import (
	"iter"
	"slices"

	"github.com/navette-mpi/navette/internal/data/datatype"
)

// In a large reduction each member works out one share of the result, and posts that.
//
// On several NUMA nodes the halves, quarters and so on that lie within one node are the terms of
// the sum. The members of each add it up first, so that one operand leaves the node for them all.
// A result that all want enters each node once. With k nodes that are one term each, a reduction
// of m bytes thus moves (k-1)m between nodes, and an allreduce twice that.

// A team is members, in ascending order, that divide the elements of a segment evenly.
type team []int

func (t team) share(place, count int) span {
	return span{count * place / len(t), count * (place + 1) / len(t)}
}

// shareOf is empty for a member that is not in the team.
func (t team) shareOf(member, count int) span {
	if place, found := slices.BinarySearch(t, member); found {
		return t.share(place, count)
	}
	return span{}
}

// holder returns the member whose share has an element.
func (t team) holder(element, count int) (member int, share span) {
	place := ((element+1)*len(t) - 1) / count
	return t[place], t.share(place, count)
}

// holders yields those that have some of the elements.
func (t team) holders(elements span, count int) iter.Seq2[int, span] {
	return func(yield func(int, span) bool) {
		for at := elements.from; at < elements.to; {
			member, share := t.holder(at, count)
			if at = share.to; !yield(member, share) {
				return
			}
		}
	}
}

func (a *Area) reduceInShares(s *segment) error {
	adders := a.everyone
	if a.nodes != nil && s.root >= 0 {
		adders = a.nodes[s.root]
	}
	share, f := adders.shareOf(a.Me, s.count), halves(span{0, a.Members})
	var err error
	if a.termEnds == nil {
		err = a.tradeOperands(s, span{0, a.Members}, share)
	} else {
		f.partial, err = s.count, a.tradeTerms(s, share)
	}
	if err == nil {
		err = a.postSum(s, f, share)
	}
	if err == nil && a.nodes != nil && s.root == Everyone {
		adders, err = a.nodes[a.Me], a.relayShares(s, adders)
	}
	if err != nil {
		return err
	}
	return a.takeShares(s, adders)
}

// postOperand leaves out the share that only this member reads.
func (a *Area) postOperand(s *segment, share span) error {
	size := s.Send.Type.Size()
	room, _, err := a.reserve(s.count * size)
	if err != nil {
		return err
	}
	s.Send.Pack(room[:share.from*size], s.first*size)
	s.Send.Pack(room[share.to*size:], (s.first+share.to)*size)
	a.Copied.In -= share.len() * size
	a.publish(s.Send.Size(), s.named)
	return nil
}

// tradeOperands takes a step after which this member can add up its share of some members' operands.
func (a *Area) tradeOperands(s *segment, members, share span) error {
	err := a.postOperand(s, share)
	for member := members.from; err == nil && member < members.to; member++ {
		err = a.expect(member, s.Send, s.named)
	}
	if err == nil && members.len() == a.Members {
		a.Floor = a.stamp
	}
	return err
}

// tradeTerms takes two steps, after which this member can add up its share of all terms.
func (a *Area) tradeTerms(s *segment, share span) (err error) {
	if a.term.len() == 1 {
		a.pass()
		err = a.postOperand(s, share)
	} else {
		ofTerm := a.everyone[a.term.from:a.term.to].shareOf(a.Me, s.count)
		if err = a.tradeOperands(s, a.term, ofTerm); err == nil {
			err = a.postSum(s, halves(a.term), ofTerm)
		}
	}
	for first := 0; err == nil && first < a.Members; first = a.termEnds[first] {
		err = a.expectShares(s, a.everyone[first:a.termEnds[first]], share)
	}
	return err
}

func (a *Area) expectShares(s *segment, t team, elements span) error {
	for member := range t.holders(elements, s.count) {
		if err := a.expect(member, s.Send, s.named); err != nil {
			return err
		}
	}
	return nil
}

// postFromLast takes a step in which this member offers what fill makes of the step before.
func (a *Area) postFromLast(s *segment, share span, fill func(room []byte) error) error {
	before := a.row
	room, _, err := a.reserve(share.len() * s.Send.Type.Size())
	if err != nil {
		return err
	}
	now := a.row
	a.row = before
	err = fill(room)
	if a.row = now; err == nil {
		a.publish(s.Send.Size(), s.named)
	}
	return err
}

func (a *Area) postSum(s *segment, f formula, share span) error {
	return a.postFromLast(s, share, func(room []byte) error {
		return a.combine(s.Reduction, f, datatype.Buffer{}, s.own(share), share.from, room)
	})
}

// relayShares has the members of each node divide the result among them, and post it again.
func (a *Area) relayShares(s *segment, adders team) error {
	share, size := a.nodes[a.Me].shareOf(a.Me, s.count), s.Send.Type.Size()
	if err := a.expectShares(s, adders, share); err != nil {
		return err
	}
	return a.postFromLast(s, share, func(room []byte) error {
		for member, theirs := range adders.holders(share, s.count) {
			both := theirs.within(share)
			copy(room[(both.from-share.from)*size:], a.data(member, part{(both.from - theirs.from) * size, both.len() * size}))
		}
		return nil
	})
}

// takeShares stores what this member wants. It begins with its own share, for which it need not wait.
func (a *Area) takeShares(s *segment, t team) error {
	size, own, heard := s.Send.Type.Size(), t.shareOf(a.Me, s.count).from, 0
	for _, elements := range [...]span{{own, s.count}, {0, own}} {
		for member, theirs := range t.holders(elements.within(s.wanted), s.count) {
			if err := a.expect(member, s.Send, s.named); err != nil {
				return err
			}
			both := theirs.within(s.wanted)
			data := a.data(member, part{(both.from - theirs.from) * size, both.len() * size})
			if err := s.Recv.Unpack(data, (s.skip+both.from-s.wanted.from)*size); err != nil {
				return err
			}
			heard++
		}
	}
	if heard == a.Members {
		a.Floor = a.stamp
	}
	return nil
}
